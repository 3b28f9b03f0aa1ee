#include "core/plan/planner.h"

#include "core/plan/stages.h"

namespace slipway::plan {
namespace {

std::string releases(const AssetSet& assets) {
  if (assets.is_client_only()) return assets.kubernetes().str();
  Strings versions;
  for (const std::string& name :
       {component::kApiserver, component::kKubelet, component::kEtcd, component::kContainerd}) {
    versions.push_back(assets.program(name).version.str());
  }
  return join(versions, " ");
}

}  // namespace

Plan make_plan(const Inputs& inputs) {
  if (inputs.spec.is_existing()) return plan_existing(inputs);
  return inputs.cluster.created ? plan_change(inputs) : plan_creation(inputs);
}

std::string command_for(const Rotation& rotation) {
  if (rotation.by_spec) return "slipway apply";
  return "slipway rotate " + (rotation.subjects.size() == 1 ? rotation.subjects.front() : "all");
}

std::string unfinished(const RestoreInProgress& rescue) {
  return fmt::format("`{}` did not finish; run it again", rescue.command);
}

bool is_upgrading(const Cluster& cluster) {
  const Revision* good = cluster.last_good();
  return good != nullptr && releases(good->assets) != releases(*cluster.assets);
}

std::vector<Hook> hooks_at(const Spec& spec, const Cluster& cluster, HookPoint point) {
  std::vector<Hook> hooks;
  for (const Hook& hook : spec.hooks) {
    const bool aimed = hook.to_version.empty() || hook.to_version == spec.kubernetes.version.series();
    if (hook.at == point && aimed && is_upgrading(cluster)) hooks.push_back(hook);
  }
  return hooks;
}

std::string hook_key(const Hook& hook, const Cluster& cluster) { return hook.name + " " + releases(*cluster.assets); }

}  // namespace slipway::plan
