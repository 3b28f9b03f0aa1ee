#include "providers/local/switch.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include <csignal>

#include "adapters/haproxy/balancer.h"
#include "adapters/os/netlink.h"
#include "adapters/os/socket.h"
#include "adapters/supervisor/supervisor.h"
#include "base/error.h"
#include "core/data/embedded.h"

namespace slipway::local {
namespace {

void set_if_present(const std::string& name, std::string_view value) {
  if (os::exists("/proc/sys/net/" + name)) os::write_setting("/proc/sys/net/" + name, value);
}

// Everything under /proc/sys/net that is set here belongs to the new namespace.
void build_bridge(const Network& network) {
  set_if_present("bridge/bridge-nf-call-iptables", "0");
  set_if_present("bridge/bridge-nf-call-ip6tables", "0");
  set_if_present("ipv6/conf/default/accept_dad", "0");
  // Forwarding makes a sealed switch answer "unreachable" at once, where otherwise clients would wait.
  set_if_present("ipv4/ip_forward", "1");
  set_if_present("ipv6/conf/all/forwarding", "1");
  os::Netlink netlink;
  netlink.set_up("lo");
  const os::Link bridge = netlink.add_bridge(kSwitchBridge, os::mac_for(Network::gateway(network.node_cidrs.front())));
  for (const Cidr& range : network.node_cidrs) netlink.add_address(bridge, {Network::gateway(range), range.prefix});
  for (const Cidr& range : network.cluster_cidrs) netlink.add_route({range});
}

supervisor::Job prepare_egress(const Network& network, const os::Fd& host_network) {
  set_if_present("ipv6/conf/default/accept_ra", "2");
  std::string dns_rules;
  for (const IpAddress& resolver : network.resolvers) {
    const bool v4 = resolver.family() == Family::ipv4;
    dns_rules += fmt::format("    {0} daddr {1} meta l4proto {{ tcp, udp }} th dport 53 dnat {0} to {2}\n",
                             v4 ? "ip" : "ip6", resolver.str(), v4 ? "198.19.255.3" : "fd00::3");
  }
  os::run_checked({{"nft", "-f", "-"}}, 1min, expand(embedded("manifests/node/switch.nft"), {{"dns", dns_rules}}));
  Strings argv =
      words("slirp4netns --configure --mtu=1500 --cidr=198.19.255.0/24 --disable-host-loopback --netns-type=path");
  if (of_family(network.node_cidrs, Family::ipv6)) argv.emplace_back("--enable-ipv6");
  argv.insert(argv.end(), {"/proc/1/ns/net", "uplink"});
  return {.name = "slirp4netns", .command = {.argv = argv, .network_namespace = host_network.get()}};
}

void run_switch(const ClusterFolder& cluster, const std::function<void()>& up) {
  const Network network = cluster.network().value();
  const os::Fd signals = os::take_signals({SIGHUP, SIGTERM});
  const os::Fd api = os::listen_tcp({IpAddress::loopback(), network.api_port});
  checked(::mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr), "mount /proc");
  const os::Fd host_network = os::open_file("/proc/self/ns/net", O_RDONLY);
  checked(::unshare(CLONE_NEWNET), "make a network namespace");
  build_bridge(network);

  // Through the working folder, because a socket's path is short and HAProxy's syntax has its own quoting.
  const os::Path here = "/proc/self/cwd";
  haproxy::Balancer balancer(
      {.frontends = {{"api", {"fd@3"}, {"/readyz"}}}},
      {here / "haproxy.cfg", here / "haproxy.sock", here / "events.sock", here / "backends.json"});
  balancer.set_backends("api", network.api_backends);
  std::vector<supervisor::Job> jobs = {
      {.name = "haproxy", .command = {.argv = balancer.argv(), .fds = {-1, -1, -1, api.get()}}}};
  if (network.egress) jobs.push_back(prepare_egress(network, host_network));

  os::remove_tree(cluster.switch_folder() / "processes");
  supervisor::Supervisor supervisor({here / "processes", here});
  supervisor.reconcile(jobs);
  if (network.egress && !poll_until(20s, [] { return os::Netlink().find_link("uplink").has_value(); })) {
    supervisor.reconcile(jobs);
    throw Error(ErrorKind::failed, "slirp4netns cannot start: {}", supervisor.status(jobs).back().detail);
  }
  BackgroundTasks tasks;
  tasks.start("balancer", [&](BackgroundTask& task) { balancer.run(task); });
  up();
  for (int signal = 0; signal != SIGTERM; signal = os::read_signal(signals)) {
    if (signal == SIGHUP) balancer.set_backends("api", cluster.network().value().api_backends);
    supervisor.reconcile(jobs);
    supervisor.wait({signals.get()}, {});
  }
}

}  // namespace

Box switch_box(const ClusterFolder& cluster) { return {cluster.switch_folder(), "slipway-" + cluster.id()}; }

void launch_switch(const ClusterFolder& cluster) {
  switch_box(cluster).enter([&](const auto& up) { run_switch(cluster, up); });
}

}  // namespace slipway::local
