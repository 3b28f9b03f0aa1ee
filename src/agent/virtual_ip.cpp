#include "agent/virtual_ip.h"

#include "base/error.h"
#include "http/client.h"
#include "model/layout.h"
#include "os/files.h"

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

void track_apiserver(Chore& chore, const NodeConfig& config) {
  http::Client client(http::server_at({IpAddress::loopback(), config.apiserver_port},
                                      {os::read_file(layout::authority(authority::kKubernetes))}));
  do {
    bool ready = false;
    try {
      ready = client.send({"GET", "/readyz"}, {kLongestSilence, chore.stop()}).ok();
    } catch (const Error&) {
      // A new config, or a new agent, says nothing of the apiserver.
      if (chore.stop().stop_requested()) return;
    }
    os::update_file(layout::kVirtualIpTrack, ready ? "0\n" : "1\n");
    chore.succeeded();
  } while (sleep_for(kInterval, chore.stop()));
}

}  // namespace slipway::agent
