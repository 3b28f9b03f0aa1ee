// One cluster with everything real that acts on it: its part of the store, its provider and its credentials.
#pragma once

#include "app/adapters.h"
#include "kube/api.h"
#include "providers/local/provider.h"
#include "store/cluster_store.h"

namespace slipway::app {

// The name that was typed, in canonical form; or, if none was, that of the store's only cluster.
std::string choose_cluster(const store::Location& store_root, const std::string& typed);

class Workspace : private ports::Connector, private ports::Hooks {
 public:
  // The cluster need not exist.
  Workspace(const store::Location& store_root, std::string cluster_name, ports::Progress& progress);

  // Takes the lock, and with it the use of the cluster's keys. Without it, clients get the observer's access.
  void lock(std::string_view purpose, store::Takeover takeover = store::Takeover::if_abandoned);
  void use_keys() { privileged_ = true; }

  ports::World world();
  // Each throws if the store has no such cluster.
  Cluster cluster();
  Spec spec() { return store.spec(cluster().revision); }
  RosterEntry node(const std::string& typed);
  ClusterKeys keys();

  std::unique_ptr<ports::Agents> agents(const Cluster& cluster) override;
  std::unique_ptr<kube::Api> api(const Cluster& cluster);

  const std::string name;
  ports::Progress& progress;
  store::ClusterStore store;
  local::Provider machines;
  CachedAssets assets;

 private:
  std::unique_ptr<ports::Kubernetes> kubernetes(const Cluster& cluster) override { return api(cluster); }
  void run(const Hook& hook, const StringMap& environment) override;
  Access access();

  store::Location root_;
  bool privileged_ = false;
  RealClock clock_;
  RealPki pki_;
  std::once_flag id_known_;
  std::string id_;
};

// Throws unless the cluster has got as far as having an API address.
const Site& site_of(const Cluster& cluster);

}  // namespace slipway::app
