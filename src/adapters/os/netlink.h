// Links, addresses, routes and neighbours of one network namespace: the one that the object was made in.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adapters/os/fd.h"
#include "base/address.h"

struct nl_sock;

namespace slipway::os {

struct Link {
  std::string name;
  int index = 0;
  int mtu = 0;
  int master = 0;  // the index of its bridge
  bool up = false;
};

struct Route {
  Cidr destination;
  std::optional<IpAddress> gateway;  // none: the destination is unreachable
  int link = 0;
  auto operator<=>(const Route&) const = default;
};

struct Vxlan {
  int id = 0;
  Endpoint local;
  int mtu = 0;
  std::string mac;
};

class Netlink {
 public:
  Netlink();

  std::optional<Link> find_link(const std::string& name);
  std::optional<Link> link_with(const IpAddress& address);
  Link add_bridge(const std::string& name, const std::string& mac);
  Link add_vxlan(const std::string& name, const Vxlan& settings);
  // A pair with `name` on the bridge here, and `peer` in another namespace.
  void add_veth(const std::string& name, const Link& bridge, const std::string& peer, const std::string& peer_mac,
                const Fd& peer_namespace);
  // In hairpin mode, so that what is behind the link can reach itself through a Service.
  void attach(const Link& link, const Link& bridge);
  void remove_link(const Link& link);
  Link set_up(const std::string& name);
  // Usable at once: there is no duplicate address detection.
  void add_address(const Link& link, const Cidr& address);

  // Routes that Slipway adds carry its own protocol number, and only those are listed.
  std::vector<Route> own_routes();
  // The gateway is taken to be on the route's link, whatever its address.
  void add_route(const Route& route);
  void remove_route(const Route& route);

  void set_neighbour(const Link& link, const IpAddress& address, const std::string& mac);
  // Where a VXLAN link sends frames for `mac`.
  void set_tunnel_peer(const Link& link, const std::string& mac, const IpAddress& remote);

 private:
  std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket_;
};

// A locally administered MAC address that depends on the low five bytes of `address` alone.
std::string mac_for(const IpAddress& address);

}  // namespace slipway::os
