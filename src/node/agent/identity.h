// Who this node is and whom it obeys.
#pragma once

#include <optional>

#include "core/model/node_config.h"

namespace slipway::agent {

// Made at first use. It never leaves the node.
Secret node_key();

// Refused if the node belongs to another cluster, or has another name.
void enrol(const Enrolment& enrolment);

// Changes whose certificates the agent takes.
void obey(const std::string& operators_authority);
std::optional<Enrolment> enrolment();

}  // namespace slipway::agent
