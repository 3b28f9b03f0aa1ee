#include "node/agent/pod_network.h"

#include <set>

#include "adapters/os/netlink.h"
#include "adapters/os/nftables.h"
#include "adapters/os/process.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "core/codec/codec.h"
#include "core/data/embedded.h"
#include "core/model/layout.h"
#include "node/agent/repair.h"

namespace slipway::agent {
namespace {

using layout::kBridge;
using layout::kTunnel;

constexpr int kVxlanId = 1;

os::Path saved_table() { return layout::kData + "/routes.json"; }

std::string cni_config(const NodeConfig& config, const std::vector<Cidr>& ranges, int mtu) {
  Json sets = Json::array();
  for (const Cidr& range : ranges) sets.push_back(Json::array({{{"subnet", range.str()}}}));
  // Leases live under /run, so that a power cut leaks no address.
  const Json ipam = {{"type", "host-local"}, {"ranges", sets}, {"dataDir", layout::kRun + "/cni"}};
  // A node that is newer than a restored backup may be given another range, and its bridge must then take that.
  const Json bridge = {{"type", "bridge"}, {"bridge", kBridge}, {"isDefaultGateway", true}, {"hairpinMode", true},
                       {"mtu", mtu},       {"ipam", ipam},      {"forceAddress", true}};
  const Json portmap = {{"type", "portmap"}, {"capabilities", {{"portMappings", true}}}};
  Json plugins = {bridge, portmap};
  if (config.network.policies) plugins.push_back({{"type", layout::kPolicyPlugin}, {"apiPort", config.api_proxy_port}});
  return pretty({{"cniVersion", "1.0.0"}, {"name", "slipway"}, {"plugins", plugins}});
}

// A node's end of the tunnel is the first address of its pod range, which no pod is given. Its MAC address follows from
// the node's own address, so the table need not carry one.
os::Link make_tunnel(os::Netlink& netlink, const NodeRoute& own, int port, int underlay_mtu) {
  const IpAddress& local = own.addresses.front();
  const int mtu = underlay_mtu - (local.family() == Family::ipv4 ? 50 : 70);
  os::Link tunnel = netlink.find_link(kTunnel)
                        ? netlink.set_up(kTunnel)
                        : netlink.add_vxlan(kTunnel, {kVxlanId, {local, port}, mtu, os::mac_for(local)});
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
  try {
    if (const auto text = os::read_file_if_present(saved_table()))
      rows_.set(decode_stored<StringMap>(*text, saved_table()));
  } catch (const Error& error) {
    log("{}; the routes stay as they are until the API answers", error.what());
  }
}

void PodRoutes::set_table(const StringMap& rows) {
  if (rows.contains(config_.node.name)) {
    vacated_.set(std::nullopt);
    rows_.set(rows);
    return changed_.raise();
  }
  auto own = NodeRoute::parse(rows_.get()[config_.node.name]);
  if (!own) return;
  const bool is_taken = std::ranges::any_of(rows, [&](const auto& row) {
    const auto other = NodeRoute::parse(row.second);
    return other && other->pod_cidrs.front().overlaps(own->pod_cidrs.front());
  });
  vacated_.set(is_taken ? std::vector<Cidr>{} : std::move(own->pod_cidrs));
}

bool PodRoutes::masquerades() const {
  return std::ranges::all_of(config_.network.cidrs, [](const Cidr& pods) {
    return os::count_nft_rules(pods.family(), "slipway", "masquerading") > 0;
  });
}

std::string PodRoutes::nft_rules(const RouteTable& table) const {
  const auto table_for = [](Family family) { return family == Family::ipv4 ? "ip" : "ip6"; };
  std::string rules;
  for (const Cidr& pods : config_.network.cidrs) {
    rules += expand(embedded("manifests/node/masquerade.nft"),
                    {{"table", table_for(pods.family())},
                     {"pods", pods.str()},
                     {"multicast", pods.family() == Family::ipv4 ? "224.0.0.0/4" : "ff00::/8"}});
  }
  if (!config_.network.vxlan_port) return rules;
  const IpAddress& own = config_.node.addresses.front();
  std::set<IpAddress> nodes = {own};
  for (const auto& [name, node] : table) nodes.insert(of_family(node.addresses, own.family()).value_or(own));
  return rules + expand(embedded("manifests/node/tunnel-guard.nft"),
                        {{"table", table_for(own.family())},
                         {"type", lower(family_name(own.family())) + "_addr"},
                         {"nodes", join(as_strings(std::vector(nodes.begin(), nodes.end())), ", ")},
                         {"own", own.str()},
                         {"port", std::to_string(*config_.network.vxlan_port)},
                         {"id", std::to_string(kVxlanId)}});
}

void PodRoutes::program(const RouteTable& table, bool is_checkup) {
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
  if (config_.network.policies) {
    static const os::Path own_binary = std::filesystem::read_symlink("/proc/self/exe");
    os::update_link(layout::kCniBin + "/" + layout::kPolicyPlugin, own_binary);
  }
  os::update_file(layout::kCniFile, cni_config(config_, own.pod_cidrs, carrier.mtu), 0600);

  const std::vector<os::Route> listed = netlink.own_routes();
  std::set<os::Route> stale(listed.begin(), listed.end());
  std::erase_if(stale, [](const os::Route& route) { return route.destination.prefix == 0; });
  std::vector<os::Route> missing;
  if (is_checkup) peers_.clear();
  for (const auto& [name, peer] : table) {
    if (name == config_.node.name) continue;
    for (const Cidr& range : peer.pod_cidrs) {
      os::Route route{range, of_family(peer.addresses, range.family()), links[range.family()].index};
      if (vxlan) {
        const IpAddress& node = peer.addresses.front();
        route = {range, tunnel_hop(range, node), carrier.index};
        // A peer that has moved keeps its route.
        const auto known = peers_.find(range);
        if (is_checkup || !stale.contains(route) || known == peers_.end() || known->second != node) {
          netlink.set_neighbour(carrier, *route.gateway, os::mac_for(node));
          netlink.set_tunnel_peer(carrier, os::mac_for(node), node);
          peers_[range] = node;
        }
      }
      if (route.gateway && stale.erase(route) == 0) missing.push_back(route);
    }
  }
  for (const os::Route& route : stale) netlink.remove_route(route);
  for (const os::Route& route : missing) netlink.add_route(route);
}

void PodRoutes::run(BackgroundTask& task) {
  std::optional<SteadyClock::time_point> checked_up;
  StringMap saved;
  std::string loaded;
  while (!task.stop().stop_requested()) {
    changed_.clear();
    const StringMap rows = rows_.get();
    // A pause holds off repairs, and not what follows from a new config or a new table.
    const bool repairs = !checked_up || !is_paused();
    const bool is_checkup = repairs && (!checked_up || since(*checked_up) > 1min);
    RouteTable table;
    for (const auto& [name, row] : rows) {
      if (const auto route = NodeRoute::parse(row)) table[name] = *route;
    }
    // Reloading the host's firewall may have flushed them.
    if (std::string rules = nft_rules(table); is_checkup || rules != loaded || (repairs && !masquerades())) {
      os::run_checked({{"nft", "-f", "-"}}, {30s, task.stop()}, rules);
      loaded = std::move(rules);
    }
    if (is_checkup) checked_up = SteadyClock::now();
    if (table.contains(config_.node.name) && (repairs || rows != saved)) {
      program(table, is_checkup);
      if (rows != saved) os::update_file(saved_table(), encode_stored(rows), 0644, os::Durable::yes);
      saved = rows;
    }
    task.succeeded();
    // A pass reads every route, so a larger cluster gets fewer of them.
    sleep_for(1ms * std::ssize(rows) / 5, task.stop());
    // This wait also bounds how long a route that someone deleted stays missing.
    os::wait_readable({changed_.fd()}, {10s, task.stop()});
  }
}

}  // namespace slipway::agent
