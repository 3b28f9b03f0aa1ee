#include "agent/pod_network.h"

#include <set>

#include "base/error.h"
#include "base/json.h"
#include "codec/codec.h"
#include "data/embedded.h"
#include "model/layout.h"
#include "os/netlink.h"
#include "os/process.h"

namespace slipway::agent {
namespace {

using layout::kBridge;
using layout::kTunnel;

os::Path saved_table() { return layout::kData + "/routes.json"; }

std::string cni_config(const std::vector<Cidr>& ranges, int mtu) {
  Json sets = Json::array();
  for (const Cidr& range : ranges) sets.push_back(Json::array({{{"subnet", range.str()}}}));
  // Leases live under /run, so that a power cut leaks no address.
  const Json ipam = {{"type", "host-local"}, {"ranges", sets}, {"dataDir", layout::kRun + "/cni"}};
  // A node that is newer than a restored backup may be given another range, and its bridge must then take that.
  const Json bridge = {{"type", "bridge"}, {"bridge", kBridge}, {"isDefaultGateway", true}, {"hairpinMode", true},
                       {"mtu", mtu},       {"ipam", ipam},      {"forceAddress", true}};
  const Json portmap = {{"type", "portmap"}, {"capabilities", {{"portMappings", true}}}};
  return pretty({{"cniVersion", "1.0.0"}, {"name", "slipway"}, {"plugins", {bridge, portmap}}});
}

// A node's end of the tunnel is the first address of its pod range, which no pod is given. Its MAC address follows from
// the node's own address, so the table need not carry one.
os::Link make_tunnel(os::Netlink& netlink, const NodeRoute& own, int port, int underlay_mtu) {
  const IpAddress& local = own.addresses.front();
  const int mtu = underlay_mtu - (local.family() == Family::ipv4 ? 50 : 70);
  os::Link tunnel = netlink.find_link(kTunnel)
                        ? netlink.set_up(kTunnel)
                        : netlink.add_vxlan(kTunnel, {1, {local, port}, mtu, os::mac_for(local)});
  for (const Cidr& range : own.pod_cidrs) netlink.add_address(tunnel, {range.address, range.address.bits()});
  return tunnel;
}

// IPv6 takes no gateway that lies inside the route's own destination, so there the next hop is link-local.
IpAddress tunnel_hop(const Cidr& range, const IpAddress& node) {
  if (range.family() == Family::ipv4) return range.address;
  const std::string_view bytes = node.bytes();
  return IpAddress::from_bytes(std::string("\xfe\x80") + std::string(10, '\0') +
                               std::string(bytes.substr(bytes.size() - 4)));
}

}  // namespace

PodRoutes::PodRoutes(const NodeConfig& config) : config_(config) {
  if (const auto text = os::read_file_if_present(saved_table()))
    rows_.set(decode_stored<StringMap>(*text, saved_table()));
}

void PodRoutes::set_table(const StringMap& rows) {
  if (!rows.contains(config_.node.name)) return;
  rows_.set(rows);
  changed_.raise();
  os::update_file(saved_table(), encode_stored(rows), 0644, os::Durable::yes);
}

void PodRoutes::masquerade(const std::stop_token& stop) const {
  std::string rules;
  for (const Cidr& pods : config_.network.cidrs) {
    const bool v4 = pods.family() == Family::ipv4;
    rules +=
        expand(embedded("manifests/node/masquerade.nft"),
               {{"table", v4 ? "ip" : "ip6"}, {"pods", pods.str()}, {"multicast", v4 ? "224.0.0.0/4" : "ff00::/8"}});
  }
  os::run_checked({{"nft", "-f", "-"}}, {30s, stop}, rules);
}

void PodRoutes::program(const RouteTable& table) const {
  os::Netlink netlink;
  const NodeRoute own{config_.node.addresses, table.at(config_.node.name).pod_cidrs};
  std::map<Family, os::Link> links;
  for (const IpAddress& address : own.addresses) {
    const auto link = netlink.link_with(address);
    if (!link) throw Error(ErrorKind::unavailable, "no link has the node's address {}", address.str());
    links[address.family()] = *link;
  }
  os::Link carrier = links[own.addresses.front().family()];
  carrier.mtu = std::min(carrier.mtu, config_.network.mtu.value_or(carrier.mtu));
  const std::optional<int> vxlan = config_.network.vxlan_port;
  if (vxlan) carrier = make_tunnel(netlink, own, *vxlan, carrier.mtu);
  os::update_file(layout::kCniFile, cni_config(own.pod_cidrs, carrier.mtu));

  const std::vector<os::Route> listed = netlink.own_routes();
  std::set<os::Route> stale(listed.begin(), listed.end());
  std::erase_if(stale, [](const os::Route& route) { return route.destination.prefix == 0; });
  std::vector<os::Route> missing;
  for (const auto& [name, peer] : table) {
    if (name == config_.node.name) continue;
    for (const Cidr& range : peer.pod_cidrs) {
      os::Route route{range, of_family(peer.addresses, range.family()), links[range.family()].index};
      if (vxlan) {
        const IpAddress& node = peer.addresses.front();
        route = {range, tunnel_hop(range, node), carrier.index};
        netlink.set_neighbour(carrier, *route.gateway, os::mac_for(node));
        netlink.set_tunnel_peer(carrier, os::mac_for(node), node);
      }
      if (route.gateway && stale.erase(route) == 0) missing.push_back(route);
    }
  }
  for (const os::Route& route : stale) netlink.remove_route(route);
  for (const os::Route& route : missing) netlink.add_route(route);
}

void PodRoutes::run(Chore& chore) {
  std::optional<SteadyClock::time_point> masqueraded;
  while (!chore.stop().stop_requested()) {
    // Reloading the host's firewall may have flushed it.
    if (!masqueraded || since(*masqueraded) > 1min) {
      masquerade(chore.stop());
      masqueraded = SteadyClock::now();
    }
    changed_.clear();
    RouteTable table;
    for (const auto& [name, row] : rows_.get()) {
      if (const auto route = NodeRoute::parse(row)) table[name] = *route;
    }
    if (table.contains(config_.node.name)) program(table);
    chore.succeeded();
    // The pause also bounds how long a route that someone deleted stays missing.
    os::wait_readable({changed_.fd()}, {10s, chore.stop()});
  }
}

}  // namespace slipway::agent
