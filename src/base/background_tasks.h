// Background loops that are tried again when they fail, and say what is wrong meanwhile.
#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "base/text.h"
#include "base/time.h"

namespace slipway {

class BackgroundTask {
 public:
  const std::stop_token& stop() const { return stop_; }
  // Says that it works now. That clears its problem, and makes the next retry a quick one.
  void succeeded() { report(""); }
  // Says that it is running, with this problem or none.
  void report(const std::string& problem);

 private:
  friend class BackgroundTasks;
  void set_problem(const std::string& problem);
  void run(const std::function<void(BackgroundTask&)>& work);

  std::string name_;
  std::stop_token stop_;
  Backoff backoff_;
  mutable std::mutex mutex_;
  std::string problem_;
};

// Stops and joins its tasks as it ends, so declare it after whatever they use.
class BackgroundTasks {
 public:
  BackgroundTasks() = default;
  BackgroundTasks(const BackgroundTasks&) = delete;
  ~BackgroundTasks() { stop_.request_stop(); }

  // Runs `work` on a thread of its own, again each time it throws, until it returns or is stopped.
  void start(std::string name, std::function<void(BackgroundTask&)> work);
  Strings problems() const;

 private:
  std::stop_source stop_;
  std::list<BackgroundTask> tasks_;
  std::list<std::jthread> threads_;
};

}  // namespace slipway
