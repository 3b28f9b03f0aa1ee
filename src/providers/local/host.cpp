#include "providers/local/host.h"

#include <linux/capability.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include <set>

#include "adapters/os/dns.h"
#include "adapters/os/process.h"
#include "adapters/os/socket.h"
#include "adapters/os/user.h"
#include "base/error.h"

namespace slipway::local {
namespace {

constexpr int kFirstApiPort = 16443;

bool has_ipv6() {
  return trim(os::read_file_if_present("/proc/sys/net/ipv6/conf/default/disable_ipv6").value_or("1")) == "0";
}

void check_programs(const Spec& spec, Strings& problems) {
  StringMap packages = {{"haproxy", "haproxy"}, {"nft", "nftables"}, {"iptables", "iptables"}, {"mount", "mount"}};
  if (spec.provider.local.egress) packages["slirp4netns"] = "slirp4netns";
  if (!spec.api.virtual_ip.addresses.empty() && !spec.assets.is_bundle()) packages["keepalived"] = "keepalived";
  for (const auto& [program, package] : packages) {
    const auto found = os::find_program(program);
    if (!found) problems.push_back(fmt::format("{} is not installed (package {})", program, package));
    if (!found || program != "haproxy") continue;
    const auto version = Version::find(os::run({{program, "-v"}}, 30s).out);
    if (version && *version < Version{2, 6, 0}) problems.push_back("HAProxy " + version->str() + " is older than 2.6");
  }
}

void check_kernel(const Spec& spec, Strings& problems) {
  utsname system{};
  ::uname(&system);
  const Version oldest{5, 13, 0};
  if (Version::find(system.release).value_or(oldest) < oldest)
    problems.push_back(fmt::format("Linux {} is older than {}", system.release, oldest.series()));
  const auto has_bridge_filter = [] { return os::exists("/proc/sys/net/bridge/bridge-nf-call-iptables"); };
  const auto has_overlay = [] { return contains(os::read_file("/proc/filesystems"), "overlay"); };
  if ((!has_bridge_filter() || !has_overlay()) && os::find_program("modprobe")) {
    os::run({{"modprobe", "--all", "br_netfilter", "overlay"}}, 1min);
  }
  if (!has_bridge_filter()) problems.emplace_back("the kernel lacks the br_netfilter module");
  if (!has_overlay()) problems.emplace_back("the kernel lacks the overlay module");
  if (of_family(spec.network.pod_cidrs, Family::ipv6) && !has_ipv6()) problems.emplace_back("IPv6 is turned off");
  if (spec.provider.local.egress && !os::exists("/dev/net/tun")) {
    problems.emplace_back("egress needs /dev/net/tun; a sealed cluster does not");
  }
}

}  // namespace

void check_host(const Spec& spec) {
  os::require_root("a local cluster");
  Strings problems;
  check_programs(spec, problems);
  check_kernel(spec, problems);
  os::make_directories(machines_root().parent_path());
  os::make_directories(machines_root(), 0700);
  struct statfs disk {};
  if (::statfs(machines_root().c_str(), &disk) == 0 && disk.f_type == OVERLAYFS_SUPER_MAGIC) {
    problems.push_back(machines_root().native() +
                       " is on overlayfs, where containerd cannot keep images; set SLIPWAY_MACHINES to another folder");
  }
  if (!problems.empty())
    throw Error(ErrorKind::failed, "{}", join(problems, "\n")).next("mend these and run the command again");
}

std::vector<Cidr> usable_node_cidrs(const Spec& spec) {
  std::vector<Cidr> ranges = spec.provider.local.node_cidrs;
  if (!has_ipv6()) std::erase_if(ranges, [](const Cidr& range) { return range.family() == Family::ipv6; });
  return ranges;
}

std::vector<IpAddress> gateway_resolvers(const std::vector<Cidr>& node_cidrs) {
  const auto servers = os::name_servers(os::read_file_if_present("/etc/resolv.conf").value_or(""));
  std::vector<IpAddress> resolvers;
  for (const Cidr& range : node_cidrs) {
    if (of_family(servers, range.family())) resolvers.push_back(Network::gateway(range));
  }
  return resolvers;
}

bool is_port_free(int port) {
  try {
    os::listen_tcp({IpAddress::loopback(), port});
    return true;
  } catch (const Error&) {
    return false;
  }
}

int choose_api_port(std::optional<int> wanted) {
  std::set<int> taken;
  for (const std::string& id : os::list_directory(machines_root())) {
    if (!is_dns_label(id)) continue;
    try {
      if (const auto network = ClusterFolder(machines_root() / id).network()) taken.insert(network->api_port);
    } catch (const Error&) {
      continue;  // another cluster's damage is no reason to refuse this one
    }
  }
  if (wanted) {
    if (!taken.contains(*wanted) && is_port_free(*wanted)) return *wanted;
    throw Error(ErrorKind::failed, "port {} of provider.local.apiPort is in use", *wanted)
        .next("free it, or choose another");
  }
  for (int port = kFirstApiPort; port < kFirstApiPort + 1000; ++port) {
    if (!taken.contains(port) && is_port_free(port)) return port;
  }
  throw Error(ErrorKind::failed, "no loopback port from {} up is free for the API", kFirstApiPort);
}

bool may_override_limits() { return ::prctl(PR_CAPBSET_READ, CAP_SYS_RESOURCE) == 1; }

int usable_cores() {
  cpu_set_t cores{};
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

StringMap sharing_environment(int machines, int cores) {
  if (machines <= cores) return {};
  return {{"GOMAXPROCS", std::to_string((cores + 1) / 2)}};
}

}  // namespace slipway::local
