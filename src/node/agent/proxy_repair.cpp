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

// By kube-proxy's own metric. Before its first sync, which needs the API, no rules are to be expected.
bool has_synced(const std::stop_token& stop) {
  http::Server server = http::server_at({IpAddress::loopback(), kKubeProxyMetricsPort}, {});
  server.tls.reset();
  bool has_metric = false;
  try {
    for (const std::string& line : split(http::Client(server).send({"GET", "/metrics"}, {2s, stop}).body, '\n')) {
      if (!line.starts_with("kubeproxy_sync_proxy_rules_last_timestamp_seconds")) continue;
      if (std::strtod(words(line).back().c_str(), nullptr) > 0) has_metric = true;
    }
  } catch (const Error&) {
    // It is not listening yet.
  }
  return has_metric;
}

class ServiceRules {
 public:
  ServiceRules(const NodeConfig& config, std::stop_token stop)
      : config_(config), chains_(chains_of(config)), stop_(std::move(stop)) {}

  Strings damage() {
    if (!proxy_ || proxy_->ended_within(0s)) {
      proxy_ = supervisor::recorded_process(layout::kProcesses, component::kKubeProxy);
      found_at_ = SteadyClock::now();
      had_rules_ = is_restarting_ = false;
    }
    if (!proxy_ || is_restarting_) return {};
    if (are_there()) {
      had_rules_ = true;
      patience_ = kFirstPatience;
      return {};
    }
    // The metric does not tell one IP family's first sync from the other's, which may take minutes. So a kube-proxy
    // that was never seen with its rules is given twice as long as the last.
    if (!had_rules_ && (since(found_at_) < patience_ || !has_synced(stop_) || are_there())) return {};
    return {"kube-proxy's rules are gone"};
  }

  void restart() {
    if (!had_rules_) patience_ = std::min<Duration>(2 * patience_, 30min);
    request_restart(component::kKubeProxy);
    is_restarting_ = true;
  }

 private:
  static constexpr Duration kFirstPatience = 2s;

  bool are_there() const {
    return std::ranges::all_of(config_.node.addresses, [&](const IpAddress& address) {
      return std::ranges::all_of(chains_.names, [&](const std::string& chain) {
        return os::count_nft_rules(address.family(), chains_.table, chain) > 0;
      });
    });
  }

  const NodeConfig& config_;
  const ProxyChains chains_;
  const std::stop_token stop_;
  std::optional<os::Process> proxy_;
  SteadyClock::time_point found_at_;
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
