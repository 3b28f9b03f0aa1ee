#include "adapters/os/netlink.h"

#include <linux/if.h>
#include <linux/if_link.h>
#include <linux/neighbour.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/link/veth.h>
#include <netlink/route/link/vxlan.h>
#include <netlink/route/neighbour.h>
#include <netlink/route/route.h>

#include "base/error.h"

namespace slipway::os {
namespace {

constexpr int kRouteProtocol = 83;  // not assigned in iproute2's rt_protos

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void check(int result, std::string_view action, std::string_view subject) {
  if (result < 0) throw Error(ErrorKind::failed, "cannot {} {}: {}", action, subject, nl_geterror(result));
}

int domain_of(Family family) { return family == Family::ipv4 ? AF_INET : AF_INET6; }

Owned<nl_addr> native(const Cidr& cidr) {
  const std::string_view bytes = cidr.address.bytes();
  Owned<nl_addr> address(nl_addr_build(domain_of(cidr.family()), bytes.data(), bytes.size()), nl_addr_put);
  nl_addr_set_prefixlen(address.get(), cidr.prefix);
  return address;
}

Owned<nl_addr> native(const IpAddress& address) { return native(Cidr{address, address.bits()}); }

Owned<nl_addr> native_mac(const std::string& mac) {
  nl_addr* address = nullptr;
  check(nl_addr_parse(mac.c_str(), AF_LLC, &address), "read the MAC address", mac);
  return {address, nl_addr_put};
}

IpAddress from_native(nl_addr* address) {
  if (nl_addr_get_len(address) == 0)
    return IpAddress::any(nl_addr_get_family(address) == AF_INET ? Family::ipv4 : Family::ipv6);
  return IpAddress::from_bytes({static_cast<const char*>(nl_addr_get_binary_addr(address)), nl_addr_get_len(address)});
}

Owned<rtnl_link> new_link(const std::string& name, const char* type) {
  Owned<rtnl_link> link(rtnl_link_alloc(), rtnl_link_put);
  rtnl_link_set_name(link.get(), name.c_str());
  if (type != nullptr) check(rtnl_link_set_type(link.get(), type), "describe the link", name);
  return link;
}

std::optional<Link> get_link(nl_sock* socket, int index, const char* name) {
  rtnl_link* found = nullptr;
  if (rtnl_link_get_kernel(socket, index, name, &found) < 0) return std::nullopt;
  const Owned<rtnl_link> link(found, rtnl_link_put);
  return Link{rtnl_link_get_name(found), rtnl_link_get_ifindex(found), static_cast<int>(rtnl_link_get_mtu(found)),
              rtnl_link_get_master(found), (rtnl_link_get_flags(found) & IFF_UP) != 0};
}

Owned<rtnl_route> native(const Route& route) {
  Owned<rtnl_route> result(rtnl_route_alloc(), rtnl_route_put);
  rtnl_route_set_family(result.get(), domain_of(route.destination.family()));
  rtnl_route_set_dst(result.get(), native(route.destination).get());
  rtnl_route_set_protocol(result.get(), kRouteProtocol);
  rtnl_route_set_scope(result.get(), RT_SCOPE_UNIVERSE);
  if (route.gateway) {
    rtnl_nexthop* hop = rtnl_route_nh_alloc();
    rtnl_route_nh_set_ifindex(hop, route.link);
    rtnl_route_nh_set_gateway(hop, native(*route.gateway).get());
    rtnl_route_add_nexthop(result.get(), hop);
    rtnl_route_set_flags(result.get(), RTNH_F_ONLINK);
  } else {
    rtnl_route_set_type(result.get(), RTN_UNREACHABLE);
  }
  return result;
}

Owned<rtnl_neigh> neighbour(const Link& link, const IpAddress& address) {
  Owned<rtnl_neigh> entry(rtnl_neigh_alloc(), rtnl_neigh_put);
  rtnl_neigh_set_ifindex(entry.get(), link.index);
  rtnl_neigh_set_dst(entry.get(), native(address).get());
  rtnl_neigh_set_state(entry.get(), NUD_PERMANENT);
  return entry;
}

// libnl leaves the destination out of a bridge entry, so this message is put together by hand.
int send_tunnel_peer(nl_sock* socket, int type, int flags, const Link& link, const std::string& mac,
                     const IpAddress& remote) {
  nl_msg* message = nlmsg_alloc_simple(type, flags);
  ndmsg header{.ndm_family = AF_BRIDGE, .ndm_ifindex = link.index, .ndm_state = NUD_PERMANENT, .ndm_flags = NTF_SELF};
  nlmsg_append(message, &header, sizeof header, NLMSG_ALIGNTO);
  nla_put_addr(message, NDA_LLADDR, native_mac(mac).get());
  nla_put_addr(message, NDA_DST, native(remote).get());
  return nl_send_sync(socket, message);
}

}  // namespace

Netlink::Netlink() : socket_(nl_socket_alloc(), nl_socket_free) {
  check(nl_connect(socket_.get(), NETLINK_ROUTE), "open", "netlink");
}

std::optional<Link> Netlink::find_link(const std::string& name) { return get_link(socket_.get(), 0, name.c_str()); }

std::optional<Link> Netlink::link_with(const IpAddress& address) {
  nl_cache* all = nullptr;
  check(rtnl_addr_alloc_cache(socket_.get(), &all), "list", "addresses");
  const Owned<nl_cache> cache(all, nl_cache_free);
  for (nl_object* item = nl_cache_get_first(all); item != nullptr; item = nl_cache_get_next(item)) {
    auto* entry = reinterpret_cast<rtnl_addr*>(item);
    if (rtnl_addr_get_local(entry) != nullptr && from_native(rtnl_addr_get_local(entry)) == address) {
      return get_link(socket_.get(), rtnl_addr_get_ifindex(entry), nullptr);
    }
  }
  return std::nullopt;
}

Link Netlink::add_bridge(const std::string& name, const std::string& mac) {
  const auto link = new_link(name, "bridge");
  rtnl_link_set_addr(link.get(), native_mac(mac).get());
  check(rtnl_link_add(socket_.get(), link.get(), NLM_F_CREATE | NLM_F_EXCL), "make the bridge", name);
  return set_up(name);
}

Link Netlink::add_vxlan(const std::string& name, const Vxlan& settings) {
  const auto link = new_link(name, "vxlan");
  rtnl_link_set_addr(link.get(), native_mac(settings.mac).get());
  rtnl_link_set_mtu(link.get(), settings.mtu);
  rtnl_link_vxlan_set_id(link.get(), settings.id);
  rtnl_link_vxlan_set_local(link.get(), native(settings.local.address).get());
  rtnl_link_vxlan_set_port(link.get(), settings.local.port);
  rtnl_link_vxlan_set_learning(link.get(), 0);
  check(rtnl_link_add(socket_.get(), link.get(), NLM_F_CREATE | NLM_F_EXCL), "make the VXLAN link", name);
  return set_up(name);
}

void Netlink::add_veth(const std::string& name, const Link& bridge, const std::string& peer,
                       const std::string& peer_mac, const Fd& peer_namespace) {
  const Owned<rtnl_link> link(rtnl_link_veth_alloc(), rtnl_link_put);
  const Owned<rtnl_link> other(rtnl_link_veth_get_peer(link.get()), rtnl_link_put);
  rtnl_link_set_name(link.get(), name.c_str());
  rtnl_link_set_master(link.get(), bridge.index);
  rtnl_link_set_name(other.get(), peer.c_str());
  rtnl_link_set_addr(other.get(), native_mac(peer_mac).get());
  rtnl_link_set_ns_fd(other.get(), peer_namespace.get());
  check(rtnl_link_add(socket_.get(), link.get(), NLM_F_CREATE | NLM_F_EXCL), "make the link", name);
  set_up(name);
}

void Netlink::attach(const Link& link, const Link& bridge) {
  check(rtnl_link_enslave_ifindex(socket_.get(), bridge.index, link.index), "attach the link", link.name);
  nl_msg* message = nlmsg_alloc_simple(RTM_SETLINK, 0);
  ifinfomsg header{.ifi_family = AF_BRIDGE, .ifi_index = link.index};
  nlmsg_append(message, &header, sizeof header, NLMSG_ALIGNTO);
  nlattr* port = nla_nest_start(message, IFLA_PROTINFO | NLA_F_NESTED);
  nla_put_u8(message, IFLA_BRPORT_MODE, 1);
  nla_nest_end(message, port);
  check(nl_send_sync(socket_.get(), message), "set hairpin mode on", link.name);
  set_up(link.name);
}

void Netlink::remove_link(const Link& link) {
  const int result = rtnl_link_delete(socket_.get(), new_link(link.name, nullptr).get());
  if (find_link(link.name)) check(result, "remove the link", link.name);
}

Link Netlink::set_up(const std::string& name) {
  const auto link = new_link(name, nullptr);
  rtnl_link_set_flags(link.get(), IFF_UP);
  check(rtnl_link_add(socket_.get(), link.get(), NLM_F_ACK), "bring up", name);
  const auto found = find_link(name);
  if (!found) throw Error(ErrorKind::failed, "the link {} went away", name);
  return *found;
}

void Netlink::add_address(const Link& link, const Cidr& address) {
  const Owned<rtnl_addr> entry(rtnl_addr_alloc(), rtnl_addr_put);
  rtnl_addr_set_ifindex(entry.get(), link.index);
  rtnl_addr_set_local(entry.get(), native(address).get());
  if (address.family() == Family::ipv6) rtnl_addr_set_flags(entry.get(), IFA_F_NODAD);
  check(rtnl_addr_add(socket_.get(), entry.get(), NLM_F_REPLACE), "add the address", address.str());
}

std::vector<Route> Netlink::own_routes() {
  nl_cache* all = nullptr;
  check(rtnl_route_alloc_cache(socket_.get(), AF_UNSPEC, 0, &all), "list", "routes");
  const Owned<nl_cache> cache(all, nl_cache_free);
  std::vector<Route> routes;
  for (nl_object* item = nl_cache_get_first(all); item != nullptr; item = nl_cache_get_next(item)) {
    auto* entry = reinterpret_cast<rtnl_route*>(item);
    if (rtnl_route_get_protocol(entry) != kRouteProtocol) continue;
    nl_addr* destination = rtnl_route_get_dst(entry);
    Route route{{from_native(destination), static_cast<int>(nl_addr_get_prefixlen(destination))}};
    rtnl_nexthop* hop = rtnl_route_nexthop_n(entry, 0);
    if (hop != nullptr && rtnl_route_nh_get_gateway(hop) != nullptr) {
      route.gateway = from_native(rtnl_route_nh_get_gateway(hop));
      route.link = rtnl_route_nh_get_ifindex(hop);
    }
    routes.push_back(route);
  }
  return routes;
}

void Netlink::add_route(const Route& route) {
  check(rtnl_route_add(socket_.get(), native(route).get(), NLM_F_REPLACE), "add the route to", route.destination.str());
}

void Netlink::remove_route(const Route& route) {
  check(rtnl_route_delete(socket_.get(), native(route).get(), 0), "remove the route to", route.destination.str());
}

void Netlink::set_neighbour(const Link& link, const IpAddress& address, const std::string& mac) {
  const auto entry = neighbour(link, address);
  rtnl_neigh_set_lladdr(entry.get(), native_mac(mac).get());
  check(rtnl_neigh_add(socket_.get(), entry.get(), NLM_F_CREATE | NLM_F_REPLACE), "add the neighbour", address.str());
}

void Netlink::set_tunnel_peer(const Link& link, const std::string& mac, const IpAddress& remote) {
  check(send_tunnel_peer(socket_.get(), RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE, link, mac, remote),
        "add the tunnel peer", remote.str());
}

std::string mac_for(const IpAddress& address) {
  const std::string bytes = "S" + std::string(address.bytes());
  std::string mac = "02";
  for (const unsigned char byte : bytes.substr(bytes.size() - 5)) mac += fmt::format(":{:02x}", byte);
  return mac;
}

}  // namespace slipway::os
