// The steps that take a cluster down.
#include "engine/addons.h"
#include "engine/steps/steps.h"

namespace slipway::engine {

void save_last_backup(Operation& operation, const Step& step) {
  try {
    operation.say(step.target, "its last backup is at " + operation.world.cleanup.save_last_backup());
  } catch (Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    if (error.cause() != Cause::no_backup && !operation.request.force)
      throw std::move(error).next("mend that; or add --force, and go on without a last backup");
    operation.world.progress.warn(fmt::format("no last backup could be saved now: {}", error.what()));
  }
}

void empty_cloud(Operation& operation, const Step& step) {
  Strings volumes;
  for (const Deletion& deletion : step.deletions) volumes.push_back(deletion.id);
  try {
    for (const CloudVolume& volume :
         operation.world.cleanup.empty_cloud(volumes, pacing_for(operation, step.target, {.pace = 1s})))
      operation.world.progress.warn(fmt::format("the volume {} stays in the cloud", volume.str()));
  } catch (const Error& error) {
    operation.world.progress.warn(give_up_on_cloud(operation, error));
  }
}

std::string give_up_on_cloud(const Operation& operation, Error error) {
  if (error.kind() == ErrorKind::locked || error.kind() == ErrorKind::cancelled) throw std::move(error);
  error.add_context("the load balancers and volumes that Kubernetes made");
  if (!operation.request.force)
    throw std::move(error).next("mend that; or add --force, and delete them in the cloud yourself");
  return fmt::format("{}; any that there are stay in the cloud", error.what());
}

void destroy_machines(Operation& operation, const Step&) {
  // Written down first, since afterwards there may be no controller to ask.
  if (const auto joined = operation.world.connector.joined(); !joined.empty())
    operation.record([&](Cluster& cluster) { adopt(cluster, joined); });
  if (operation.request.force && operation.spec.in_cloud()) operation.world.cleanup.destroy_blindly();
  const auto note = [&](const std::string& node) {
    operation.record([&](Cluster& cluster) { cluster.deleting.push_back(node); });
  };
  for (const std::string& warning : operation.machines().destroy_all(operation.request.options.skip, note))
    operation.world.progress.warn(warning);
}

void return_all_hosts(Operation& operation, const Step&) {
  operation.world.pools.give_all_back(operation.request.options.skip);
}

void erase_cluster(Operation& operation, const Step&) {
  operation.world.cleanup.remove_contexts();
  operation.world.cleanup.keep_backup_keys();
  operation.world.store.erase();
}

}  // namespace slipway::engine
