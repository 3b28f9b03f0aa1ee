// A node's NetworkPolicy rules on their way from the steward: compressed, in as many ConfigMaps as they need.
#pragma once

#include "base/json_fwd.h"
#include "core/policy/node_rules.h"

namespace slipway::protocol {

std::string pack_rules(const policy::NodeRules& rules);
// Throws if it is damaged.
policy::NodeRules unpack_rules(std::string_view packed);

struct RulesPart {
  std::string node;
  std::string sha256;  // of all the parts' bytes together
  std::string base64;
  bool operator==(const RulesPart&) const = default;
};
// By their ConfigMaps' names.
using RulesParts = std::map<std::string, RulesPart>;

RulesParts split_rules(const std::string& node, std::string_view packed);
// Nothing while they are from different versions, or one is missing.
std::optional<std::string> join_rules(const RulesParts& parts);

Json config_map_of(const std::string& name, const RulesPart& part);
RulesPart rules_part_of(const Json& config_map);

}  // namespace slipway::protocol
