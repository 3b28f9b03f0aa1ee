// firewall_rules() of core/render/cloud.h.
#include <fmt/core.h>

#include <set>

#include "base/json.h"
#include "core/render/cloud.h"

namespace slipway::render {
namespace {

constexpr int kLastPort = 65535;
constexpr int kNodeExporterPort = 9100;

class Rules {
 public:
  // The key says all, so that an edit replaces only the rules that it concerns.
  void allow(const std::string& from, const std::string& to, const std::string& protocol, int first = 0, int last = 0) {
    last = std::max(first, last);
    const std::string ports = first == 0      ? ""
                              : first == last ? fmt::format("-{}", first)
                                              : fmt::format("-{}-{}", first, last);
    all[fmt::format("{}-{}{}-from-{}", to, protocol, ports, from)] = {
        {"to", to}, {"from", from}, {"protocol", protocol}, {"first", first}, {"last", last}};
  }

  Json all = Json::object();
};

// A firewall cannot tell a packet for a pod from one for its node, so only etcd stays closed.
void allow_pods(Rules& rules, const Spec& spec, const std::string& from) {
  rules.allow(from, "worker", "tcp", 1, kLastPort);
  int first = 1;
  for (const int closed : std::set{spec.etcd.client_port, spec.etcd.peer_port, kLastPort + 1}) {
    if (first < closed) rules.allow(from, "controller", "tcp", first, closed - 1);
    first = closed + 1;
  }
  rules.allow(from, "node", "udp", 1, kLastPort);
  rules.allow(from, "node", "icmp");
}

void allow_pod_network(Rules& rules, const Spec& spec) {
  const NetworkSpec& network = spec.network;
  if (network.uses_vxlan()) rules.allow("node", "node", "udp", network.vxlan_port);
  if (network.plugin == NetworkPlugin::calico) {
    rules.allow("node", "node", "tcp", 5473);
    if (!network.uses_vxlan()) rules.allow("node", "node", "tcp", 179);
    if (network.encapsulation > Encapsulation::vxlan) rules.allow("node", "node", "ipip");
  }
  // Its health checks, and Hubble.
  for (const int port : network.plugin == NetworkPlugin::cilium ? std::vector{4240, 4244} : std::vector<int>{})
    rules.allow("node", "node", "tcp", port);
  if (sends_unencapsulated(network)) allow_pods(rules, spec, network.pod_cidrs.front().str());
  if (sends_unencapsulated(network) || network.plugin == NetworkPlugin::amazon_vpc) allow_pods(rules, spec, "node");
}

std::pair<int, int> node_ports(const Spec& spec) {
  const auto flag = spec.api_server.extra_args.find("service-node-port-range");
  const Strings ends = flag == spec.api_server.extra_args.end() ? Strings{} : split(join(flag->second, ""), '-');
  if (ends.size() != 2) return {30000, 32767};
  return {parse_integer(ends[0]).value_or(30000), parse_integer(ends[1]).value_or(32767)};
}

}  // namespace

bool sends_unencapsulated(const NetworkSpec& network) {
  return network.plugin != NetworkPlugin::amazon_vpc &&
         (network.encapsulation == Encapsulation::none || network.encapsulation == Encapsulation::ipip_cross_subnet);
}

Json firewall_rules(const Spec& spec) {
  const CloudSpec& cloud = spec.provider.cloud;
  Rules rules;
  const bool has_bastion = cloud.topology == Topology::bastion;
  for (const Cidr& range : cloud.access.ssh) rules.allow(range.str(), has_bastion ? kBastion : "node", "tcp", 22);
  if (has_bastion) rules.allow(kBastion, "node", "tcp", 22);

  for (const int port : {spec.api.port, kAgentPort}) rules.allow("node", "controller", "tcp", port);
  for (const int port : {spec.etcd.client_port, spec.etcd.peer_port})
    rules.allow("controller", "controller", "tcp", port);
  rules.allow("controller", "worker", "tcp", kAgentPort);
  // metrics-server may run anywhere.
  rules.allow("node", "node", "tcp", spec.kubelet.port);
  rules.allow("node", "node", "icmp");
  allow_pod_network(rules, spec);
  // Which tunnel a network of one's own uses is not known, beyond what `encapsulation` says.
  if (spec.network.plugin == NetworkPlugin::none) allow_pods(rules, spec, "node");
  if (spec.expose_metrics) {
    for (const int port : {kEtcdMetricsPort, spec.controller_manager.port, spec.scheduler.port})
      rules.allow("node", "controller", "tcp", port);
    for (const int port : {kKubeProxyMetricsPort, kNodeExporterPort, kAgentPort})
      rules.allow("node", "node", "tcp", port);
  }

  Strings clients = as_strings(cloud.access.node_ports);
  // These clouds' controllers open no ports for the load balancers that they make.
  if (is_one_of("controller", cloud.addons) && (cloud.kind == Cloud::openstack || cloud.is_unverified()))
    clients.emplace_back("network");
  const auto [first, last] = node_ports(spec);
  for (const std::string& from : clients) {
    for (const char* protocol : {"tcp", "udp"}) rules.allow(from, "node", protocol, first, last);
  }
  return rules.all;
}

}  // namespace slipway::render
