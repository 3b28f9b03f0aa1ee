#include "engine/change.h"

#include "core/plan/planner.h"
#include "engine/begin.h"
#include "engine/execute.h"
#include "engine/intents/proposal.h"
#include "engine/revisions.h"
#include "engine/steps/pools.h"

namespace slipway::engine {
namespace {

template <typename... Kinds>
bool is_any_of(const Intent& wanted) {
  return (std::holds_alternative<Kinds>(wanted) || ...);
}

bool can_make_a_cluster(const Intent& wanted) {
  return is_any_of<intent::Apply, intent::Restore, intent::Start, intent::BareMachines>(wanted);
}

bool needs_working_cluster(const Intent& wanted) {
  using namespace intent;
  return is_any_of<Rotate, Roll, Drain, Uncordon, RemoveNode, ReplaceNode, Repair, Autoscale, Resize>(wanted);
}

// A restore holds off everything but what ends it, and what it may need first.
bool may_run_during_a_restore(const Intent& wanted, const Cluster& cluster) {
  using namespace intent;
  if (is_any_of<Rollback>(wanted)) return cluster.history.back().restores != 0;
  return is_any_of<Restore, Recover, Destroy, Start, Stop, Unlock, Reconnect>(wanted);
}

void check_state(const Intent& wanted, const Cluster& cluster) {
  if (cluster.rescue && !may_run_during_a_restore(wanted, cluster))
    throw Error(ErrorKind::invalid, "{}", plan::unfinished(*cluster.rescue));
  if (!cluster.created && needs_working_cluster(wanted))
    throw Error(ErrorKind::invalid, "cluster {} has never been ready", cluster.name)
        .next("finish it first, or destroy it");
}

// The revision may also have moved on because this very change was interrupted.
void refuse_if_overtaken(ports::Environment& environment, const Intent& wanted, const Request& request) {
  const std::optional<Cluster> cluster = environment.cluster_store().cluster();
  if (!request.decided_on || *request.decided_on == (cluster ? cluster->revision : 0)) return;
  if (cluster) {
    const Spec latest = environment.spec();
    const auto* resize = std::get_if<intent::Resize>(&wanted);
    if (latest == request.spec || (resize != nullptr && latest == resize->fallback)) return;
  }
  throw Error(ErrorKind::invalid, "the cluster has been changed by someone else meanwhile").next("look at it again");
}

// Takes the lock, and gives the request its spec.
void prepare(ports::Environment& environment, std::string_view purpose, const Intent& wanted, Request& request) {
  const bool has_spec = !request.spec.name.empty();
  if (!has_spec || !can_make_a_cluster(wanted)) environment.cluster();
  if (has_spec) environment.use_spec(request.spec);
  environment.lock(purpose, is_any_of<intent::Unlock>(wanted) ? ports::Lock::by_force : ports::Lock::if_free);
  refuse_if_overtaken(environment, wanted, request);
  if (const std::optional<Cluster> cluster = environment.cluster_store().cluster()) check_state(wanted, *cluster);

  if (const auto* rollback = std::get_if<intent::Rollback>(&wanted)) {
    request.restores = rollback_target(environment.cluster(), rollback->revision).number;
    request.message = prefixed(fmt::format("rollback to revision {}", request.restores), request.message);
    request.spec = environment.cluster_store().spec(request.restores);
    environment.use_spec(request.spec);
  } else if (!has_spec) {
    request.spec = environment.spec();
  }
}

// What follows every change, whatever has become of it. The next change does it if this cannot.
void tidy_up(const ports::World& world) {
  try {
    world.bindings.settle_bindings();
  } catch (const Error& error) {
    world.progress.warn(fmt::format("the next change will bring kubeconfigs' rights up to date: {}", error.what()));
  }
  try {
    return_unused_hosts(world);
    const std::vector<Image> images = world.connector.unrecorded_images();
    std::optional<Cluster> cluster = images.empty() ? std::nullopt : world.store.cluster();
    if (!cluster) return;
    add_loaded_images(*cluster, images);
    world.store.save(*cluster);
    world.connector.forget_unrecorded_images(images);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::locked)
      world.progress.warn(fmt::format("the next change will bring the store up to date: {}", error.what()));
  }
}

void carry_out(const Change& change, const Proposal& proposal) {
  try {
    change.world.pools.note_nodes();
    proposal.carry_out ? proposal.carry_out() : execute(*proposal.operation, proposal.plan);
  } catch (const Error& error) {
    tidy_up(change.world);
    if (error.kind() != ErrorKind::invalid || !change.approval->is_used) throw;
    throw Error(ErrorKind::failed, "{}", error.what()).next(error.next_step());
  }
  if (!proposal.plan.has(Action::erase_cluster)) tidy_up(change.world);
}

}  // namespace

Cluster Change::cluster() const {
  Cluster found = world.store.cluster().value_or(Cluster{.name = request.spec.name});
  if (!found.id.empty()) adopt(found, world.connector.joined());
  return found;
}

std::shared_ptr<Operation> Change::open(Request wanted) const { return begin(world, std::move(wanted), approval); }

void Change::approve(const Proposal& proposal) const {
  refuse_blockers(proposal.plan);
  approver->review(*proposal.operation, proposal.plan);
  seek_approval(*approver, proposal.plan, proposal.question, proposal.named);
  for (const Deletions& more : {proposal.plan.deletions(), proposal.named})
    approval->deletions.insert(approval->deletions.end(), more.begin(), more.end());
  approval->is_given = true;
  approver->approved();
}

ChangeResult change(ports::Environment& environment, std::string_view purpose, const Intent& intent, Request request,
                    Approver& approver) {
  prepare(environment, purpose, intent, request);
  Change run(environment.world(), std::move(request), &approver);
  run.result.is_new = !environment.cluster_store().cluster().value_or(Cluster{}).created;
  const Proposal proposal = std::visit([&](const auto& wanted) { return propose(run, wanted); }, intent);
  run.approve(proposal);
  carry_out(run, proposal);
  run.result.plan = proposal.plan;
  return run.result;
}

void preview(ports::Environment& environment, Request request,
             const std::function<void(const Operation&, const Plan&)>& look) {
  environment.use_spec(request.spec);
  const Change run(environment.world(), std::move(request), nullptr);
  if (const auto restore = run.cluster().rescue) {
    Request recorded = run.request;
    recorded.as_recorded = true;
    return look(*run.open(recorded), {.blockers = {plan::unfinished(*restore)}});
  }
  const Planned planned = plan_for(run, run.request);
  look(*planned.operation, planned.plan);
}

void refuse_if_newer(const Cluster& cluster) {
  if (cluster.written_by > *Version::parse(slipway_version())) {
    throw Error(ErrorKind::invalid, "cluster {} was last changed by Slipway {}, and this is {}", cluster.name,
                cluster.written_by.str(), slipway_version())
        .next("use that release or a later one");
  }
}

void refuse_blockers(const Plan& plan) {
  if (!plan.blockers.empty()) throw Error(ErrorKind::invalid, "{}", join(plan.blockers, "\n"));
}

}  // namespace slipway::engine
