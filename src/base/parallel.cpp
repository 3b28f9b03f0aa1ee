#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace slipway {

void parallel_for(size_t count, const std::function<void(size_t)>& work, size_t limit) {
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto drain = [&] {
    for (size_t index = next++; index < count && !failed; index = next++) {
      try {
        work(index);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    while (threads.size() < std::min(count, limit)) threads.emplace_back(drain);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace slipway
