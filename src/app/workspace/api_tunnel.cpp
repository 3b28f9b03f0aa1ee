#include "app/workspace/api_tunnel.h"

#include <atomic>
#include <list>

#include "adapters/os/relay.h"
#include "adapters/os/socket.h"
#include "base/error.h"

namespace slipway::app {
namespace {

constexpr size_t kMostTunnels = 64;

struct Tunnel {
  std::atomic<bool> ended = false;
  std::jthread thread;
};

void serve(Workspace& workspace, const os::Fd& listener, const std::stop_token& stop) {
  std::list<Tunnel> tunnels;
  while (os::wait_readable({listener.get()}, {24h * 365, stop})) {
    tunnels.remove_if([](const Tunnel& tunnel) { return tunnel.ended.load(); });
    os::Fd socket = os::accept_connection(listener);
    if (!socket || tunnels.size() >= kMostTunnels) continue;
    Tunnel& tunnel = tunnels.emplace_back();
    tunnel.thread = std::jthread([&, client = std::move(socket)](const std::stop_token& ended) {
      try {
        os::relay(client.get(), client.get(), workspace.machines().connect_api({30s, ended}), ended);
      } catch (const std::exception& error) {
        if (!ended.stop_requested()) workspace.progress.warn(fmt::format("no tunnel to the API: {}", error.what()));
      }
      tunnel.ended = true;
    });
  }
}

}  // namespace

ApiTunnel::ApiTunnel(Workspace& workspace) {
  const Cluster cluster = workspace.cluster();
  if (const auto& balancer = site_of(cluster).api) {
    url_ = "https://" + balancer->str();
    return;
  }
  os::Fd listener = os::listen_tcp({IpAddress::loopback(), 0});
  url_ = "https://" + Endpoint{IpAddress::loopback(), os::local_port(listener)}.str();
  server_ = std::jthread(
      [&workspace, own = std::move(listener)](const std::stop_token& stop) { serve(workspace, own, stop); });
}

}  // namespace slipway::app
