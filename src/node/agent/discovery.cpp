#include "node/agent/discovery.h"

#include "adapters/kube/follow.h"
#include "base/error.h"
#include "base/json.h"
#include "core/model/layout.h"
#include "node/agent/repair.h"

namespace slipway::agent {
namespace {

struct Slice {
  std::map<std::string, int> ports;  // by name
  std::vector<IpAddress> ready;
  std::vector<IpAddress> unready;
  bool operator==(const Slice&) const = default;
};

Slice summarize_slice(const Json& object) {
  Slice slice;
  for (const Json& port : dig(object, "/ports")) {
    if (dig_text(port, "/protocol") == "TCP")
      slice.ports[dig_text(port, "/name")] = static_cast<int>(dig_number(port, "/port"));
  }
  for (const Json& endpoint : dig(object, "/endpoints")) {
    // A missing condition means ready.
    auto& list = dig(endpoint, "/conditions/ready") == false ? slice.unready : slice.ready;
    for (const Json& text : dig(endpoint, "/addresses")) {
      if (const auto address = IpAddress::parse(text.get<std::string>())) list.push_back(*address);
    }
  }
  return slice;
}

// Slices know a port only by its name.
std::string port_name(kube::Client& client, const DiscoveredService& service) {
  const auto number = parse_integer(service.port);
  const Json object =
      client.find(fmt::format("/api/v1/namespaces/{}/services/{}", service.namespace_name, service.name));
  if (object.is_null()) return service.port;
  const Json& ports = dig(object, "/spec/ports");
  for (const Json& port : ports) {
    const bool matches = service.port.empty()
                             ? ports.size() == 1
                             : dig_text(port, "/name") == service.port || dig_number(port, "/port") == number;
    if (matches) return dig_text(port, "/name");
  }
  if (service.port.empty()) throw Error(ErrorKind::invalid, "the Service has several ports, and the spec names none");
  throw Error(ErrorKind::invalid, "the Service has no port {}", service.port);
}

}  // namespace

void follow_tables(BackgroundTask& task, const NodeConfig& config, haproxy::Balancer& balancer, PodRoutes& routes) {
  const auto set_controllers = [&](StringMap addresses) {
    // A restored list names the controllers that were.
    if (parse_integer(addresses[layout::kEraKey]).value_or(0) < config.era) return;
    // A lone controller that has moved needs its own API to say so.
    if (addresses.contains(config.node.name)) addresses[config.node.name] = config.node.addresses.front().str();
    for (const Frontend& frontend : config.proxy.frontends) {
      if (frontend.service) continue;
      std::vector<Endpoint> backends;
      for (const auto& [name, text] : addresses) {
        if (const auto address = IpAddress::parse(text)) backends.push_back({*address, frontend.backends.front().port});
      }
      balancer.set_backends(frontend.name, backends);
    }
  };
  kube::Client client = kube::node_client(config.api_proxy_port, "agent-client", task.stop());
  kube::follow<StringMap>(
      client,
      kube::with_query("/api/v1/namespaces/" + layout::kNamespace + "/configmaps", "labelSelector",
                       layout::kTableLabel),
      [](const Json& object) { return kube::string_map(dig(object, "/data")); },
      [&](const std::map<std::string, StringMap>& tables) {
        StringMap rows;
        for (const auto& [name, table] : tables) {
          if (name == "controllers") set_controllers(table);
          if (name.starts_with("routes-")) rows.insert(table.begin(), table.end());
        }
        set_paused(tables.contains("addons-paused"));
        routes.set_table(rows);
        task.succeeded();
      });
}

void follow_service(BackgroundTask& task, const NodeConfig& config, const Frontend& frontend,
                    haproxy::Balancer& balancer) {
  const DiscoveredService& service = *frontend.service;
  const Family family = config.node.addresses.front().family();
  kube::Client client = kube::node_client(config.api_proxy_port, "agent-client", task.stop());
  kube::follow<Slice>(
      client,
      kube::with_query("/apis/discovery.k8s.io/v1/namespaces/" + service.namespace_name + "/endpointslices",
                       "labelSelector", "kubernetes.io/service-name=" + service.name),
      summarize_slice, [&](const std::map<std::string, Slice>& slices) {
        const std::string wanted = port_name(client, service);
        // The best kind that there is: ready before not, and the cluster's first family before its second.
        std::map<std::pair<bool, bool>, std::vector<Endpoint>> ranked;
        for (const auto& [name, slice] : slices) {
          const auto port = slice.ports.find(wanted);
          if (port == slice.ports.end()) continue;
          for (const bool unready : {false, true}) {
            for (const IpAddress& address : unready ? slice.unready : slice.ready) {
              ranked[{unready, address.family() != family}].push_back({address, port->second});
            }
          }
        }
        if (!ranked.empty()) balancer.set_backends(frontend.name, ranked.begin()->second);
        task.succeeded();
      });
}

}  // namespace slipway::agent
