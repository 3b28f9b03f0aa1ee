// plan_existing() of core/plan/stages.h.
#include "base/error.h"
#include "core/plan/reasons.h"
#include "core/plan/stages.h"

namespace slipway::plan {

Plan plan_existing(const Inputs& inputs) {
  const Spec& spec = inputs.spec;
  const Cluster& cluster = inputs.cluster;
  Stages stages;
  const auto add = [&](Action action, const std::string& target, const auto& reason) {
    stages.begin();
    stages.add(action, target, reason);
  };
  if (!cluster.assets) add(Action::fetch_assets, spec.name, "kubectl from " + inputs.asset_source);
  if (cluster.id.empty()) add(Action::create_keys, spec.name, "note which cluster it is, and make an authority");
  for (const HookPoint point : {HookPoint::before_control_plane, HookPoint::after_control_plane,
                                HookPoint::before_finish, HookPoint::after_finish}) {
    for (const Hook& hook : hooks_at(spec, cluster, point)) {
      if (!is_one_of(hook_key(hook, cluster), cluster.hooks_done))
        add(Action::run_hook, hook.name, hook_points().at(static_cast<size_t>(point)) + ": " + hook.run.front());
    }
  }
  if (stages.plan.steps.empty() && (!inputs.is_recorded || cluster.history.back().outcome != Outcome::applied)) {
    add(Action::record_spec, spec.name, reason_to_record(inputs));
  }
  stages.plan.edits = edits_of(inputs);
  return stages.plan;
}

}  // namespace slipway::plan
