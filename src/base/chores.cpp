#include "base/chores.h"

#include "base/log.h"

namespace slipway {

void Chore::set_problem(const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  // Logged when it appears and when it clears, not on every try.
  if (problem != problem_) log("{}: {}", name_, problem.empty() ? "working" : problem);
  problem_ = problem;
}

void Chore::report(const std::string& problem) {
  backoff_.reset();
  set_problem(problem);
}

void Chore::run(const std::function<void(Chore&)>& work) {
  do {
    try {
      work(*this);
      return succeeded();
    } catch (const std::exception& error) {
      if (!stop_.stop_requested()) set_problem(error.what());
    }
  } while (sleep_for(backoff_.next(), stop_));
}

void Chores::start(std::string name, std::function<void(Chore&)> work) {
  Chore& chore = chores_.emplace_back();
  chore.name_ = std::move(name);
  chore.stop_ = stop_.get_token();
  threads_.emplace_back([&chore, own = std::move(work)] { chore.run(own); });
}

Strings Chores::problems() const {
  Strings found;
  for (const Chore& chore : chores_) {
    const std::scoped_lock lock(chore.mutex_);
    if (!chore.problem_.empty()) found.push_back(chore.name_ + ": " + chore.problem_);
  }
  return found;
}

}  // namespace slipway
