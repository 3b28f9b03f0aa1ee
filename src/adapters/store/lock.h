// A cluster's lock in a folder: a lease that its holder renews, and that another can take once it has run out.
//
// Each holder has a folder, locks/EPOCH/TOKEN, and writes to the store only by renaming files out of it. Whoever takes
// the lock removes the earlier folders. So a holder that was paused, for however long, can write nothing afterwards.
#pragma once

#include <mutex>
#include <thread>

#include "adapters/os/files.h"
#include "adapters/store/lease.h"
#include "core/model/cluster.h"

namespace slipway::store {

class Lock {
 public:
  // Throws an Error of kind `locked` that names the holder. One that has died on this host is not waited for.
  Lock(os::Path folder, std::string holder, Takeover takeover, Duration lease);
  Lock(const Lock&) = delete;
  ~Lock();

  // Each throws an Error of kind `locked` once the lock has passed to another.
  Fence fence();
  void raise_above(int64_t epoch);
  void write(const os::Path& file, std::string_view content);
  void remove(const os::Path& file);
  // Gives up the lock and its epoch, so that nothing of it is left.
  void dissolve();

  // Who holds the lock in that folder, if anyone does.
  static std::optional<std::string> holder_in(const os::Path& folder);

 private:
  os::Path own_folder() const { return folder_ / std::to_string(fence_.epoch) / fence_.token; }
  std::string claim(Duration lease) const;
  void renew(Duration lease);
  void put(const os::Path& file, std::string_view content, os::Durable durable) const;
  [[noreturn]] void throw_lost() const;

  const os::Path folder_;
  const std::string holder_;
  const Duration lease_;
  std::mutex mutex_;
  Fence fence_;
  WallClock::time_point renewed_;
  std::jthread renewer_;
};

}  // namespace slipway::store
