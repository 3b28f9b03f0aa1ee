// A plan is data: `plan` prints the value that `apply` executes.
#pragma once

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
  start_control_plane,
  configure_node,
  bootstrap_etcd,
  apply_manifests,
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
  record_spec,
};

struct Step {
  Action action;
  std::string target;  // a node's name, a hook's, an add-on's, or the cluster's
  std::string reason;
  bool disruptive = false;  // to running pods
  Strings components;       // those that it starts or restarts
  bool deletes = false;     // a disk that may hold something of the operator's
  // Stages run in turn, and the steps of one run `width` at a time.
  int stage = 0;
  int width = 1;
  // A line for each of a cloud's resources; or for each of an add-on's objects, with an indented one for each field.
  Strings details;
  Strings machines;    // those that a change to the cloud makes
  std::string effect;  // the reason without the edits that Plan::edits lists; empty when it names none

  bool is_for_addon() const { return action == Action::apply_addon || action == Action::remove_addon; }
};

struct Plan {
  std::vector<Step> steps;
  Strings warnings;
  Strings blockers;    // while there is one, it cannot be applied
  Strings left_alone;  // nodes that it leaves for later
  Strings edits;       // to the spec, each as "FIELD: OLD -> NEW"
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

  bool addons = false;  // bring them to the spec too
  Strings purge;        // add-ons whose kept objects are to be deleted

  bool rotating = false;  // carry a rotation on
  bool rescuing = false;  // it is the last part of a restore or a recovery
};

// "create-machine".
std::string_view action_name(Action action);

}  // namespace slipway
