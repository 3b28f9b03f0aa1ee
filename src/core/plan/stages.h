// A plan as it is being written, and the planners that write one. For this folder only.
#pragma once

#include <fmt/core.h>

#include "core/plan/planner.h"

namespace slipway::plan {

constexpr int kAllAtOnce = 32;

// A reason that may name edits of the spec. The members become Step::reason and Step::effect.
struct Reason {
  std::string full;
  std::string effect;

  Reason operator+(const std::string& more) const { return {full + more, effect + more}; }
};

class Stages {
 public:
  // Later steps wait for all earlier ones, and run this many at a time.
  void begin(int width = 1) {
    ++stage_;
    width_ = width;
  }
  Step& add(Action action, const std::string& target, std::string reason, Strings components = {}) {
    return plan.steps.emplace_back(
        Step{action, target, std::move(reason), false, std::move(components), {}, stage_, width_});
  }
  Step& add(Action action, const std::string& target, const Reason& reason, Strings components = {}) {
    Step& step = add(action, target, reason.full, std::move(components));
    if (reason.effect != reason.full) step.effect = reason.effect;
    return step;
  }

  // A stage of its own.
  void order_machines(const Spec& spec, const Strings& names) {
    begin();
    add(Action::change_cloud, spec.name,
        fmt::format("{} on {}", count_of(names.size(), "machine"), spec.provider.cloud.name()))
        .machines = names;
  }

  Plan plan;

 private:
  int stage_ = 0;
  int width_ = 1;
};

// For a cluster that has never been ready: everything at once, since there is nothing to keep serving.
Plan plan_creation(const Inputs& inputs);
Plan plan_change(const Inputs& inputs);
Plan plan_existing(const Inputs& inputs);

}  // namespace slipway::plan
