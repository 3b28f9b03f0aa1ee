#include "adapters/protocol/policy_tables.h"

#include "adapters/protocol/compression.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"

namespace slipway::protocol {
namespace {

// A ConfigMap holds 1 MiB.
constexpr size_t kRulesPartSize = size_t{768} << 10;
constexpr size_t kLargestRules = size_t{1} << 30;

}  // namespace

std::string pack_rules(const policy::NodeRules& rules) { return compress(encode_stored(rules)); }

policy::NodeRules unpack_rules(std::string_view packed) {
  return decode_stored<policy::NodeRules>(decompress(packed, kLargestRules).value_or(""), "the node's table of rules");
}

RulesParts split_rules(const std::string& node, std::string_view packed) {
  const std::string sha256 = sha256_hex(packed);
  RulesParts parts;
  for (size_t start = 0; start < packed.size(); start += kRulesPartSize) {
    // The number has a fixed width, so that the names sort.
    parts[fmt::format("policy-{}.{:03}", node, start / kRulesPartSize)] = {
        node, sha256, to_base64(packed.substr(start, kRulesPartSize))};
  }
  return parts;
}

std::optional<std::string> join_rules(const RulesParts& parts) {
  if (parts.empty()) return std::nullopt;
  const std::string& sha256 = parts.begin()->second.sha256;
  std::string packed;
  // A longer version may have left parts at the end.
  for (const auto& [name, part] : parts) {
    if (part.sha256 == sha256) packed += from_base64(part.base64);
  }
  return sha256_hex(packed) == sha256 ? std::optional(packed) : std::nullopt;
}

Json config_map_of(const std::string& name, const RulesPart& part) {
  const Json metadata = {
      {"name", name}, {"namespace", layout::kNamespace}, {"labels", {{layout::kPolicyLabel, part.node}}}};
  return {{"apiVersion", "v1"},
          {"kind", "ConfigMap"},
          {"metadata", metadata},
          {"data", {{"sha256", part.sha256}}},
          {"binaryData", {{"rules", part.base64}}}};
}

RulesPart rules_part_of(const Json& config_map) {
  return {dig(config_map, "/metadata/labels").value(layout::kPolicyLabel, ""), dig_text(config_map, "/data/sha256"),
          dig_text(config_map, "/binaryData/rules")};
}

}  // namespace slipway::protocol
