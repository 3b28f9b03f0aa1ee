#include "engine/execute.h"

#include <algorithm>
#include <condition_variable>

#include "base/error.h"
#include "base/parallel.h"
#include "engine/steps.h"

namespace slipway::engine {
namespace {

auto function_for(Action action) -> void (*)(Operation&, const std::string&) {
  switch (action) {
    case Action::fetch_assets:
      return fetch_assets;
    case Action::create_keys:
      return create_keys;
    case Action::create_network:
      return create_network;
    case Action::start_network:
      return start_network;
    case Action::create_machine:
      return create_machine;
    case Action::start_machine:
      return start_machine;
    case Action::enroll_node:
      return enroll_node;
    case Action::expose_api:
      return expose_api;
    case Action::configure_node:
      return configure_node;
    case Action::bootstrap_etcd:
      return bootstrap_etcd;
    case Action::apply_manifests:
      return apply_manifests;
  }
  std::abort();
}

void run_step(Operation& operation, const Step& step) {
  ports::Store& store = operation.world.store;
  store.journal("begin", action_name(step.action), step.target);
  try {
    function_for(step.action)(operation, step.target);
  } catch (Error& error) {
    if (step.target != operation.spec.name) error.add_context(step.target);
    store.journal("fail", action_name(step.action), step.target);
    throw;
  }
  store.journal("end", action_name(step.action), step.target);
}

}  // namespace

void execute(Operation& operation, const Plan& plan) {
  std::mutex mutex;
  std::condition_variable progressed;
  std::map<Action, size_t> unfinished;
  std::exception_ptr failure;
  for (const Step& step : plan.steps) ++unfinished[step.action];

  // Steps are taken in order and come after earlier ones only, so one that waits here never holds up what it waits for.
  parallel_for(plan.steps.size(), [&](size_t i) {
    const Step& step = plan.steps[i];
    std::unique_lock lock(mutex);
    progressed.wait(lock, [&] {
      return failure || std::ranges::all_of(step.after, [&](Action action) { return unfinished[action] == 0; });
    });
    if (failure) return;
    lock.unlock();
    try {
      run_step(operation, step);
      lock.lock();
      --unfinished[step.action];
    } catch (...) {
      lock.lock();
      if (!failure) failure = std::current_exception();
      operation.abandon();
    }
    progressed.notify_all();
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace slipway::engine
