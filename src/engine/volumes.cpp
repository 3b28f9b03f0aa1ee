#include "engine/volumes.h"

namespace slipway::engine {
namespace {

std::string volume_refusal(const std::string& volume, const std::string& node) {
  return fmt::format(
      "{1} holds the data of PersistentVolume {0}; delete that volume first, or give it up with "
      "`--delete-volume {0}` (in the API, \"volume/{0}\" in allowDelete)",
      volume, node);
}

}  // namespace

void plan_local_volumes(Operation& operation, Plan& plan, const Observed& observed) {
  // A disk that is lost has nothing more to lose.
  const auto deletes_a_disk = [&](const Step& step) {
    const auto seen = observed.nodes.find(step.target);
    return step.deletes_node() && seen != observed.nodes.end() && seen->second.machine && !seen->second.blank;
  };
  if (std::ranges::none_of(plan.steps, deletes_a_disk)) return;
  care::ClusterSnapshot snapshot;
  try {
    snapshot = operation.kubernetes().snapshot(ports::SnapshotOf::volumes);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked) throw;
    return plan.warnings.push_back(fmt::format(
        "each node is checked for volumes before it is deleted, since they cannot be listed now: {}", error.what()));
  }
  for (Step& step : plan.steps) {
    if (!deletes_a_disk(step)) continue;
    for (const std::string& volume : snapshot.volumes_on(step.target)) {
      step.deletions.push_back({Deletion::Kind::volume, volume});
      if (!is_one_of(volume, operation.request.options.delete_volumes))
        plan.blockers.push_back(volume_refusal(volume, step.target));
    }
  }
}

void refuse_to_lose_volumes(Operation& operation, const std::string& node) {
  Strings volumes;
  operation.retry("the API",
                  [&] { volumes = operation.kubernetes().snapshot(ports::SnapshotOf::volumes).volumes_on(node); });
  for (const std::string& volume : volumes) {
    if (!is_one_of(volume, operation.request.options.delete_volumes))
      throw Error(ErrorKind::failed, "{}", volume_refusal(volume, node));
  }
}

}  // namespace slipway::engine
