#include "node/host/messages.h"

#include "core/codec/node_fields.h"

namespace slipway {

namespace host {

SLIPWAY_FIELDS(Needs, name, pod_cidrs, service_cidrs, addresses, networks, hints, tcp_ports, vxlan_port, mtu,
               virtual_ip_link, programs, nftables, takes_swap, takes_cgroup_v1)
SLIPWAY_FIELDS(Report, machine, mtu, resolvers, package_manager, packages, problems, warnings)
SLIPWAY_FIELDS(Record, cluster_id, cluster_name, machine, installed)
SLIPWAY_FIELDS(Installation, record, programs, proxy, no_proxy, download_timeout)

namespace {

// The value of a kubelet's setting for the group, if the spec gives one.
Json kubelet_setting(const Spec& spec, const NodeGroup& group, const std::string& path) {
  Json own = dig(parse_json(group.kubelet.config.json), path);
  return own.is_null() ? dig(parse_json(spec.kubelet.config.json), path) : own;
}

}  // namespace

Strings programs_for(const Spec& spec, Role role, bool carried) {
  Strings programs = {"haproxy", "nft"};
  if (role == Role::controller && !spec.api.virtual_ip.addresses.empty()) programs.emplace_back("keepalived");
  if (carried) programs.clear();
  // Without it, all that fails is a pod's hostPort.
  if (!carried || spec.network.service_proxy == ServiceProxy::iptables) programs.emplace_back("iptables");
  return programs;
}

Needs needs_of(const Spec& spec, const NodeGroup& group, const std::string& name, bool carried) {
  Needs needs{
      .name = name,
      .pod_cidrs = spec.network.pod_cidrs,
      .service_cidrs = spec.network.service_cidrs,
      .networks = spec.provider.ssh.node_cidrs,
      .tcp_ports = {kAgentPort, spec.discovery.api_port, spec.kubelet.port, spec.kube_proxy.port, 10248,
                    kKubeProxyMetricsPort},
      .mtu = spec.network.mtu,
      .programs = programs_for(spec, group.role, carried),
      .nftables = spec.network.service_proxy == ServiceProxy::nftables,
      .takes_swap = kubelet_setting(spec, group, "/failSwapOn") == false,
      .takes_cgroup_v1 = spec.kubernetes.version.minor < 35 || kubelet_setting(spec, group, "/failCgroupV1") == false};
  if (spec.network.uses_vxlan()) needs.vxlan_port = spec.network.vxlan_port;
  for (const DiscoveredService& service : spec.discovery.services) needs.tcp_ports.push_back(service.local_port);
  if (group.role != Role::controller) return needs;
  if (spec.expose_metrics) needs.tcp_ports.push_back(kEtcdMetricsPort);
  needs.virtual_ip_link = spec.api.virtual_ip.interface;
  needs.tcp_ports.insert(needs.tcp_ports.end(),
                         {spec.api.port, spec.discovery.etcd_port, spec.etcd.client_port, spec.etcd.peer_port,
                          spec.controller_manager.port, spec.scheduler.port});
  return needs;
}

std::string summary_of(const Report& report) {
  return fmt::format("{} on {} (MTU {}), {}{}", join(as_strings(report.machine.addresses), " and "),
                     report.machine.traits.link, report.mtu,
                     report.resolvers.empty() ? "no resolver" : "resolver " + join(as_strings(report.resolvers), " "),
                     report.packages.empty()
                         ? ""
                         : fmt::format("; install {} with {}", join(report.packages, ", "), report.package_manager));
}

}  // namespace host

SLIPWAY_CODEC(host::Needs)
SLIPWAY_CODEC(host::Report)
SLIPWAY_CODEC(host::Installation)
SLIPWAY_STORED(host::Record)

}  // namespace slipway
