#include "base/background_tasks.h"

#include "base/log.h"

namespace slipway {

void BackgroundTask::set_problem(const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  // Logged when it appears and when it clears, not on every try.
  if (problem != problem_) log("{}: {}", name_, problem.empty() ? "working" : problem);
  problem_ = problem;
}

void BackgroundTask::report(const std::string& problem) {
  backoff_.reset();
  set_problem(problem);
}

void BackgroundTask::run(const std::function<void(BackgroundTask&)>& work) {
  do {
    try {
      work(*this);
      return succeeded();
    } catch (const std::exception& error) {
      if (!stop_.stop_requested()) set_problem(error.what());
    }
  } while (sleep_for(backoff_.next(), stop_));
}

void BackgroundTasks::start(std::string name, std::function<void(BackgroundTask&)> work) {
  BackgroundTask& task = tasks_.emplace_back();
  task.name_ = std::move(name);
  task.stop_ = stop_.get_token();
  threads_.emplace_back([&task, own = std::move(work)] { task.run(own); });
}

Strings BackgroundTasks::problems() const {
  Strings found;
  for (const BackgroundTask& task : tasks_) {
    const std::scoped_lock lock(task.mutex_);
    if (!task.problem_.empty()) found.push_back(task.name_ + ": " + task.problem_);
  }
  return found;
}

}  // namespace slipway
