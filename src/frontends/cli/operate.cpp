// operate, which `slipway serve` runs for each order. It is no part of the interface.
#include <algorithm>

#include "adapters/store/pools.h"
#include "app/changes/upkeep.h"
#include "app/workspace/pools.h"
#include "base/json.h"
#include "core/codec/codec.h"
#include "core/spec/dump.h"
#include "engine/engine.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/server/records.h"

namespace slipway::cli {
namespace {

namespace kind = server::kind;
using server::Order;

int run_command(const Arguments& arguments, const Order& order, Strings words) {
  words.insert(words.end(), order.options.begin(), order.options.end());
  words.insert(words.end(), {"--state", arguments.text("state"), "-c", order.cluster, "--yes", "-o", "json"});
  return dispatch(words);
}

void erase(app::Workspace& workspace) {
  if (!store::read_pools(workspace.documents()).by_name.empty())
    store::change_pools(workspace.documents(), [&](store::Pools& pools) { pools.release(workspace.name); });
  workspace.store.erase();
}

int destroy(const Arguments& arguments, const Order& order) {
  Strings words = {"destroy"};
  {
    Target target(arguments, order.cluster);
    if (!target.workspace.store.cluster()) {
      // There may be secrets, or keys.
      target.workspace.store.lock("serve");
      if (!target.workspace.store.cluster()) return erase(target.workspace), 0;
    }
    // They are wiped by whoever draws them next.
    for (const std::string& node : app::silent_pool_nodes(target.workspace)) words.push_back("--skip=" + node);
  }
  return run_command(arguments, order, words);
}

int plan(Target& target, const engine::Request& request) {
  const Plan steps = engine::make_plan(*engine::begin(target.workspace.world(), request));
  Json result = plan_json(steps);
  for (size_t i = 0; i < steps.steps.size(); ++i) result["steps"][i]["deletes"] = steps.steps[i].deletes;
  result.update({{"warnings", steps.warnings}, {"blockers", steps.blockers}});
  print(compact(result));
  return 0;
}

void apply(Target& target, const Order& order, const engine::Request& request) {
  const auto operation = engine::begin(target.workspace.world(), request);
  const Plan steps = engine::make_plan(*operation);
  engine::refuse_blockers(steps);
  // Readers see this, and an add-on's changes may hold its values.
  Plan outline = steps;
  outline.edits.clear();
  for (Step& step : outline.steps) step.details.clear();
  print_note(plan_text(order.cluster, outline));
  for (const Step& step : steps.steps) {
    if (step.deletes && !order.allow_delete)
      throw Error(ErrorKind::invalid, "this would delete {}, with all that is on its disk", step.target)
          .next("set allowDelete");
  }
  engine::apply(*operation, steps);
}

int change(const Arguments& arguments, const Order& order) {
  std::vector<Spec> specs;
  for (const std::string& frozen : order.specs) specs.push_back(spec::thaw(frozen));
  Target target(arguments, order.cluster);
  app::Workspace& workspace = target.workspace;
  if (!specs.empty()) workspace.use_spec(specs.front());
  engine::Request request{.spec = specs.empty() ? Spec{} : specs.front(),
                          .options = {.only = order.only, .addons = !order.task},
                          .who = order.who,
                          .message = order.reason,
                          .headcount = order.headcount};
  if (order.kind == kind::kPlan) return plan(target, request);

  workspace.lock("serve: " + order.kind);
  app::stop_gently_on_signals();
  // The revision may also have moved on because this very order was interrupted.
  const auto cluster = workspace.store.cluster();
  if (cluster.value_or(Cluster{}).revision != order.revision &&
      (!cluster || std::ranges::count(specs, workspace.spec()) == 0))
    throw Error(ErrorKind::invalid, "the cluster has been changed by someone else meanwhile").next("look at it again");
  if (order.task) {
    request.spec = workspace.spec();
    app::perform_task(workspace, request, *order.task);
  } else if (order.kind == kind::kResize) {
    app::resize(workspace, request, specs, order.nodes);
  } else {
    apply(target, order, request);
  }
  return 0;
}

int operate(const Arguments& arguments) {
  const auto order = decode_stored<Order>(os::read_file("/dev/stdin"), "the order");
  const auto cluster = store::ClusterStore(store_root(arguments), order.cluster).cluster();
  if (!order.cluster_id.empty() && (cluster ? cluster->id != order.cluster_id : order.kind != kind::kDelete))
    throw Error(ErrorKind::invalid, "the cluster no longer exists");
  if (order.kind == kind::kDelete) return destroy(arguments, order);
  if (order.kind == kind::kRotate) return run_command(arguments, order, {"rotate", "ca", "--restart-pods"});
  if (order.kind == kind::kBackup) return run_command(arguments, order, {"backup", "create"});
  if (order.kind == kind::kJoin) return run_command(arguments, order, {"token", "create"});
  return change(arguments, order);
}

}  // namespace

Command operate_command() { return {"operate", "", {}, operate}; }

}  // namespace slipway::cli
