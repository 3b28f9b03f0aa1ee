// One cluster's files and its lock: all that differs between a folder and a bucket.
#pragma once

#include <memory>

#include "adapters/store/lease.h"
#include "adapters/store/location.h"
#include "core/model/cluster.h"

namespace slipway::store {

// Any thread may call it, once lock() has returned.
class Objects {
 public:
  virtual ~Objects() = default;

  // For messages.
  virtual std::string where(const std::string& file) const = 0;
  virtual bool has(const std::string& file) = 0;
  virtual std::optional<std::string> read(const std::string& file) = 0;
  // Sorted.
  virtual Strings list() = 0;

  // Until this object ends. Throws an Error of kind `locked` that names the holder.
  virtual void lock(const std::string& holder, Takeover takeover) = 0;
  virtual std::optional<std::string> holder() = 0;

  // The rest need the lock, and throw an Error of kind `locked` once it has passed to another.
  virtual Fence fence() = 0;
  virtual void raise_fence_above(int64_t epoch) = 0;
  // In one step, and durably.
  virtual void write(const std::string& file, const std::string& content) = 0;
  virtual void append_to_journal(const std::string& line) = 0;
  // In this order, or all at once.
  virtual void remove(const Strings& files) = 0;
  // Deletes what crashes have left of files that were replaced or removed.
  virtual void sweep() = 0;
};

std::unique_ptr<Objects> open_objects(const Location& root, const std::string& cluster, Duration lease = kLease);
// Every name that has something under it, cluster or not.
Strings names_in(const Location& root);

}  // namespace slipway::store
