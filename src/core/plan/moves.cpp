#include "core/plan/moves.h"

#include "base/error.h"

namespace slipway::plan {
namespace {

Host host_named(const Spec& spec, const std::string& name) {
  for (const NodeGroup& group : spec.node_groups) {
    if (!group.hosts) continue;
    if (const auto host = std::ranges::find(*group.hosts, name, &Host::name); host != group.hosts->end()) return *host;
  }
  return spec.headcount.hosts.contains(name) ? spec.headcount.hosts.at(name) : Host{};
}

// Nothing if the address that it has stays.
std::optional<Cidr> successor(const Spec& spec, const RosterEntry& node, const IpAddress& old, std::vector<Cidr> has) {
  const Family family = old.family();
  const Host host = host_named(spec, node.name);
  if (const auto named = of_family(host.node_addresses, family); named && *named != old) {
    if (const auto found = std::ranges::find(has, *named, &Cidr::address); found != has.end()) return *found;
    throw Error(ErrorKind::invalid, "{} does not have its nodeAddress {} on {}", node.name, named->str(),
                node.traits.link);
  }
  const auto network = of_family(spec.provider.ssh.node_cidrs, family);
  std::erase_if(has, [&](const Cidr& entry) {
    return entry.family() != family || (network && !network->contains(entry.address)) ||
           std::ranges::count(spec.api.virtual_ip.addresses, entry.address, &Cidr::address) > 0;
  });
  // With none at all, it may only be waiting for its lease.
  if (has.empty() || std::ranges::count(has, old, &Cidr::address) > 0) return std::nullopt;
  if (has.size() == 1 && !of_family(host.node_addresses, family)) return has.front();
  throw Error(ErrorKind::invalid, "{} no longer has the address {}, but {}", node.name, old.str(),
              join(as_strings(has), " and "))
      .next("give its host the right one as nodeAddress");
}

}  // namespace

RosterEntry where_it_is(const Spec& spec, const RosterEntry& node, const ObservedNode& seen) {
  RosterEntry now = node;
  if (!seen.state || seen.state->addresses.empty()) return now;
  for (size_t i = 0; i < node.addresses.size(); ++i) {
    const auto moved = successor(spec, node, node.addresses[i], seen.state->addresses);
    if (!moved) continue;
    now.addresses[i] = moved->address;
    for (Cidr& subnet : now.traits.subnets) {
      if (subnet.family() == moved->family()) subnet = moved->network();
    }
  }
  return now;
}

}  // namespace slipway::plan
