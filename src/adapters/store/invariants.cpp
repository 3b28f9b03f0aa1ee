#include "adapters/store/invariants.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

namespace slipway::store {
namespace {

constexpr std::array kEveryAuthority{authority::kKubernetes, authority::kFrontProxy, authority::kEtcd,
                                     authority::kAgents, authority::kOperators};

// A record is first written together with its first revision.
std::string broken_history(const Cluster& cluster) {
  if (cluster.history.empty()) return "its history is empty";
  int last = 0;
  for (const Revision& entry : cluster.history) {
    if (entry.number <= last) return "its history is out of order";
    if (entry.assets.programs.empty()) return fmt::format("its revision {} has no assets", entry.number);
    last = entry.number;
  }
  if (last != cluster.revision)
    return fmt::format("it is at revision {}, and its history ends at {}", cluster.revision, last);
  return "";
}

std::string broken_roster(const Cluster& cluster) {
  std::set<std::string> names;
  for (const RosterEntry& node : cluster.roster) {
    if (node.name.empty() || node.group.empty() || node.addresses.empty() || node.public_key.empty())
      return "a node of its roster lacks a name, a group, an address or a key";
    if (!names.insert(node.name).second) return "its roster has a node twice";
  }
  // A creation and a restore each pass through having no network, no nodes and no members.
  if (!cluster.created || cluster.existing || cluster.rescue) return "";
  if (!cluster.site) return "it has no site";
  if (cluster.controllers().empty()) return "its roster has no controller";
  if (cluster.etcd_members.empty()) return "it has no member of etcd";
  const auto is_listed = [&](const auto& member) { return names.contains(member.first); };
  return std::ranges::all_of(cluster.etcd_members, is_listed) ? "" : "its roster lacks a member of etcd";
}

}  // namespace

std::string broken_invariant(const Cluster& cluster) {
  if (std::string broken = broken_history(cluster); !broken.empty()) return broken;
  if (!cluster.assets || cluster.assets->programs.empty()) return "it has no assets";
  for (const char* name : kEveryAuthority) {
    const auto found = cluster.authorities.find(name);
    if (found == cluster.authorities.end() || found->second.empty()) return fmt::format("it lacks the {} CA", name);
  }
  return broken_roster(cluster);
}

std::string broken_invariant(const ClusterKeys& keys) {
  for (const char* name : kEveryAuthority) {
    const auto found = keys.authorities.find(name);
    if (found == keys.authorities.end() || found->second.certificate.empty() || found->second.key.reveal().empty())
      return fmt::format("it lacks the {} CA", name);
  }
  if (keys.service_account_key.reveal().empty()) return "it lacks the service account key";
  if (keys.encryption.empty()) return "it lacks the encryption keys";
  return keys.backup_key.reveal().empty() || keys.backup_recipient.empty() ? "it lacks the backup key" : "";
}

std::string broken_invariant(const Access& observer) {
  const auto is_whole = [](const KeyPair& pair) { return !pair.certificate.empty() && !pair.key.reveal().empty(); };
  return is_whole(observer.agents) && is_whole(observer.kubernetes) ? "" : "it lacks a certificate or a key";
}

}  // namespace slipway::store
