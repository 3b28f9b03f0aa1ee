#include "node/agent/pod_repair.h"

#include "adapters/os/netlink.h"
#include "adapters/os/nftables.h"
#include "adapters/os/process.h"
#include "base/error.h"
#include "base/json.h"
#include "core/model/layout.h"
#include "node/agent/attachments.h"
#include "node/agent/repair.h"

namespace slipway::agent {
namespace {

// Looking at a pod's port costs a request to the kernel, so that is done only this often, or when the bridge has
// changed.
constexpr Duration kPortCheckInterval = 30s;

void run_portmap(const std::string& verb, const Attachment& pod, const std::stop_token& stop) {
  const Json input = {{"cniVersion", dig(pod.cached, "/result/cniVersion")},
                      {"name", dig(pod.cached, "/networkName")},
                      {"type", "portmap"},
                      {"runtimeConfig", {{"portMappings", pod.port_mappings()}}},
                      {"prevResult", dig(pod.cached, "/result")}};
  const StringMap environment = {{"CNI_COMMAND", verb},
                                 {"CNI_CONTAINERID", dig_text(pod.cached, "/containerId")},
                                 {"CNI_NETNS", pod.netns},
                                 {"CNI_IFNAME", dig_text(pod.cached, "/ifName")},
                                 {"CNI_PATH", layout::kCniBin}};
  const os::Output output = os::run({{layout::kCniBin + "/portmap"}, environment}, {30s, stop}, compact(input));
  if (output.code != 0) throw Error(ErrorKind::failed, "portmap failed: {}", join(words(output.out + output.err), " "));
}

class Attachments {
 public:
  Attachments(const NodeConfig& config, std::stop_token stop) : config_(config), stop_(std::move(stop)) {}

  Strings damage() {
    // A pod that is just starting or ending looks the same for a moment.
    if (look().empty() || !sleep_for(500ms, stop_)) return {};
    return look();
  }

  void repair() {
    if (!is_bridge_whole()) repair_bridge();
    if (are_host_ports_whole()) return;
    for (const auto& [file, pod] : pods_) {
      if (pod.port_mappings().empty() || !is_live(pod)) continue;
      run_portmap("ADD", pod, stop_);
      // It ended meanwhile, and its rule would stand before that of the next pod to take the port.
      if (!is_live(pod)) run_portmap("DEL", pod, stop_);
    }
  }

 private:
  Strings look() {
    cache_.refresh();
    Strings damage;
    if (!is_bridge_whole()) damage.push_back("pods are cut off from the bridge " + layout::kBridge);
    if (!are_host_ports_whole()) damage.emplace_back("the rules for host ports are gone");
    return damage;
  }

  // The cache outlasts a reboot.
  bool is_live(const Attachment& pod) { return !pod.veth.empty() && netlink_.find_link(pod.veth); }

  bool is_bridge_whole() {
    const auto any = std::ranges::find_if(pods_, [&](const auto& pod) { return is_live(pod.second); });
    if (any == pods_.end()) return true;
    const auto bridge = netlink_.find_link(layout::kBridge);
    if (!bridge || !bridge->up) return false;
    const auto has_gateways = [&](const auto& pod) {
      return is_live(pod.second) && std::ranges::all_of(pod.second.gateways, [&](const Cidr& gateway) {
               return netlink_.link_with(gateway.address).has_value();
             });
    };
    // Any one pod's will do: a node that was given a new range has pods of both for a while.
    if (std::ranges::none_of(pods_, has_gateways)) return false;
    if (bridge->index == checked_bridge_ && since(ports_checked_) < kPortCheckInterval) return true;
    for (const auto& [file, pod] : pods_) {
      const auto veth = pod.veth.empty() ? std::nullopt : netlink_.find_link(pod.veth);
      if (veth && (veth->master != bridge->index || !veth->up)) return false;
    }
    checked_bridge_ = bridge->index;
    ports_checked_ = SteadyClock::now();
    return true;
  }

  void repair_bridge() {
    checked_bridge_ = 0;
    for (const auto& [file, pod] : pods_) {
      const auto veth = pod.veth.empty() ? std::nullopt : netlink_.find_link(pod.veth);
      if (!veth) continue;
      // With the MAC address that the pods have cached for their gateway.
      const os::Link bridge = netlink_.find_link(layout::kBridge)
                                  ? netlink_.set_up(layout::kBridge)
                                  : netlink_.add_bridge(layout::kBridge, pod.bridge_mac);
      for (const Cidr& gateway : pod.gateways) netlink_.add_address(bridge, gateway);
      if (veth->master != bridge.index || !veth->up) netlink_.attach(*veth, bridge);
    }
  }

  // portmap gives each pod at least one rule in this chain. Where there is no iptables, it has a table of its own.
  bool are_host_ports_whole() {
    return std::ranges::all_of(config_.network.cidrs, [&](const Cidr& range) {
      const Family family = range.family();
      const auto wanted = std::ranges::count_if(
          pods_, [&](const auto& pod) { return pod.second.has_host_port(family) && is_live(pod.second); });
      if (wanted == 0 || (os::find_program("iptables") && !os::iptables_uses_nftables())) return true;
      return os::count_nft_rules(family, "nat", "CNI-HOSTPORT-DNAT") >= wanted ||
             os::count_nft_rules(family, "cni_hostport", "hostports") +
                     os::count_nft_rules(family, "cni_hostport", "hostip_hostports") >=
                 wanted;
    });
  }

  const NodeConfig& config_;
  const std::stop_token stop_;
  os::Netlink netlink_;
  AttachmentFolder cache_{kCniCache};
  const std::map<std::string, Attachment>& pods_ = cache_.all();
  int checked_bridge_ = 0;
  SteadyClock::time_point ports_checked_;
};

}  // namespace

void keep_pod_attachments(BackgroundTask& task, const NodeConfig& config) {
  Attachments attachments(config, task.stop());
  keep_repaired(
      task, [&] { return attachments.damage(); }, [&] { attachments.repair(); });
}

}  // namespace slipway::agent
