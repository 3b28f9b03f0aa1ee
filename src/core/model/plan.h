// A plan is data: `plan` prints the value that `apply` executes.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/text.h"

namespace slipway {

enum class Action {
  fetch_assets,
  create_keys,
  change_cloud,
  create_network,
  start_network,
  create_machine,
  start_machine,
  enroll_node,
  expose_api,
  configure_node,
  bootstrap_etcd,
  apply_manifests,
  enforce_policies,
  label_node,
  settle_node,
  upgrade_agent,
  stage_assets,
  snapshot_etcd,
  run_hook,
  forget_node,
  join_etcd,
  leave_etcd,
  update_etcd,
  update_apiserver,
  update_control_plane,
  update_node,
  roll_node,
  remove_node,
  replace_node,
  move_node,
  rotate_keys,
  apply_addon,
  remove_addon,
  lease_host,
  wipe_host,
  return_host,
  restore_keys,
  record_restore,
  stop_control_plane,
  copy_etcd_data,
  send_snapshot,
  replace_etcd_ca,
  switch_etcd_data,
  start_etcd,
  start_api,
  reconcile_objects,
  finish_restore,
  start_rotation,
  restart_node,
  reboot_node,
  drain_node,
  uncordon_node,
  release_node,
  stop_machine,
  stop_cluster,
  reset_host,
  save_last_backup,
  empty_cloud,
  destroy_machines,
  return_all_hosts,
  erase_cluster,
  record_spec,
};

// Something of the operator's that a step destroys.
struct Deletion {
  enum class Kind {
    node,          // with its disk
    volume,        // a PersistentVolume whose data is on a node that is deleted
    cloud_volume,  // one that Kubernetes made in a cloud
    addon,
    object,  // of an add-on
    writes,  // those that a restore or a recovery discards
    cluster,
  };
  Kind kind = Kind::node;
  std::string name;
  std::string id;  // tells it from another of the same name, where that is known

  // "node/workers-1", which is how an approval names it.
  std::string key() const;
  // "node workers-1", for a sentence.
  std::string str() const;
  bool operator==(const Deletion&) const = default;
};
using Deletions = std::vector<Deletion>;

struct Step {
  Action action;
  std::string target;  // a node's name, a hook's, an add-on's, or the cluster's
  std::string reason;
  bool disruptive = false;  // to running pods
  Strings components;       // those that it starts or restarts
  Deletions deletions;
  // Stages run in turn, and the steps of one run `width` at a time.
  int stage = 0;
  int width = 1;
  // A line for each of a cloud's resources; or for each of an add-on's objects, with an indented one for each field.
  Strings details;
  Strings machines;    // for a step of the whole cluster: the nodes that it acts on
  std::string effect;  // the reason without the edits that Plan::edits lists; empty when it names none

  bool deletes_node() const;
  bool is_for_addon() const { return action == Action::apply_addon || action == Action::remove_addon; }
};

struct Plan {
  std::vector<Step> steps;
  Strings warnings;
  Strings blockers;    // while there is one, it cannot be applied
  Strings left_alone;  // nodes that it leaves for later
  Strings edits;       // to the spec, each as "FIELD: OLD -> NEW"

  bool has(Action action) const;
  // Of all its steps, each once.
  Deletions deletions() const;
  // Puts these steps after its own, in stages of their own.
  void append(std::span<const Step> more);
};

// What the operator adds to the spec.
struct PlanOptions {
  std::string only;  // a group; no other's workers are touched
  Strings skip;
  bool upgrade_agents = false;
  bool skip_unreachable = false;
  std::string remove;       // plan nothing but this node's removal
  bool to_replace = false;  // refuse it if no successor could join
  bool gone = false;        // do not insist that it answers

  bool addons = false;    // bring them to the spec too
  bool resizing = false;  // so it leaves to an apply what only an apply may begin
  Strings purge;          // add-ons whose kept objects are to be deleted

  Strings delete_volumes;  // PersistentVolumes that may be deleted with the nodes that hold them

  bool rotating = false;   // carry a rotation on
  bool restoring = false;  // it is the last part of a restore or a recovery
};

// "create-machine".
std::string_view action_name(Action action);

}  // namespace slipway
