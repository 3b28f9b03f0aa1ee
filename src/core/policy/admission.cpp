#include "core/policy/admission.h"

#include <algorithm>

#include "core/policy/objects.h"

namespace slipway::policy {

Standings standings(const NodeRules& rules, const Attachments& attachments,
                    const std::set<std::string>& open_namespaces) {
  std::multimap<IpAddress, const PodRules*> holders;
  for (const auto& [name, pod] : rules.pods) {
    for (const IpAddress& address : pod.addresses) holders.emplace(address, &pod);
  }
  Standings all;
  for (const Attachment& attachment : attachments) {
    const PodRules* own = rules_of(rules, attachment);
    Standing& standing = all[attachment.veth];
    standing.is_listed = own != nullptr;
    standing.is_published = own != nullptr && std::ranges::includes(own->addresses, attachment.addresses);
    standing.is_open = own == nullptr && open_namespaces.contains(attachment.space());
    standing.stamp = own != nullptr ? own->stamp : "";
    for (const IpAddress& address : attachment.addresses) {
      const auto [first, end] = holders.equal_range(address);
      standing.is_contested |= std::any_of(first, end, [&](const auto& holder) { return holder.second != own; });
    }
  }
  return all;
}

std::string awaited_by(const Arrival& arrival) {
  if (!arrival.standing) return "the node's agent has not loaded its rules";
  const Standing& standing = *arrival.standing;
  if (standing.is_contested) return "other nodes still know its address as another pod's";
  // The steward reads pods and policies from two streams, so it may have seen the pod before a policy that came first.
  if (standing.is_published && (standing.stamp.empty() || arrival.stamps.contains(standing.stamp))) return "";
  if (arrival.is_late) {
    // Other nodes do not know its address yet, and that allows it nothing.
    const bool has_no_policy = arrival.stamps == std::set{stamp_of({})};
    if (has_no_policy && (standing.is_listed || standing.is_open)) return "";
    if (arrival.stamps.empty() && arrival.is_known && standing.is_listed) return "";
  }
  return arrival.stamps.empty() ? "its namespace's policies could not be read" : "its rules have not reached this node";
}

}  // namespace slipway::policy
