// remove_network() of host/reset.h.
#include <set>

#include "host/reset.h"
#include "model/layout.h"
#include "os/netlink.h"
#include "os/process.h"

namespace slipway::host {
namespace {

// From what iptables-save prints, the commands that remove the kubelet's and kube-proxy's chains, and the host ports of
// this network's pods. No other rule is written again.
std::string iptables_cleanup(const std::string& saved) {
  std::string commands;
  std::string deletions;
  std::set<std::string> chains;
  for (const std::string& line : split(saved, '\n')) {
    const Strings tokens = words(line);
    if (line.starts_with('*')) commands += line + "\n";
    if (line.starts_with(":KUBE-")) chains.insert(tokens[0].substr(1));
    if (line.starts_with("-A ") && !tokens[1].starts_with("KUBE-")) {
      const bool is_host_port = contains(line, R"(name: \"slipway\")") && tokens.back().starts_with("CNI-");
      if (is_host_port) chains.insert(tokens.back());
      if (is_host_port || (contains(line, " -j KUBE-") && tokens.back().starts_with("KUBE-")))
        deletions += "-D" + line.substr(2) + "\n";
    }
    if (line != "COMMIT") continue;
    for (const std::string& chain : chains) deletions += "-F " + chain + "\n";
    for (const std::string& chain : std::exchange(chains, {})) deletions += "-X " + chain + "\n";
    commands += std::exchange(deletions, "") + "COMMIT\n";
  }
  return commands;
}

}  // namespace

void remove_network() {
  os::Netlink netlink;
  for (const os::Route& route : netlink.own_routes()) netlink.remove_route(route);
  for (const std::string& name : {layout::kBridge, layout::kTunnel}) {
    if (const auto link = netlink.find_link(name)) netlink.remove_link(*link);
  }
  for (const std::string family : {"ip", "ip6"}) {
    for (const char* table : {"slipway", "kube-proxy"}) {
      if (os::find_program("nft")) os::run({{"nft", "delete", "table", family, table}}, 1min);
    }
    if (!os::find_program(family + "tables-save")) continue;
    const std::string commands = iptables_cleanup(os::run({{family + "tables-save"}}, 1min).out);
    if (contains(commands, "\n-"))
      os::run_checked({{family + "tables-restore", "--noflush", "--wait"}}, 2min, commands);
  }
}

}  // namespace slipway::host
