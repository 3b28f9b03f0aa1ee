// Which certificates a node holds. Controllers issue from this, so a node can ask for nothing else.
#pragma once

#include "core/model/node_config.h"

namespace slipway::render {

IssuingPolicy issuing_policy(const Spec& spec, const Cluster& cluster);

// In each certificate with which a node can write to the API. It tells the node from a later one of the same name.
inline std::string identity_group(const std::string& node_id) { return "slipway:node:" + node_id; }

// The first is the agent's own, which is made for the node's key.
std::vector<CertificateProfile> certificates(const IssuingPolicy& policy, const RosterEntry& node);

}  // namespace slipway::render
