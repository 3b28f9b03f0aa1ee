#include "node/agent/gates.h"

#include "adapters/http/client.h"
#include "adapters/os/socket.h"
#include "base/error.h"
#include "core/model/layout.h"

namespace slipway::agent {
namespace {

constexpr Duration kLongestHold = 30s;

// `answered` is called for any reply, ready or not.
std::function<void(const std::stop_token&)> readyz_at(
    int port, const std::function<void()>& answered = [] {}) {
  const http::Server server =
      http::server_at({IpAddress::loopback(), port}, {os::read_file(layout::authority(authority::kKubernetes))});
  return [client = std::make_shared<http::Client>(server), answered](const std::stop_token& stop) {
    const bool is_ready = client->send({"GET", "/readyz"}, {2s, stop}).ok();
    answered();
    if (!is_ready) throw Error(ErrorKind::unavailable, "not ready");
  };
}

}  // namespace

Gates::Gates(const NodeConfig& config, os::Event& wake) : wake_(wake) {
  open_when(Gate::api, readyz_at(config.api_proxy_port));
  if (!config.controller) return;
  open_when(Gate::local_apiserver, readyz_at(config.apiserver_port, [this] {
              if (!apiserver_serves_.exchange(true)) wake_.raise();
            }));
  open_when(Gate::etcd, [port = config.controller->etcd_client_port](const std::stop_token& stop) {
    os::connect_tcp({IpAddress::loopback(), port}, {1s, stop});
  });
}

void Gates::open_when(Gate gate, std::function<void(const std::stop_token&)> ask) {
  probes_.start("gate", [this, gate, held = std::move(ask)](BackgroundTask& task) mutable {
    // So that its connection ends with it.
    const auto probe = std::move(held);
    // Those who wait for the local apiserver can do nothing at all without it.
    poll_until({gate == Gate::local_apiserver ? 24h : kLongestHold, task.stop()}, [&] {
      try {
        probe(task.stop());
        return true;
      } catch (const Error&) {
        return false;
      }
    });
    open(gate);
  });
}

void Gates::open(Gate gate) {
  if (!open_.at(static_cast<size_t>(gate)).exchange(true)) wake_.raise();
}

void Gates::await(Gate gate, const std::stop_token& stop) const {
  poll_until({kLongestHold, stop}, [&] { return obstacle(gate).empty(); });
}

std::string Gates::obstacle(Gate gate) const {
  if (open_.at(static_cast<size_t>(gate))) return "";
  return gate == Gate::images ? "the core images" : gate == Gate::etcd ? "etcd" : "the API";
}

}  // namespace slipway::agent
