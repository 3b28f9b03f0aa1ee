// A store in a folder, with a cluster that has real keys and no machines.
#pragma once

#include "adapters/pki/certificates.h"
#include "adapters/store/cluster_store.h"
#include "engine/ports/world.h"
#include "support/clusters.h"
#include "support/errors.h"
#include "support/variable.h"

namespace slipway::app {

class SilentProgress : public ports::Progress {
 public:
  void update(const std::string& /*subject*/, const std::string& /*activity*/) override {}
  void warn(const std::string& /*warning*/) override {}
  void relay(const std::string& /*subject*/, const std::string& /*output*/) override {}
};

class StoredCluster : public testing::Test {
 protected:
  // Stores the cluster as its first apply would have left it, with the secret "password".
  void save_cluster(const Spec& spec) {
    keys_ = pki::new_cluster_keys(spec.name);
    choose_cipher(keys_, spec.security.encryption);
    cluster_ = running_cluster(spec);
    cluster_.authorities = bundles_of(keys_);
    store::ClusterStore store(root_, spec.name);
    store.lock("test");
    store.save(keys_);
    store.save(1, spec);
    store.save(cluster_);
    store.set_secret("password", Secret("hunter2"));
  }

  // The caller's own keys must not reach the test's store.
  Variable no_passphrase_{"SLIPWAY_PASSPHRASE", nullptr};
  Variable no_key_file_{"SLIPWAY_KEY_FILE", nullptr};
  // In memory, since every write is synced.
  os::TempDir folder_{"/dev/shm"};
  store::Location root_{folder_.path() / "state"};
  SilentProgress progress_;
  ClusterKeys keys_;
  Cluster cluster_;
};

}  // namespace slipway::app
