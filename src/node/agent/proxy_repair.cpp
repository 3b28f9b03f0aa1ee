#include "node/agent/proxy_repair.h"

#include <cstdlib>

#include "adapters/http/client.h"
#include "adapters/os/nftables.h"
#include "adapters/supervisor/supervisor.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"
#include "core/model/layout.h"
#include "node/agent/repair.h"

namespace slipway::agent {
namespace {

// Chains that have rules however few Services there are.
struct ProxyChains {
  std::string table;
  Strings names;
};

// None in a mode whose rules are not in nftables. With the legacy iptables, kube-proxy watches for a flush by itself.
ProxyChains chains_of(const NodeConfig& config) {
  const auto file = std::ranges::find(config.files, layout::config_file("kube-proxy.yaml"), &NodeFile::path);
  const std::string mode = file == config.files.end() ? "" : dig_text(parse_yaml(file->content).at(0), "/mode");
  if (mode == "nftables") return {"kube-proxy", {"services", "nat-prerouting", "nat-output", "nat-postrouting"}};
  if (mode == "iptables" && os::iptables_uses_nftables()) return {"nat", {"KUBE-POSTROUTING", "PREROUTING", "OUTPUT"}};
  return {};
}

// By kube-proxy's own metric. Before its first sync, which needs the API, no rules are to be expected. Older releases
// have one figure for both IP families, so there the other family is given `patience` to finish.
bool has_synced(Family family, Duration patience, const std::stop_token& stop) {
  const std::string metric = "kubeproxy_sync_proxy_rules_last_timestamp_seconds";
  const std::string of_family = metric + (family == Family::ipv4 ? R"({ip_family="IPv4"})" : R"({ip_family="IPv6"})");
  http::Server server = http::server_at({IpAddress::loopback(), kKubeProxyMetricsPort}, {});
  server.tls.reset();
  try {
    for (const std::string& line : split(http::Client(server).send({"GET", "/metrics"}, {2s, stop}).body, '\n')) {
      if (!line.starts_with(metric)) continue;
      const Strings sample = words(line);
      const auto time = static_cast<int64_t>(std::strtod(sample.back().c_str(), nullptr));
      if (time > 0 && (sample[0] == of_family || (sample[0] == metric && 1s * (unix_time() - time) >= patience)))
        return true;
    }
  } catch (const Error&) {
    // It is not listening yet.
  }
  return false;
}

class ServiceRules {
 public:
  ServiceRules(const NodeConfig& config, std::stop_token stop)
      : config_(config), chains_(chains_of(config)), stop_(std::move(stop)) {}

  Strings damage() {
    if (!proxy_ || proxy_->ended_within(0s)) {
      proxy_ = supervisor::recorded_process(layout::kProcesses, component::kKubeProxy);
      had_rules_ = is_restarting_ = false;
    }
    if (!proxy_ || is_restarting_) return {};
    bool is_whole = true;
    for (const IpAddress& address : config_.node.addresses) {
      const Family family = address.family();
      if (are_there(family)) continue;
      if (had_rules_ || (has_synced(family, patience_, stop_) && !are_there(family)))
        return {"kube-proxy's rules are gone"};
      is_whole = false;
    }
    had_rules_ = is_whole;
    if (is_whole) patience_ = kFirstPatience;
    return {};
  }

  void restart() {
    // A first sync may take minutes, and must not be cut short again and again.
    if (!had_rules_) patience_ = std::min<Duration>(2 * patience_, 30min);
    request_restart(component::kKubeProxy);
    is_restarting_ = true;
  }

 private:
  static constexpr Duration kFirstPatience = 10s;

  bool are_there(Family family) const {
    return std::ranges::all_of(
        chains_.names, [&](const std::string& chain) { return os::count_nft_rules(family, chains_.table, chain) > 0; });
  }

  const NodeConfig& config_;
  const ProxyChains chains_;
  const std::stop_token stop_;
  std::optional<os::Process> proxy_;
  Duration patience_ = kFirstPatience;
  bool had_rules_ = false;
  bool is_restarting_ = false;
};

}  // namespace

void keep_service_rules(BackgroundTask& task, const NodeConfig& config, const std::function<void()>& wake) {
  ServiceRules rules(config, task.stop());
  keep_repaired(
      task, [&] { return rules.damage(); },
      [&] {
        rules.restart();
        wake();
      });
}

}  // namespace slipway::agent
