// What a node's HAProxy balances: the API, etcd on controllers, and the Services that the spec lists.
#include <fmt/core.h>

#include <bit>

#include "core/model/layout.h"
#include "core/render/draft.h"
#include "core/render/node.h"

namespace slipway::render {
namespace {

// The node's own components always use 127.0.0.1, wherever else the operator has HAProxy listen.
Strings binds(const IpAddress& address, int port) {
  const std::string loopback = Endpoint{IpAddress::loopback(), port}.str();
  if (address == IpAddress::loopback()) return {loopback};
  const std::string chosen = Endpoint{address, port}.str();
  if (!address.is_unspecified()) return {loopback, chosen};
  return {address.family() == Family::ipv6 ? chosen + " v4v6" : chosen};
}

bool takes_tls12(const ExtraArgs& flags) {
  const auto oldest = flags.find("tls-min-version");
  return oldest == flags.end() || oldest->second.empty() || !oldest->second.back().ends_with('3');
}

std::vector<Endpoint> at_port(const std::vector<IpAddress>& addresses, int port) {
  std::vector<Endpoint> endpoints;
  for (const IpAddress& address : addresses) endpoints.push_back({address, port});
  return endpoints;
}

}  // namespace

Duration check_interval(size_t nodes) { return 400ms * std::bit_ceil((nodes + 31) / 32); }

void add_proxy(Draft& draft) {
  const Spec& spec = draft.spec;
  const IpAddress& bound = spec.discovery.haproxy.bind_address;
  const Duration interval = check_interval(draft.cluster.roster.size());
  ProxyConfig& proxy = draft.config.proxy;
  proxy.limits = spec.discovery.haproxy;
  proxy.frontends.push_back({"api",
                             binds(bound, spec.discovery.api_port),
                             {"/readyz", "", interval, takes_tls12(spec.api_server.extra_args)},
                             at_port(draft.config.controllers, spec.api.port)});
  if (draft.group.role == Role::controller) {
    const bool has_readyz = draft.cluster.assets->program("etcd").version >= Version{3, 5, 12};
    proxy.frontends.push_back({"etcd",
                               binds(IpAddress::loopback(), spec.discovery.etcd_port),
                               {has_readyz ? "/readyz" : "/health", layout::certificate("agent-etcd-client"), 500ms,
                                takes_tls12(spec.etcd.extra_args)},
                               at_port(draft.config.controllers, spec.etcd.client_port),
                               Endpoint{draft.address(), spec.etcd.client_port}});
  }
  for (const DiscoveredService& service : spec.discovery.services) {
    proxy.frontends.push_back(
        {.name = fmt::format("{}.{}.{}", service.namespace_name, service.name, service.local_port),
         .binds = binds(bound, service.local_port),
         .check = {.interval = 2 * interval},
         .service = service});
  }
}

}  // namespace slipway::render
