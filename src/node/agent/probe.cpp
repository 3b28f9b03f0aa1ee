#include "node/agent/probe.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "adapters/http/client.h"
#include "adapters/os/files.h"
#include "adapters/os/socket.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/model/layout.h"
#include "node/agent/health.h"

namespace slipway::agent {
namespace {

constexpr Duration kProbeInterval = 30s;
constexpr Duration kProbeLimit = 3s;
constexpr Duration kProbeConnectLimit = 500ms;
constexpr Duration kProbeDnsLimit = 1500ms;
constexpr int kProbeTries = 3;

// Why `check` fails, or "". One try may be sent to a backend that has just gone, which says nothing of this node.
std::string probe_failure(const Deadline& deadline, const std::function<void()>& check) {
  for (int tries = 1;; ++tries) {
    try {
      check();
      return "";
    } catch (const Error& error) {
      if (tries == kProbeTries || deadline.passed()) return error.what();
    }
  }
}

// On a new connection, because conntrack keeps an old one working after a Service's rules have gone.
http::Response ask_apiserver(const Endpoint& endpoint, const std::string& path, const Deadline& deadline) {
  http::Server server = http::server_at(endpoint, {os::read_file(layout::authority(authority::kKubernetes))});
  server.connect = [endpoint](const Deadline& whole) {
    return os::connect_tcp(endpoint, {std::min(kProbeConnectLimit, whole.remaining()), whole.stop()});
  };
  return http::Client(server).send({"GET", path}, deadline);
}

std::string probe_api(const NodeConfig& config, const Deadline& deadline) {
  return probe_failure(deadline, [&] {
    const http::Response response = ask_apiserver({IpAddress::loopback(), config.api_proxy_port}, "/readyz", deadline);
    if (!response.ok()) throw Error(ErrorKind::unavailable, "/readyz answers {}", response.status);
  });
}

}  // namespace

void Probe::run(BackgroundTask& task) {
  // The wait comes first, so that the probe adds no load to a cluster that is starting.
  while (sleep_for(kProbeInterval, task.stop())) {
    fresh(task.stop());
    task.succeeded();
  }
}

void Probe::probe_services(ProbeResult& result, const std::stop_token& stop) {
  // A controller that is halfway in or out of the cluster has no Services.
  if (config_.find(component::kKubelet) == nullptr) return;
  const Deadline dns_deadline(kProbeDnsLimit, stop);
  result.dns = probe_failure(dns_deadline, [&] { api_service_ = resolve_api_service(config_, dns_deadline); });
  if (!api_service_) return;
  // Any reply shows that the Service carries traffic.
  const Deadline deadline(kProbeLimit, stop);
  result.service = probe_failure(deadline, [&] { ask_apiserver({*api_service_, 443}, "/livez/ping", deadline); });
}

ProbeResult Probe::fresh(const std::stop_token& stop) {
  const SteadyClock::time_point asked = SteadyClock::now();
  const std::unique_lock lock(probing_, 2 * (kProbeDnsLimit + kProbeLimit));
  if (!lock) throw Error(ErrorKind::unavailable, "an earlier round of the probe has not ended");
  if (const auto shared = latest(); shared && began_ > asked) return *shared;
  began_ = SteadyClock::now();

  ProbeResult result;
  const Deadline deadline(kProbeLimit, stop);
  std::vector<std::function<void()>> checks = {[&] { result.api = probe_api(config_, deadline); },
                                               [&] { probe_services(result, stop); }};
  for (const Component& component : config_.components) {
    if (component.health.empty()) continue;
    checks.emplace_back([&deadline, &url = component.health, &failure = result.components[component.name]] {
      failure = probe_failure(deadline, [&] { check_url(url, deadline); });
    });
  }
  parallel_for(checks.size(), [&](size_t i) { checks[i](); });
  std::erase_if(result.components, [](const auto& component) { return component.second.empty(); });
  latest_.set(result);
  return result;
}

}  // namespace slipway::agent
