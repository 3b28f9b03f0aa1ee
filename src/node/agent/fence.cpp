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

}  // namespace

Fence raise_fence(const Fence& offered) {
  const std::scoped_lock lock(fence_mutex);
  const os::Path file = layout::kData + "/fence.json";
  Fence newest = host::read_state<Fence>(file).value_or(Fence{});
  if (offered.epoch <= newest.epoch) return newest;
  host::write_state(file, encode_stored(offered));
  return offered;
}

std::string behind_fence(const Fence& offered, const std::function<std::string()>& change) {
  const std::scoped_lock lock(fence_mutex);
  if (const Fence newest = raise_fence(offered); offered.epoch == 0 || newest != offered) {
    throw Error(ErrorKind::locked, "the node has heard from a later holder of the lock (epoch {}, and this is {})",
                newest.epoch, offered.epoch);
  }
  return change();
}

}  // namespace slipway::agent
