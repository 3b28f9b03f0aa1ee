#include "node/agent/fence.h"

#include <mutex>

#include "adapters/os/files.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"

namespace slipway::agent {
namespace {

std::recursive_mutex fence_mutex;

}  // namespace

Fence raise_fence(const Fence& offered) {
  const std::scoped_lock lock(fence_mutex);
  const os::Path file = layout::kData + "/fence.json";
  const auto text = os::read_file_if_present(file);
  Fence newest = text ? decode_stored<Fence>(*text, file) : Fence{};
  if (offered.epoch <= newest.epoch) return newest;
  os::write_file(file, encode_stored(offered), 0600);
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
