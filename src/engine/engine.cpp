#include "engine/engine.h"

#include "base/error.h"
#include "base/parallel.h"
#include "engine/execute.h"
#include "engine/readiness.h"
#include "plan/changes.h"
#include "plan/planner.h"

namespace slipway::engine {
namespace {

Observed observe(Operation& operation) {
  const Cluster cluster = operation.cluster();
  if (cluster.id.empty()) return {};
  Observed observed = operation.world.machines.observe();
  parallel_for(cluster.roster.size(), [&](size_t i) {
    const auto node = observed.nodes.find(cluster.roster[i].name);
    if (node == observed.nodes.end() || !node->second.machine->running || !observed.network_running) return;
    try {
      node->second.config = operation.agents().config(cluster.roster[i]);
    } catch (const Error& error) {
      node->second.unreachable = error.what();
    }
  });
  return observed;
}

void save_revision(Operation& operation) {
  const Cluster cluster = operation.cluster();
  ports::Store& store = operation.world.store;
  if (cluster.id.empty() || store.spec(cluster.revision) == operation.spec) return;
  store.save(cluster.revision + 1, operation.spec);
  operation.record([](Cluster& record) { ++record.revision; });
}

}  // namespace

std::unique_ptr<Operation> begin(const ports::World& world, const Spec& spec, Duration patience) {
  const std::optional<Cluster> cluster = world.store.cluster();
  if (cluster) {
    if (cluster->written_by > *Version::parse(slipway_version())) {
      throw Error(ErrorKind::invalid, "cluster {} was last changed by Slipway {}, and this is {}", spec.name,
                  cluster->written_by.str(), slipway_version())
          .next("use that release or a later one");
    }
    plan::refuse_unsupported_change(world.store.spec(cluster->revision), spec, *cluster);
  }
  return std::make_unique<Operation>(world, spec, cluster.value_or(Cluster{.name = spec.name}), patience);
}

Plan make_plan(Operation& operation) {
  ports::Assets& assets = operation.world.assets;
  Plan steps = plan::make_plan(operation.spec, operation.cluster(), observe(operation), assets.source(operation.spec));
  for (std::string& warning : assets.warnings(operation.spec)) steps.warnings.push_back(std::move(warning));
  return steps;
}

void apply(Operation& operation, const Plan& approved) {
  if (!approved.steps.empty()) {
    operation.world.machines.preflight(operation.spec);
    save_revision(operation);
    execute(operation, approved);
    // A machine that was stopped can say what config it has only now.
    execute(operation, make_plan(operation));
  }
  wait_until_ready(operation, operation.cluster().roster);
  if (!operation.cluster().created) operation.record([](Cluster& cluster) { cluster.created = true; });
}

}  // namespace slipway::engine
