// Who this node is and whom it obeys.
#pragma once

#include <optional>

#include "core/model/node_config.h"

namespace slipway::agent {

// Made at first use. It never leaves the node.
Secret node_key();
// What is wrong with the key's own file, or "". The agent's certificate file holds the key too.
std::string node_key_damage(const RosterEntry& node);
// Writes the key's file again from that, if it has the key that the roster names.
void repair_node_key(const RosterEntry& node);

// Refused if the node belongs to another cluster, or has another name.
void enrol(const Enrolment& enrolment);

// Changes whose certificates the agent takes.
void obey(const std::string& operators_authority);
std::optional<Enrolment> enrolment();
// If the enrolment and its copy are both lost: the config says the same.
void enrol_again(const NodeConfig& config);

}  // namespace slipway::agent
