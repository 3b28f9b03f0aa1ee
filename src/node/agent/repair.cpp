#include "node/agent/repair.h"

#include "adapters/os/files.h"
#include "base/encoding.h"
#include "base/log.h"
#include "core/model/layout.h"

namespace slipway::agent {
namespace {

constexpr Duration kRepairInterval = 3s;

os::Path pause_file() { return layout::kRun + "/paused"; }
os::Path request_file(const std::string& component) { return layout::kRun + "/restarts/" + component; }

}  // namespace

bool is_paused() { return os::exists(pause_file()); }

void set_paused(bool paused) {
  if (paused == is_paused()) return;
  paused ? os::write_file(pause_file(), "", 0644, os::Durable::no) : os::remove_tree(pause_file());
  log("repairs are {}", paused ? "paused" : "resumed");
}

void keep_repaired(BackgroundTask& task, const std::function<Strings()>& find, const std::function<void()>& repair) {
  Strings last;
  while (sleep_for(kRepairInterval, task.stop())) {
    Strings damage = find();
    const bool paused = !damage.empty() && is_paused();
    if (!damage.empty() && !paused) {
      if (damage != last) log("repairing: {}", join(damage, "; "));
      repair();
      damage = find();
    }
    task.report(join(damage, "; ") + (paused ? "; `slipway resume` lets the agent repair that" : ""));
    last = std::move(damage);
  }
}

void request_restart(const std::string& component) {
  os::write_file(request_file(component), to_hex(random_bytes(8)), 0644, os::Durable::no);
}

std::string restart_request(const std::string& component) {
  return os::read_file_if_present(request_file(component)).value_or("");
}

}  // namespace slipway::agent
