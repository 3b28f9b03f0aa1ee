// remove_network() and remove_service_rules() of node/host/reset.h.
#include <algorithm>
#include <set>

#include "adapters/os/netlink.h"
#include "adapters/os/process.h"
#include "core/model/layout.h"
#include "core/policy/nft_script.h"
#include "node/host/metadata_guard.h"
#include "node/host/reset.h"

namespace slipway::host {
namespace {

enum class Owners { kube_proxy, all };

// From what iptables-save prints, the commands that remove kube-proxy's chains; and for `all`, the kubelet's and the
// host ports of this network's pods. No other rule is written again.
std::string iptables_cleanup(const std::string& saved, Owners owners) {
  const auto goes = [&](const std::string& chain) {
    static const Strings proxys = words(
        "KUBE-SERVICES KUBE-EXTERNAL-SERVICES KUBE-NODEPORTS KUBE-FORWARD KUBE-POSTROUTING KUBE-MARK-MASQ KUBE-PROXY- "
        "KUBE-SVC- KUBE-SVL- KUBE-SEP- KUBE-EXT- KUBE-FW-");
    return owners == Owners::all
               ? chain.starts_with("KUBE-")
               : std::ranges::any_of(proxys, [&](const std::string& start) { return chain.starts_with(start); });
  };
  std::string commands;
  std::string deletions;
  std::set<std::string> chains;
  for (const std::string& line : split(saved, '\n')) {
    const Strings tokens = words(line);
    if (line.starts_with('*')) commands += line + "\n";
    if (line.starts_with(':') && goes(tokens[0].substr(1))) chains.insert(tokens[0].substr(1));
    if (line.starts_with("-A ") && !goes(tokens[1])) {
      const bool is_host_port =
          owners == Owners::all && contains(line, R"(name: \"slipway\")") && tokens.back().starts_with("CNI-");
      if (is_host_port) chains.insert(tokens.back());
      if (is_host_port || (contains(line, " -j KUBE-") && goes(tokens.back())))
        deletions += "-D" + line.substr(2) + "\n";
    }
    if (line != "COMMIT") continue;
    for (const std::string& chain : chains) deletions += "-F " + chain + "\n";
    for (const std::string& chain : std::exchange(chains, {})) deletions += "-X " + chain + "\n";
    commands += std::exchange(deletions, "") + "COMMIT\n";
  }
  return commands;
}

void remove_rules(Owners owners) {
  for (const std::string family : {"ip", "ip6"}) {
    for (const std::string& table : words(owners == Owners::all ? "slipway kube-proxy" : "kube-proxy")) {
      if (os::find_program("nft")) os::run({{"nft", "delete", "table", family, table}}, 1min);
    }
    if (!os::find_program(family + "tables-save")) continue;
    const std::string commands = iptables_cleanup(os::run({{family + "tables-save"}}, 1min).out, owners);
    if (contains(commands, "\n-"))
      os::run_checked({{family + "tables-restore", "--noflush", "--wait"}}, 2min, commands);
  }
}

}  // namespace

void remove_network() {
  os::Netlink netlink;
  for (const os::Route& route : netlink.own_routes()) netlink.remove_route(route);
  for (const std::string& name : {layout::kBridge, layout::kTunnel}) {
    if (const auto link = netlink.find_link(name)) netlink.remove_link(*link);
  }
  remove_rules(Owners::all);
  if (os::find_program("nft")) os::run({{"nft", "-f", "-"}}, 1min, policy::nft_removal());
  set_metadata_guard(false);
}

void remove_service_rules() { remove_rules(Owners::kube_proxy); }

}  // namespace slipway::host
