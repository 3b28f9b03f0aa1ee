// Simulated time, and threads that run one at a time in an order that the seed decides.
#pragma once

#include <functional>
#include <map>
#include <random>
#include <semaphore>

#include "base/time.h"

namespace slipway::sim {

class Scheduler {
 public:
  explicit Scheduler(uint64_t seed) : random_(seed) {}

  // From 0 to below `bound`. The standard's distributions differ between libraries, and a seed must not.
  int below(size_t bound) { return static_cast<int>(random_() % bound); }
  bool chance(int percent) { return below(100) < percent; }

  Duration now() const { return now_; }
  // The only place where another thread gets a turn.
  void sleep(Duration duration);
  void in_parallel(size_t count, size_t limit, const std::function<void(size_t)>& work);

 private:
  using Turn = std::binary_semaphore;
  void wake_next();

  std::mt19937_64 random_;
  Duration now_{};
  std::multimap<Duration, Turn*> sleepers_;
};

}  // namespace slipway::sim
