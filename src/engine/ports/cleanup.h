// What a cluster leaves outside its roster's machines, for those who take it down or bring it back.
#pragma once

#include "core/model/cloud.h"
#include "engine/ports/addons.h"

namespace slipway::ports {

class Cleanup {
 public:
  virtual ~Cleanup() = default;

  // Returns where it is. Throws an Error with the cause `no_backup` if the cluster cannot give one.
  virtual std::string save_last_backup() = 0;
  // In the store, where they outlast the cluster's own files.
  virtual void keep_backup_keys() = 0;

  // Nothing for a cluster that never had an API, or whose API has gone since empty_cloud() finished.
  virtual std::optional<CloudLeftovers> cloud_leftovers() = 0;
  // Has the cluster's controllers delete the load balancers and the volumes with these ids. Returns the other volumes.
  virtual std::vector<CloudVolume> empty_cloud(const Strings& volumes, const Pacing& pacing) = 0;
  // Lets the machines be destroyed though the cloud shows nothing of the cluster.
  virtual void destroy_blindly() = 0;

  // Whether the cluster's machines may be on another computer than this one.
  virtual bool is_store_shared() = 0;
  // For a host that is no node: it was removed while it was away, or never got as far. It returns false if
  // Slipway is not on it, and throws if it must not be reset.
  virtual bool check_former_host(const std::string& name) = 0;

  // In the kubeconfigs that `up` added the cluster to. A failure is only a warning.
  virtual void renew_contexts() = 0;
  virtual void remove_contexts() = 0;
};

// The ClusterRoleBindings of the kubeconfigs that have been handed out.
class Bindings {
 public:
  virtual ~Bindings() = default;

  // Makes and deletes those that were due while the API was down.
  virtual void settle_bindings() = 0;
  virtual Strings revoked_bindings() = 0;
  // After a restore, makes the API agree with the store.
  virtual void restore_bindings() = 0;
};

// The records of join tokens, which are in the cluster's API.
class JoinRecords {
 public:
  virtual ~JoinRecords() = default;

  virtual std::vector<RosterEntry> joined_nodes(const Cluster& cluster) = 0;
  virtual bool has_record(const Cluster& cluster, const std::string& node) = 0;
  virtual void forget_tokens(const Cluster& cluster) = 0;
};

}  // namespace slipway::ports
