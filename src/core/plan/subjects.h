// Each node of a running cluster, with what is to become of it. For this folder only.
#pragma once

#include "core/plan/planner.h"

namespace slipway::plan {

struct Subject {
  std::string name;
  std::string group_name;  // of the group that it is in or is to join; empty for a stray machine
  Role role = Role::worker;
  const NodeGroup* group = nullptr;    // null unless it is to run what the spec says
  const RosterEntry* entry = nullptr;  // null unless it is in the roster
  const NodeState* state = nullptr;    // null unless its agent answered
  bool has_machine = false;
  bool machine_runs = false;
  std::string silence;  // why it cannot be reached

  bool gone = false;    // in the roster, but its machine or its disk is known to be lost
  bool leaves = false;  // also true of a surge node, which has a group, unless it is still needed after this plan
  bool surge = false;
  std::string outdated;       // why its machine is to be replaced
  bool distrusted = false;    // it missed a whole rotation of the authorities
  bool lacks_config = false;  // it has a member of etcd, and its agent has lost its config
  bool left_alone = false;    // skipped, unreachable, or outside --only

  Strings due;                // components to start or restart
  bool quiet_change = false;  // its config differs in ways that restart nothing
  bool drains = false;

  bool is_new() const { return group != nullptr && (entry == nullptr || gone); }
  const Component* running(const std::string& component) const {
    return state != nullptr && state->config ? state->config->find(component) : nullptr;
  }
  // Those of `components` that are due.
  Strings due_among(const Strings& components) const;
};

// The nodes that the spec wants, in its order; then surge nodes; then those that leave, and stray machines.
std::vector<Subject> subjects_of(const Inputs& inputs);

// Throws unless every component can go from what it runs to what is wanted.
void refuse_illegal_versions(const Inputs& inputs, const std::vector<Subject>& subjects);

}  // namespace slipway::plan
