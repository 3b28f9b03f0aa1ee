// A value that one thread publishes and others copy.
#pragma once

#include <mutex>
#include <utility>

namespace slipway {

template <typename T>
class Guarded {
 public:
  T get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }
  void set(T value) {
    const std::scoped_lock lock(mutex_);
    value_ = std::move(value);
  }

 private:
  mutable std::mutex mutex_;
  T value_{};
};

}  // namespace slipway
