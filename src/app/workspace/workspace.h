// One cluster with everything real that acts on it: its part of the store, its provider and its credentials.
#pragma once

#include "adapters/kube/api.h"
#include "adapters/protocol/client.h"
#include "adapters/store/cluster_store.h"
#include "adapters/store/documents.h"
#include "app/workspace/adapters.h"
#include "app/workspace/existing.h"
#include "base/guarded.h"
#include "providers/provider.h"

namespace slipway::app {

// The name that was typed, in canonical form; or, if none was, that of the store's only cluster.
std::string choose_cluster(const store::Location& store_root, const std::string& typed);

class Workspace : public ports::Environment, private ports::Connector, private ports::Hooks {
 public:
  // The cluster need not exist.
  Workspace(const store::Location& store_root, std::string cluster_name, ports::Progress& progress);
  ~Workspace() override;

  // It comes before anything else.
  void use_spec(const Spec& spec) override { store.assume_secrets_of(spec_in_use_.emplace(spec)); }
  // Takes the lock, and with it the use of the cluster's keys. Without it, clients get the observer's access.
  void lock(std::string_view purpose, ports::Lock how) override;
  void lock(std::string_view purpose) { lock(purpose, ports::Lock::if_free); }
  // For the server, which plans a cluster before the store says whose it is.
  void serve(const std::string& project) { served_project_ = project; }
  std::string project();
  void use_keys() { privileged_ = true; }
  // How this machine reaches servers outside the cluster on its behalf.
  http::Outbound outbound();

  ports::Store& cluster_store() override { return store; }
  ports::World world() override;
  // Each throws if the store has no such cluster.
  Cluster cluster() override;
  Spec spec() override;
  RosterEntry node(const std::string& typed);
  ClusterKeys keys();
  // Asks a controller, once. From then on cluster() has them in its roster.
  std::vector<RosterEntry> joined() override;

  const store::Location& root() const { return root_; }
  store::Documents& documents();
  Provider& machines();
  bool on_hosts();
  bool in_cloud();
  // Whether the node, or the machine, is reached by a login of its own.
  bool has_login(const std::string& node);
  bool is_existing();
  // For such a cluster. Throws if its kubeconfig leads to another than the one on record.
  ExistingCluster& elsewhere();
  // The spec's proxy with its password, or nothing.
  Secret proxy();

  std::unique_ptr<ports::Agents> agents(const Cluster& cluster) override { return new_agents(cluster); }
  // With the keys as they are now.
  protocol::AgentsClient& shared_agents();
  std::unique_ptr<kube::Api> api(const Cluster& cluster);
  Strings copy_store() override;
  ports::Addons& addons() override;
  // With full access, whether or not the cluster is locked. Throws an Error of kind `denied` without its keys.
  std::unique_ptr<kube::Api> admin_api(const Cluster& cluster);

  const std::string name;
  ports::Progress& progress;
  store::ClusterStore store;
  CachedAssets assets;

 private:
  std::unique_ptr<ports::Kubernetes> kubernetes(const Cluster& cluster) override { return api(cluster); }
  Existing existing() override { return elsewhere().identity(); }
  void expect_nodes(const Spec& spec) override { machines().assign_hosts(spec); }
  bool is_paused() override;
  std::vector<Image> unrecorded_images() override;
  void forget_unrecorded_images(const std::vector<Image>& recorded) override;
  void run(const Hook& hook, const StringMap& environment) override;
  Access access(bool privileged);
  std::unique_ptr<kube::Api> api_with(const Cluster& cluster, bool privileged);

  Cluster record();
  std::unique_ptr<protocol::AgentsClient> new_agents(const Cluster& cluster);
  os::Path tofu();
  void fetch_from_nodes(const std::string& sha256, const std::string& file, const assets::Sink& sink);

  store::Location root_;
  std::optional<Spec> spec_in_use_;
  bool privileged_ = false;
  bool locked_ = false;
  std::optional<std::string> served_project_;
  Guarded<std::optional<Cluster>> seen_;  // a command that holds no lock reads the record once
  RealClock clock_;
  RealPki pki_;
  std::once_flag provider_made_;
  std::unique_ptr<Provider> provider_;
  std::mutex agents_mutex_;
  // By whether it is privileged, and by the keys' generation.
  std::map<std::pair<bool, int>, std::unique_ptr<protocol::AgentsClient>> agents_;
  Guarded<std::optional<std::vector<RosterEntry>>> joined_;
  std::once_flag reached_;
  std::unique_ptr<ExistingCluster> elsewhere_;
  std::unique_ptr<ports::Addons> addons_;
  std::once_flag documents_made_;
  std::unique_ptr<store::Documents> documents_;
  const std::unique_ptr<ports::Pools> pools_;
  const std::unique_ptr<ports::Backups> backups_;
  const std::unique_ptr<ports::Cleanup> cleanup_;
  const std::unique_ptr<ports::JoinRecords> join_records_;
  const std::unique_ptr<ports::Bindings> bindings_;
};

// Throws unless the cluster has got as far as having an API address.
const Site& site_of(const Cluster& cluster);

}  // namespace slipway::app
