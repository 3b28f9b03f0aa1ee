// choose_addresses() and source_towards() of node/host/inspect.h.
#include <ifaddrs.h>
#include <linux/if_addr.h>
#include <netinet/in.h>

#include <bit>

#include "adapters/os/files.h"
#include "adapters/os/netlink.h"
#include "adapters/os/socket.h"
#include "base/encoding.h"
#include "base/error.h"
#include "node/host/inspect.h"

namespace slipway::host {
namespace {

// IPv6 needs 1280 inside a tunnel that takes 70.
constexpr int kLeastMtu = 1350;

struct Assigned {
  Cidr address;
  std::string link;
};

std::optional<IpAddress> address_in(const sockaddr* native) {
  if (native == nullptr || (native->sa_family != AF_INET && native->sa_family != AF_INET6)) return std::nullopt;
  const auto* v4 = reinterpret_cast<const char*>(&reinterpret_cast<const sockaddr_in*>(native)->sin_addr);
  const auto* v6 = reinterpret_cast<const char*>(&reinterpret_cast<const sockaddr_in6*>(native)->sin6_addr);
  return native->sa_family == AF_INET ? IpAddress::from_bytes({v4, 4}) : IpAddress::from_bytes({v6, 16});
}

// Link-local, temporary or deprecated.
bool is_fleeting(const IpAddress& address) {
  constexpr unsigned long kFlags = IFA_F_TEMPORARY | IFA_F_DEPRECATED;
  for (const std::string& line : split(os::read_file_if_present("/proc/net/if_inet6").value_or(""), '\n')) {
    // ADDRESS LINK PREFIX SCOPE FLAGS NAME
    const Strings fields = words(line);
    if (fields.size() == 6 && fields[0] == to_hex(address.bytes()) &&
        (std::stoul(fields[4], nullptr, 16) & kFlags) != 0)
      return true;
  }
  return Cidr::parse("fe80::/10")->contains(address);
}

std::vector<Assigned> assigned_addresses() {
  ifaddrs* all = nullptr;
  checked(::getifaddrs(&all), "list addresses");
  std::vector<Assigned> found;
  for (const ifaddrs* entry = all; entry != nullptr; entry = entry->ifa_next) {
    const auto address = address_in(entry->ifa_addr);
    const auto mask = address_in(entry->ifa_netmask);
    if (!address || !mask || address->is_loopback() || is_fleeting(*address)) continue;
    int prefix = 0;
    for (const char byte : mask->bytes()) prefix += std::popcount(static_cast<unsigned char>(byte));
    found.push_back({{*address, prefix}, split(entry->ifa_name, ':').front()});
  }
  ::freeifaddrs(all);
  return found;
}

// `link` is that of the node's first address, once it is known.
Assigned choose(const Needs& needs, Family family, const std::string& link, const std::vector<Assigned>& all) {
  std::vector<Assigned> own;
  Strings listed;
  for (const Assigned& entry : all) {
    if (entry.address.family() != family) continue;
    own.push_back(entry);
    listed.push_back(entry.address.address.str() + " on " + entry.link);
  }
  const std::string has = listed.empty() ? "" : " (it has " + join(listed, ", ") + ")";
  const auto within = [&](const Cidr& range) {
    return std::ranges::find_if(own, [&](const Assigned& entry) { return range.contains(entry.address.address); });
  };
  if (const auto named = of_family(needs.addresses, family)) {
    if (const auto found = within({*named, named->bits()}); found != own.end()) return *found;
    throw Error(ErrorKind::invalid, "it does not have its nodeAddress {}{}", named->str(), has);
  }
  if (const auto network = of_family(needs.networks, family)) {
    if (const auto found = within(*network); found != own.end()) return *found;
    throw Error(ErrorKind::invalid, "it has no address in provider.ssh.nodeCIDRs {}{}", network->str(), has);
  }
  if (const auto found = std::ranges::find(own, link, &Assigned::link); found != own.end()) return *found;
  std::vector<IpAddress> hints = needs.hints;
  if (const auto source = source_towards(*IpAddress::parse(family == Family::ipv4 ? "192.0.2.1" : "2001:db8::1")))
    hints.push_back(*source);
  for (const IpAddress& hint : hints) {
    if (const auto found = within({hint, hint.bits()}); found != own.end()) return *found;
  }
  if (own.size() == 1) return own.front();
  throw Error(ErrorKind::invalid, "{} {} address{}",
              own.empty() ? "it has no" : "nodeAddress must say which is its node's", family_name(family), has);
}

void check_ranges(const Needs& needs, const Assigned& entry, bool is_chosen, Report& report) {
  for (const auto& [field, ranges] :
       {std::pair{"podCIDRs", &needs.pod_cidrs}, std::pair{"serviceCIDRs", &needs.service_cidrs}}) {
    for (const Cidr& range : *ranges) {
      if (!range.overlaps(entry.address.network())) continue;
      (is_chosen && range.contains(entry.address.address) ? report.problems : report.warnings)
          .push_back(fmt::format("its address {} on {} overlaps network.{} {}; move that range", entry.address.str(),
                                 entry.link, field, range.str()));
    }
  }
}

// A packet is routed before kube-proxy's rules rewrite it, so with no route at all the host can reach no Service.
void check_service_routes(const Needs& needs, Report& report) {
  for (const Cidr& range : needs.service_cidrs) {
    if (source_towards(range.address)) continue;
    (&range == &needs.service_cidrs.front() ? report.problems : report.warnings)
        .push_back(fmt::format("it has no route to network.serviceCIDRs {0}; give it a default route, or a lasting one "
                               "such as `{0} dev {1}`",
                               range.str(), report.machine.traits.link));
  }
}

}  // namespace

// Connecting a UDP socket only looks the route up.
std::optional<IpAddress> source_towards(const IpAddress& destination) {
  try {
    const os::Fd socket = os::connect_udp({destination, 9});
    sockaddr_storage local{};
    socklen_t size = sizeof local;
    ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&local), &size);
    return address_in(reinterpret_cast<sockaddr*>(&local));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<Cidr> addresses_on(const std::string& link) {
  std::vector<Cidr> found;
  for (const Assigned& entry : assigned_addresses()) {
    if (entry.link == link) found.push_back(entry.address);
  }
  return found;
}

void choose_addresses(const Needs& needs, Report& report) {
  const std::vector<Assigned> all = assigned_addresses();
  Machine& machine = report.machine;
  machine.traits.link.clear();
  try {
    for (const Cidr& pods : needs.pod_cidrs) {
      const Assigned chosen = choose(needs, pods.family(), machine.traits.link, all);
      if (machine.addresses.empty()) machine.traits.link = chosen.link;
      machine.addresses.push_back(chosen.address.address);
      machine.traits.subnets.push_back(chosen.address.network());
    }
  } catch (const Error& error) {
    machine.addresses.clear();
    report.problems.emplace_back(error.what());
    return;
  }
  check_service_routes(needs, report);
  for (const Assigned& entry : all)
    check_ranges(needs, entry, std::ranges::count(machine.addresses, entry.address.address) > 0, report);

  os::Netlink netlink;
  report.mtu = netlink.find_link(machine.traits.link).value().mtu;
  const int least = needs.mtu.value_or(of_family(needs.pod_cidrs, Family::ipv6) ? kLeastMtu : 0);
  if (report.mtu < least)
    report.problems.push_back(
        fmt::format("{} has an MTU of {}, and the cluster needs {}", machine.traits.link, report.mtu, least));
  if (!needs.virtual_ip_link.empty() && !netlink.find_link(needs.virtual_ip_link))
    report.problems.push_back("it has no interface " + needs.virtual_ip_link + " for api.virtualIP");
}

}  // namespace slipway::host
