#include "core/policy/node_rules.h"

#include <algorithm>

namespace slipway::policy {

const PodRules* rules_of(const NodeRules& rules, const Attachment& attachment) {
  const auto found = rules.pods.find(attachment.pod);
  return found != rules.pods.end() && found->second.sandbox_uid == attachment.sandbox_uid ? &found->second : nullptr;
}

std::map<std::string, std::vector<IpAddress>> address_corrections(const NodeRules& rules,
                                                                  const Attachments& attachments) {
  std::map<std::string, std::vector<IpAddress>> actual;
  for (const auto& [name, pod] : rules.pods) actual[name];
  for (const Attachment& attachment : attachments) {
    if (rules_of(rules, attachment) == nullptr) continue;
    std::vector<IpAddress>& addresses = actual[attachment.pod];
    addresses.insert(addresses.end(), attachment.addresses.begin(), attachment.addresses.end());
    std::ranges::sort(addresses);
  }
  std::erase_if(actual, [&](const auto& pod) { return pod.second == rules.pods.at(pod.first).addresses; });
  return actual;
}

}  // namespace slipway::policy
