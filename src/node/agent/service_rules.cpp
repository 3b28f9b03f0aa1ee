#include "node/agent/service_rules.h"

#include "adapters/os/files.h"
#include "adapters/os/process.h"
#include "adapters/supervisor/supervisor.h"
#include "base/error.h"
#include "base/log.h"
#include "core/model/layout.h"
#include "node/host/reset.h"

namespace slipway::agent {
namespace {

// A reboot takes it away with the rules.
os::Path mark() { return layout::kRun + "/has-service-rules"; }

// Renamed, because one that is still referred to cannot be deleted. kube-proxy deletes an unused chain whose name
// has a slash.
std::string renames(const std::string& table, const std::string& listing) {
  std::string commands;
  Strings previous;
  for (const std::string& line : split(listing, '\n')) {
    Strings tokens = words(line);
    // chain NAME { # handle NUMBER
    if (tokens == Strings{"}"} && previous.size() == 6 && previous[0] == "chain" &&
        previous[1].starts_with("endpoint-") && !previous[1].starts_with("endpoint-emptied/")) {
      commands += fmt::format("rename chain {} {} endpoint-emptied/{}\n", table, previous[1], previous[5]);
    }
    previous = std::move(tokens);
  }
  return commands;
}

}  // namespace

void tend_service_rules(BackgroundTask& task, const NodeConfig& config) {
  if (config.find(component::kKubeProxy) != nullptr) os::update_file(mark(), "");
  while (config.leaves_services_to_others() && has_old_service_rules() && !task.stop().stop_requested()) {
    if (supervisor::recorded_process(layout::kProcesses, component::kKubeProxy)) {
      os::wait_readable({}, {100ms, task.stop()});
    } else {
      host::remove_service_rules();
      os::remove_tree(mark());
    }
  }
  task.succeeded();
  os::wait_readable({}, {24h, task.stop()});
}

bool has_old_service_rules() { return os::exists(mark()); }

void set_aside_emptied_chains() {
  if (!os::find_program("nft")) return;
  for (const std::string table : {"ip kube-proxy", "ip6 kube-proxy"}) {
    try {
      const std::string commands =
          renames(table, os::run({{"nft", "--terse", "--handle", "list table " + table}}, 10s).out);
      if (!commands.empty()) os::run_checked({{"nft", "--file", "-"}}, 10s, commands);
    } catch (const Error& error) {
      log("kube-proxy starts with its old chains unchecked: {}", error.what());
    }
  }
}

}  // namespace slipway::agent
