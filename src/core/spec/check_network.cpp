#include <algorithm>

#include "base/json.h"
#include "core/spec/binding.h"
#include "core/spec/checks.h"

namespace slipway::spec {
namespace {

// kube-apiserver's limit, wherever it keeps a bitmap of Service addresses.
constexpr int kMostServiceBits = 20;
// The DNS Service takes the tenth address.
constexpr int kFewestServiceBits = 4;
// The controller-manager's limit.
constexpr int kMostSubnetBits = 16;

struct Range {
  Cidr cidr;
  std::string path;
  std::string cited;

  int host_bits() const { return cidr.address.bits() - cidr.prefix; }
};

// The items of a list that can be relied on.
struct Ranges {
  std::string path;
  std::vector<Range> items;
  bool complete = false;

  bool has(Family family) const {
    return std::ranges::any_of(items, [family](const Range& range) { return range.cidr.family() == family; });
  }
  std::string families() const {
    Strings names;
    for (const Range& range : items) names.emplace_back(family_name(range.cidr.family()));
    return join(names, " then ");
  }
};

Ranges one_a_family(const Review& review, const std::string& path, const std::vector<Cidr>& cidrs) {
  Ranges ranges{.path = path, .complete = review.sound(path)};
  for (size_t i = 0; i < cidrs.size(); ++i) {
    const std::string item = item_path(path, i);
    if (!review.sound(item)) continue;
    if (ranges.has(cidrs[i].family())) {
      review.findings.add(review.at(item), "{}: {} is a second {} range; give at most one range a family", path,
                          cidrs[i].str(), family_name(cidrs[i].family()));
      ranges.complete = false;
    } else {
      ranges.items.push_back({cidrs[i], item, review.cite(item, cidrs[i].str())});
    }
  }
  return ranges;
}

Ranges machine_ranges(const Review& review) {
  const ProviderSpec& provider = review.spec.provider;
  if (review.spec.lists_hosts()) return one_a_family(review, "spec.provider.ssh.nodeCIDRs", provider.ssh.node_cidrs);
  if (!review.spec.in_cloud()) return one_a_family(review, "spec.provider.local.nodeCIDRs", provider.local.node_cidrs);
  const CloudNetworkSpec& network = provider.cloud.network;
  const std::string path = "spec.provider." + provider.cloud.name() + ".network.cidr";
  if (!network.existing.empty() || !review.sound(path)) return {};
  return {path, {{network.cidr, path, review.cite(path, network.cidr.str())}}};
}

void check_apart(const Review& review, const Ranges& some, const Ranges& others) {
  for (const Range& one : some.items) {
    for (const Range& other : others.items) {
      if (!one.cidr.overlaps(other.cidr)) continue;
      review.findings.add(review.at(one.path, other.path), "{} overlaps {}; move one of them", one.cited, other.cited);
    }
  }
}

void check_service_range(const Review& review, const Range& range) {
  const int bits = range.cidr.address.bits();
  if (range.host_bits() > kMostServiceBits) {
    review.findings.add(review.at(range.path), "{} is too large for kube-apiserver; use /{} or a longer prefix",
                        range.cited, bits - kMostServiceBits);
  } else if (range.host_bits() < kFewestServiceBits) {
    review.findings.add(review.at(range.path),
                        "{} is too small to hold the DNS Service's address, the tenth; use /{} or a shorter prefix",
                        range.cited, bits - kFewestServiceBits);
  }
}

void check_node_subnets(const Review& review, const Range& pods, std::optional<int> nodes) {
  const Family family = pods.cidr.family();
  const std::string path = fmt::format("spec.network.nodePrefix{}", family_name(family));
  if (!review.sound(path)) return;
  const NetworkSpec& network = review.spec.network;
  const int prefix = family == Family::ipv4 ? network.node_prefix_ipv4 : network.node_prefix_ipv6;
  const std::string cited = review.cite(path, std::to_string(prefix));
  const Position at = review.origins.given(path) || review.origins.given(pods.path) ? review.at(path, pods.path)
                                                                                    : review.at("spec.nodeGroups");
  const int bits = prefix - pods.cidr.prefix;
  if (bits < 0) {
    review.findings.add(at, "{} gives each node more than all of {}; widen the range or lengthen the node prefix",
                        cited, pods.cited);
  } else if (bits > kMostSubnetBits) {
    review.findings.add(at,
                        "{} is more than {} bits longer than {}, which is the controller-manager's limit; narrow the "
                        "range to /{} or shorten the node prefix",
                        cited, kMostSubnetBits, pods.cited, prefix - kMostSubnetBits);
  } else if (nodes && *nodes > 1 << bits) {
    review.findings.add(at,
                        "{} cut by {} gives {}, but spec.nodeGroups has {} nodes; widen the range or lengthen the node "
                        "prefix",
                        pods.cited, cited, count_of(1 << bits, "node subnet"), *nodes);
  }
}

void check_room_for_machines(const Review& review, const Range& range, int nodes) {
  // The network's address and the gateway's, and in IPv4 the broadcast address.
  const int taken = range.cidr.family() == Family::ipv4 ? 3 : 2;
  const int room = std::max((1 << std::min(range.host_bits(), 30)) - taken, 0);
  if (nodes <= room) return;
  review.findings.add(review.at(review.origins.given(range.path) ? range.path : "spec.nodeGroups"),
                      "{} has room for {}, but spec.nodeGroups has {}; widen the range", range.cited,
                      count_of(room, "node"), nodes);
}

// Returns whether the cluster's families are settled.
bool check_families(const Review& review, const Ranges& pods, const Ranges& services, const Ranges& machines) {
  if (!pods.complete || !services.complete) return false;
  if (pods.families() != services.families()) {
    review.findings.add(review.at(pods.path, services.path),
                        "{} and {} differ; give both the same families in the same order",
                        review.cite(pods.path, pods.families()), review.cite(services.path, services.families()));
    return false;
  }
  for (const Range& range : pods.items) {
    if (!machines.complete || machines.has(range.cidr.family())) continue;
    review.findings.add(review.at(machines.path), "{} has no {} range, which {} needs; add one", machines.path,
                        family_name(range.cidr.family()), range.cited);
  }
  return true;
}

// `pods` and `services` are empty unless the families are settled.
void check_upstream(const Review& review, const Endpoint& upstream, const std::string& path, const Ranges& pods,
                    const Ranges& services) {
  const IpAddress& address = upstream.address;
  const auto refuse = [&](const std::string& problem) {
    review.findings.add(review.at(path), "spec.dns.upstreams: {} {}", address.str(), problem);
  };
  if (address.is_loopback() || address.is_unspecified()) {
    refuse(fmt::format("is {} address, so CoreDNS would forward to itself; name a resolver that pods can reach",
                       address.is_loopback() ? "a loopback" : "the unspecified"));
  } else if (!services.items.empty() && address == review.spec.network.dns_service_address()) {
    refuse(
        fmt::format("is the cluster's own DNS address in {}, so CoreDNS would forward to itself; name another resolver",
                    services.items.front().cited));
  } else if (!pods.items.empty() && !pods.has(address.family())) {
    refuse(fmt::format("is {}, which {} lacks; name a resolver that pods can reach", family_name(address.family()),
                       review.cite(pods.path, pods.families())));
  }
}

void check_dns(const Review& review, const Ranges& pods, const Ranges& services) {
  const DnsSpec& dns = review.spec.dns;
  const auto excluded = [&](const std::string& path) {
    if (dns.corefile.empty()) return;
    review.findings.add(review.at("spec.dns.corefile", path),
                        "spec.dns.corefile replaces the whole Corefile, so {} would do nothing; remove one of them",
                        path);
  };
  if (!dns.extra_corefile.empty()) excluded("spec.dns.extraCorefile");
  if (!dns.upstreams) return;
  excluded("spec.dns.upstreams");
  for (size_t i = 0; i < dns.upstreams->size(); ++i) {
    const std::string path = item_path("spec.dns.upstreams", i);
    if (review.sound(path)) check_upstream(review, (*dns.upstreams)[i], path, pods, services);
  }
}

void check_plugin(const Review& review) {
  const NetworkSpec& network = review.spec.network;
  if (!review.sound("spec.network.plugin")) return;
  const std::string plugin =
      review.cite("spec.network.plugin", network_plugins().at(static_cast<size_t>(network.plugin)));
  if (network.encapsulation > Encapsulation::vxlan && network.plugin != NetworkPlugin::calico) {
    review.findings.add(review.at("spec.network.encapsulation"),
                        "spec.network.encapsulation: {} has no IPIP; choose vxlan, or the plugin calico", plugin);
  }
  if (network.encapsulation > Encapsulation::vxlan && !of_family(network.pod_cidrs, Family::ipv4) &&
      review.sound("spec.network.podCIDRs")) {
    review.findings.add(review.at("spec.network.encapsulation"),
                        "spec.network.encapsulation: IPIP carries only IPv4; choose vxlan");
  }
  if (network.plugin == NetworkPlugin::builtin &&
      dig_text(parse_json(review.spec.kube_proxy.config.json), "/mode") == "ipvs") {
    review.findings.add(review.at("spec.kubeProxy.config.mode"),
                        "spec.kubeProxy.config.mode: IPVS would take Services' traffic past the NetworkPolicy rules of "
                        "{}; remove it, or choose another plugin",
                        plugin);
  }
  if (network.plugin == NetworkPlugin::amazon_vpc && network.pod_cidrs.size() > 1)
    review.findings.add(review.at("spec.network.podCIDRs"), "spec.network.podCIDRs: {} has no dual stack; keep one",
                        plugin);
  if (network.service_proxy == ServiceProxy::none && network.plugin != NetworkPlugin::cilium &&
      network.plugin != NetworkPlugin::none) {
    review.findings.add(review.at("spec.network.serviceProxy"),
                        "spec.network.serviceProxy: {} does not replace kube-proxy, so no Service would work; choose "
                        "nftables, or the plugin cilium",
                        plugin);
  }
}

}  // namespace

void check_network(const Review& review, std::optional<int> nodes) {
  const Spec& spec = review.spec;
  check_plugin(review);
  const Ranges pods = one_a_family(review, "spec.network.podCIDRs", spec.network.pod_cidrs);
  const Ranges services = one_a_family(review, "spec.network.serviceCIDRs", spec.network.service_cidrs);
  Ranges machines = machine_ranges(review);
  check_apart(review, pods, services);
  check_apart(review, pods, machines);
  check_apart(review, services, machines);
  for (const Range& range : services.items) check_service_range(review, range);
  for (const Range& range : pods.items) check_node_subnets(review, range, nodes);
  // Hosts have their addresses already, and a cloud says when it has no more.
  if (spec.on_hosts()) machines = {};
  for (const Range& range : machines.items) {
    if (nodes && pods.has(range.cidr.family())) check_room_for_machines(review, range, *nodes);
  }
  if (check_families(review, pods, services, machines)) {
    check_dns(review, pods, services);
  } else {
    check_dns(review, {}, {});
  }
}

}  // namespace slipway::spec
