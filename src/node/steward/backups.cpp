#include "node/steward/backups.h"

#include "adapters/backup/controller.h"
#include "adapters/os/files.h"
#include "base/error.h"
#include "core/model/layout.h"

namespace slipway::steward {

void keep_backups(BackgroundTask& task, const NodeConfig& config) {
  const Duration every = config.controller->backup.spec.every;
  Duration pause{};
  for (Duration retry = 5s; sleep_for(pause, task.stop());) {
    // One from the future means that the clock has been put back.
    const Duration age = 1s * (unix_time() - backup::last_kept());
    pause = std::min<Duration>(every - age, 1min);
    if (age >= 0s && age < every) {
      // It may be one that was made by hand, after a scheduled one had failed.
      task.succeeded();
      continue;
    }
    // A new controller gets it when the apply that makes it ends.
    pause = 200ms;
    if (!os::exists(layout::kStoreCopy)) continue;
    try {
      backup::make_and_keep(config, backup_kind::kScheduled, 0, task.stop());
      task.succeeded();
      pause = retry = 5s;
    } catch (const Error& error) {
      task.report(error.what());
      // Each try is a snapshot, which costs etcd something.
      pause = std::exchange(retry, std::min<Duration>({2 * retry, every, 10min}));
    }
  }
}

}  // namespace slipway::steward
