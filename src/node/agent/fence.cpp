#include "node/agent/fence.h"

#include <mutex>

#include "adapters/os/files.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/host/state_file.h"

namespace slipway::agent {
namespace {

std::recursive_mutex fence_mutex;

os::Path fence_file() { return layout::kData + "/fence.json"; }

}  // namespace

Fence raise_fence(const Fence& offered) {
  const std::scoped_lock lock(fence_mutex);
  Fence newest = host::read_state<Fence>(fence_file()).value_or(Fence{});
  if (offered.epoch <= newest.epoch) return newest;
  host::write_state(fence_file(), encode_stored(offered));
  return offered;
}

void check_fence() { host::read_state<Fence>(fence_file()); }

std::string behind_fence(const Fence& offered, const std::function<std::string()>& change) {
  const std::scoped_lock lock(fence_mutex);
  if (const Fence newest = raise_fence(offered); offered.epoch == 0 || newest != offered) {
    throw Error(ErrorKind::locked, "the node has heard from a later holder of the lock (epoch {}, and this is {})",
                newest.epoch, offered.epoch);
  }
  return change();
}

}  // namespace slipway::agent
