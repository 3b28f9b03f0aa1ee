#include "scheduler.h"

#include <list>
#include <thread>

namespace slipway::sim {
namespace {

// Each outlives its thread's last wait, which a local of sleep() would not.
thread_local std::binary_semaphore* own_turn = nullptr;

std::binary_semaphore& turn() {
  static std::binary_semaphore of_main(0);
  return own_turn != nullptr ? *own_turn : of_main;
}

}  // namespace

void Scheduler::wake_next() {
  const auto [time, next] = *sleepers_.begin();
  sleepers_.erase(sleepers_.begin());
  now_ = time;
  next->release();
}

void Scheduler::sleep(Duration duration) {
  if (sleepers_.empty() || now_ + duration < sleepers_.begin()->first) {
    now_ += duration;
    return;
  }
  sleepers_.emplace(now_ + duration, &turn());
  wake_next();
  turn().acquire();
}

void Scheduler::in_parallel(size_t count, size_t limit, const std::function<void(size_t)>& work) {
  size_t working = std::min(count, limit);
  if (working <= 1) {
    for (size_t i = 0; i < count; ++i) work(i);
    return;
  }
  size_t next = 0;
  std::exception_ptr failure;
  Turn& parent = turn();
  std::list<Turn> turns;
  std::list<std::jthread> threads;
  while (threads.size() < working) {
    Turn* mine = &turns.emplace_back(0);
    sleepers_.emplace(now_ + Duration(below(5)), mine);
    threads.emplace_back([&, mine] {
      own_turn = mine;
      mine->acquire();
      try {
        while (next < count && !failure) work(next++);
      } catch (...) {
        if (!failure) failure = std::current_exception();
      }
      if (--working == 0) sleepers_.emplace(now_, &parent);
      wake_next();
    });
  }
  wake_next();
  parent.acquire();
  threads.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace slipway::sim
