#include "node/agent/virtual_ip.h"

#include "adapters/http/client.h"
#include "adapters/os/files.h"
#include "base/error.h"
#include "core/model/layout.h"

namespace slipway::agent {
namespace {

// With keepalived's own 0.8 s, a frozen apiserver loses the address within 2.5 s.
constexpr Duration kInterval = 200ms;
constexpr Duration kLongestSilence = 1300ms;

}  // namespace

Component keepalived_component() {
  const std::string config = layout::config_file("keepalived.conf");
  return {.name = component::kKeepalived,
          .argv = {"keepalived", "--dont-fork", "--vrrp", "--log-console", "--no-syslog", "--use-file=" + config,
                   "--pid=" + layout::kRun + "/keepalived.pid", "--vrrp_pid=" + layout::kRun + "/keepalived-vrrp.pid"},
          .restart_on = {config}};
}

void track_apiserver(BackgroundTask& task, const NodeConfig& config) {
  http::Client client(http::server_at({IpAddress::loopback(), config.apiserver_port},
                                      {os::read_file(layout::authority(authority::kKubernetes))}));
  do {
    bool ready = false;
    try {
      ready = client.send({"GET", "/readyz"}, {kLongestSilence, task.stop()}).ok();
    } catch (const Error&) {
      // A new config, or a new agent, says nothing of the apiserver.
      if (task.stop().stop_requested()) return;
    }
    os::update_file(layout::kVirtualIpTrack, ready ? "0\n" : "1\n");
    task.succeeded();
  } while (sleep_for(kInterval, task.stop()));
}

}  // namespace slipway::agent
