// A plan is data: `plan` prints the value that `apply` executes.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace slipway {

enum class Action {
  fetch_assets,
  create_keys,
  create_network,
  start_network,
  create_machine,
  start_machine,
  enroll_node,
  expose_api,
  configure_node,
  bootstrap_etcd,
  apply_manifests,
};

struct Step {
  Action action;
  std::string target;  // a node's name, or the cluster's
  std::string reason;
  bool disruptive = false;  // to running pods
  // Every earlier step with one of these actions must be done first.
  std::vector<Action> after;
};

struct Plan {
  std::vector<Step> steps;
  Strings warnings;
};

// "create-machine".
std::string_view action_name(Action action);

}  // namespace slipway
