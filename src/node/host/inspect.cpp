#include "node/host/inspect.h"

#include <linux/capability.h>
#include <linux/magic.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "adapters/os/cgroup.h"
#include "adapters/os/dns.h"
#include "adapters/os/process.h"
#include "adapters/os/socket.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/model/layout.h"
#include "node/host/packages.h"

namespace slipway::host {
namespace {

constexpr uint64_t kLeastFreeDisk = uint64_t{2} << 30;

std::string text_of(const os::Path& file) { return std::string(trim(os::read_file_if_present(file).value_or(""))); }

void read_traits(Report& report) {
  Traits& traits = report.machine.traits;
  traits.systemd = os::exists("/run/systemd/system");
  traits.shared_host = os::exists("/run/systemd/container");
  traits.confined = ::prctl(PR_CAPBSET_READ, CAP_SYS_RESOURCE) != 1;
  traits.size = own_size();
  traits.guards_metadata = true;
  traits.selinux = os::exists("/sys/fs/selinux/enforce");
  report.machine.machine_id = text_of("/etc/machine-id");
  report.resolvers = os::name_servers(text_of("/etc/resolv.conf"));
  traits.resolved =
      os::exists(layout::kResolvedUpstreams) && std::ranges::any_of(report.resolvers, &IpAddress::is_loopback);
  if (traits.resolved) report.resolvers = os::name_servers(text_of(layout::kResolvedUpstreams));
  std::erase_if(report.resolvers, [](const IpAddress& resolver) { return resolver.is_loopback(); });
  if (!traits.systemd) report.problems.emplace_back("it does not run systemd");
}

void check_kernel(const Needs& needs, Report& report) {
  utsname system{};
  ::uname(&system);
  const Version oldest = needs.nftables ? Version{5, 13, 0} : Version{5, 4, 0};
  if (Version::find(system.release).value_or(oldest) < oldest) {
    report.problems.push_back(fmt::format("Linux {} is older than {}{}", system.release, oldest.series(),
                                          needs.nftables ? ", which network.serviceProxy nftables needs" : ""));
  }
  std::map<std::string, bool> modules = {{"overlay", contains(text_of("/proc/filesystems"), "overlay")},
                                         {"br_netfilter", os::exists("/proc/sys/net/bridge")}};
  // A container cannot tell what its host's kernel has built in, or would load.
  if (!report.machine.traits.shared_host) {
    modules.insert({{"veth", false}, {"nf_tables", false}});
    if (needs.vxlan_port) modules["vxlan"] = false;
  }
  for (const auto& [name, seen] : modules) {
    const bool has =
        seen || os::exists("/sys/module/" + name) ||
        (os::find_program("modprobe") && os::run({{"modprobe", "--dry-run", "--quiet", name}}, 30s).code == 0);
    if (!has) report.problems.push_back(fmt::format("its kernel lacks the {} module", name));
  }
}

void check_cgroups(const Needs& needs, Report& report) {
  Strings controllers = words(text_of("/sys/fs/cgroup/cgroup.controllers"));
  for (const os::CgroupHierarchy& hierarchy : os::cgroup_hierarchies()) {
    for (const std::string& name : split(hierarchy.controllers, ',')) controllers.push_back(name);
  }
  for (const std::string& name : words("cpu cpuset memory pids")) {
    if (!is_one_of(name, controllers))
      report.problems.push_back(fmt::format("it lacks the {} cgroup controller", name));
  }
  if (report.machine.traits.shared_host) return;
  if (!os::cgroups_are_unified() && !needs.takes_cgroup_v1)
    report.problems.emplace_back(
        "it has cgroup v1, which this kubelet refuses; boot it with v2, or set kubelet.config.failCgroupV1 to false");
  if (split(text_of("/proc/swaps"), '\n').size() > 1 && !needs.takes_swap)
    report.problems.emplace_back(
        "swap is on; turn it off, in /etc/fstab too, or set kubelet.config.failSwapOn to false");
}

void check_disk(Report& report) {
  const std::string folder = os::exists(layout::kData) ? layout::kData : "/var/lib";
  struct statfs disk {};
  checked(::statfs(folder.c_str(), &disk), "look at", folder);
  if (disk.f_type == OVERLAYFS_SUPER_MAGIC)
    report.problems.push_back(folder + " is on overlayfs, where containerd cannot keep images");
  if (const uint64_t room = disk.f_bavail * disk.f_bsize; room < kLeastFreeDisk)
    report.problems.push_back(
        fmt::format("{} has {} MiB free, and a node needs {}", folder, room >> 20, kLeastFreeDisk >> 20));
}

std::string systemd_says(const std::string& question, const std::string& unit) {
  return os::find_program("systemctl") ? std::string(trim(os::run({{"systemctl", question, unit}}, 30s).out)) : "";
}

// Open ports are tried, but what a firewall does to forwarded packets and to VRRP shows only once the node runs.
void check_firewall(Report& report) {
  std::string firewall;
  if (os::find_program("iptables") &&
      contains(os::run({{"iptables", "--wait", "--list-rules", "FORWARD"}}, 30s).out, "-P FORWARD DROP"))
    firewall = "iptables drops forwarded packets";
  if (systemd_says("is-active", "firewalld") == "active") firewall = "firewalld runs";
  if (!firewall.empty())
    report.warnings.push_back(firewall + " on it; it must pass the pod range, and VRRP for a virtual IP");
}

void check_others(Report& report) {
  const Strings signs = {"/etc/kubernetes/kubelet.conf",
                         layout::kKubeletRoot + "/config.yaml",
                         layout::kKubeletRoot + "/pods",
                         "/var/lib/rancher/k3s/agent",
                         "/var/lib/rancher/rke2/agent",
                         "/var/lib/k0s/kubelet.conf",
                         layout::kEnrolment,
                         layout::kEtcdData + "/member"};
  if (const auto sign = std::ranges::find_if(signs, [](const std::string& path) { return os::exists(path); });
      sign != signs.end())
    report.problems.push_back(fmt::format("it has {} from another cluster; take it out of that first", *sign));
  if (containerd_answers())
    report.problems.emplace_back("a containerd runs on it, perhaps Docker's; stop and disable that");
  for (const std::string& unit : words("containerd docker kubelet")) {
    if (systemd_says("is-enabled", unit) == "enabled")
      report.problems.push_back(
          fmt::format("its {0} service would start at the next boot; run `systemctl disable --now {0}`", unit));
  }
  for (const std::string& name : os::list_directory(layout::kCniConfig)) {
    const std::string path = layout::kCniConfig + "/" + name;
    if (path < layout::kCniFile && is_one_of(os::Path(name).extension().native(), {".conf", ".conflist", ".json"}))
      report.problems.push_back(path + " would be used in place of the cluster's pod network; move it away");
  }
}

void echo(const os::Fd& socket, const std::stop_token& stop) {
  while (os::wait_readable({socket.get()}, {1h, stop})) {
    char byte = 0;
    sockaddr_storage sender{};
    socklen_t size = sizeof sender;
    auto* address = reinterpret_cast<sockaddr*>(&sender);
    if (::recvfrom(socket.get(), &byte, 1, 0, address, &size) == 1) ::sendto(socket.get(), &byte, 1, 0, address, size);
  }
}

void try_udp(const Endpoint& peer) {
  const os::Fd socket = os::connect_udp(peer);
  for (int attempt = 0; attempt < 5; ++attempt) {
    os::send_all(socket, "?", 1s);
    if (os::wait_readable({socket.get()}, 1s)) return void(os::receive(socket, 1s));
  }
  throw Error(ErrorKind::unavailable, "no answer");
}

}  // namespace

bool containerd_answers() {
  try {
    return static_cast<bool>(os::connect_unix(layout::kContainerdSocket, SOCK_STREAM));
  } catch (const Error&) {
    return false;
  }
}

Inspection::Inspection(const Needs& needs) {
  report_.machine.name = needs.name;
  read_traits(report_);
  choose_addresses(needs, report_);
  check_kernel(needs, report_);
  check_cgroups(needs, report_);
  check_disk(report_);
  check_others(report_);
  check_firewall(report_);
  check_programs(needs.programs, report_);
  hold_ports(needs);
}

void Inspection::hold_ports(const Needs& needs) {
  const IpAddress any = IpAddress::any(os::exists("/proc/net/if_inet6") ? Family::ipv6 : Family::ipv4);
  Strings taken;
  for (const int port : needs.tcp_ports) {
    try {
      listeners_.push_back(os::listen_tcp({any, port}));
    } catch (const Error&) {
      taken.push_back(fmt::format("TCP port {}", port));
    }
  }
  if (needs.vxlan_port && !report_.machine.addresses.empty()) {
    try {
      // On the node's own address, so that answers come from it.
      echo_ = std::jthread([socket = os::bind_udp({report_.machine.addresses.front(), *needs.vxlan_port})](
                               const std::stop_token& stop) { echo(socket, stop); });
    } catch (const Error&) {
      taken.push_back(fmt::format("UDP port {}", *needs.vxlan_port));
    }
  }
  if (!taken.empty()) report_.problems.push_back("another program listens on " + join(taken, ", "));
}

StringMap unreachable_among(const Strings& targets) {
  Strings reasons(targets.size());
  parallel_for(
      targets.size(),
      [&](size_t i) {
        const auto peer = Endpoint::parse(split(targets[i], '/').back());
        if (!peer) throw Error(ErrorKind::invalid, "\"{}\" is not an address and a port", targets[i]);
        try {
          targets[i].starts_with("udp/") ? try_udp(*peer) : void(os::connect_tcp(*peer, 5s));
        } catch (const Error& error) {
          reasons[i] = lower(trim(split(error.what(), ':').back()));
        }
      },
      128);
  StringMap failures;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (!reasons[i].empty()) failures[targets[i]] = reasons[i];
  }
  return failures;
}

MachineSize own_size() {
  return {static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN)),
          static_cast<int>((::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)) >> 20)};
}

}  // namespace slipway::host
