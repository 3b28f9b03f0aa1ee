// Restoring a backup, and recovering from the loss of quorum.
#include "core/plan/restore.h"
#include "core/plan/changes.h"
#include "core/plan/moves.h"
#include "core/plan/pools.h"
#include "engine/converge.h"
#include "engine/execute.h"
#include "engine/intents/proposal.h"
#include "engine/observe.h"
#include "engine/planning.h"
#include "engine/revisions.h"
#include "engine/steps/identity.h"
#include "engine/steps/steps.h"
#include "engine/steps/trial.h"

namespace slipway::engine {
namespace {

using plan::RestoreStage;

// An era gives etcd its first revision, so this leaves room for all that the last one can have written.
constexpr int64_t kShortestEra = 3600;
constexpr int kMostGatherings = 3;

struct Restoring {
  std::shared_ptr<Operation> operation;
  plan::RestoreSource source;
  plan::RestorePlan planned;
  Observed observed;                         // that it was planned from
  std::optional<RestoreInProgress> implied;  // by the history, where the record has none
};

void plan_restore(Restoring& run) {
  Operation& operation = *run.operation;
  Cluster cluster = operation.cluster();
  if (run.implied) cluster.finishing = run.implied;
  run.observed = observe(operation, AskApi::no);
  for (auto& [name, node] : run.observed.nodes) {
    if (node.machine && !node.machine->running && cluster.find_node(name) != nullptr)
      node.blank = operation.machines().has_lost_disk(name);
  }
  run.planned = plan::plan_restore(operation.spec, cluster, run.observed, operation.request.options, run.source);
  Plan& plan = run.planned.plan;
  const size_t own = plan.steps.size();
  plan::add_pool_steps(plan, operation.world.pools.changes());
  if (run.planned.gathering > 0) run.planned.gathering += plan.steps.size() - own;
  if (plan.has(Action::create_machine)) survey_new_machines(operation, plan);
  if (plan.has(Action::copy_etcd_data)) {
    const RosterEntry survivor = operation.node(run.source.survivor);
    bool has_data = false;
    operation.retry(survivor.name, [&] { has_data = operation.agents().vitals(survivor).has_etcd_data; },
                    {.limit = 20s});
    if (!has_data)
      throw Error(ErrorKind::invalid, "{} does not have etcd's data", survivor.name)
          .next("name another controller, or use `slipway restore`");
  }
}

// The first release kept no record of a restore once its API was back, but for the revision that it had made.
bool is_left_by_first_release(const Cluster& cluster, const std::string& lead) {
  if (cluster.era == 0 || cluster.rescue || cluster.finishing) return false;
  const Revision& last = cluster.history.back();
  return last.outcome != Outcome::applied && (last.message == lead || last.message.starts_with(lead + ": "));
}

// How the history begins its line.
std::string lead_of(const plan::RestoreSource& source) {
  return source.survivor.empty() ? "restore of the backup from " + source.time : "recovery from " + source.survivor;
}

// What the machines say once they run may change the rest.
void gather_nodes(Restoring& run) {
  Operation& operation = *run.operation;
  const RestoreStage approved = run.planned.stage;
  for (int round = 0; run.planned.gathering > 0; ++round) {
    if (round == kMostGatherings)
      throw Error(ErrorKind::failed, "its machines keep stopping").next("see `slipway status`");
    Plan machines = run.planned.plan;
    machines.steps.resize(run.planned.gathering);
    execute(operation, machines);
    for (const Step& step : machines.steps) {
      if (step.action == Action::enroll_node) state_of(operation, operation.node(step.target));
    }
    plan_restore(run);
    refuse_blockers(run.planned.plan);
    if (run.planned.stage != approved)
      throw Error(ErrorKind::conflict, "the cluster has changed since the plan was made")
          .next("run the command again to see and approve the new plan");
  }
  for (const RosterEntry& node : operation.cluster().roster) {
    const auto seen = run.observed.nodes.find(node.name);
    const bool takes_part =
        seen != run.observed.nodes.end() && seen->second.state && !is_one_of(node.name, operation.request.options.skip);
    if (takes_part && approved != RestoreStage::finish && plan::where_it_is(operation.spec, node, seen->second) != node)
      on_node(node.name, [&] { follow_move(operation, node); });
  }
}

// An apply like any other, and so is resumed by one too.
void apply_the_rest(const Change& change, const std::shared_ptr<Operation>& running,
                    const std::optional<Plan>& approved) {
  Operation& operation = *running;
  const std::string command = operation.cluster().finishing.value().command;
  try {
    const Plan plan = approved ? *approved : make_plan(operation);
    // Which add-ons a rollback has to remove shows only in the restored data.
    if (!approved && !plan.deletions().empty()) change.approve({running, plan});
    apply(operation, plan);
  } catch (const Error& error) {
    throw Error(error.kind(), "the data is in place and etcd has run on it, but: {}", error.what())
        .next(fmt::format("see `slipway status`; `{}` does the rest, and keeps what has been written since", command));
  }
  if (operation.cluster().history.back().outcome != Outcome::applied) return set_outcome(operation, Outcome::partial);
  operation.record([](Cluster& cluster) { cluster.finishing.reset(); });
}

Proposal propose_restoring(Change& change, Request request, const plan::RestoreSource& source, RestoreRun own,
                           const std::string& question) {
  request.options.restoring = request.options.skip_unreachable = true;
  if (request.restores == 0) request.message = prefixed(lead_of(source), request.message);
  change.world.machines.expect_new_hosts();
  const auto run = std::make_shared<Restoring>(Restoring{change.open(request), source});
  Operation& operation = *run->operation;
  // For a new cluster. It only fills the cache.
  if (!operation.cluster().assets) fetch_assets(operation, {Action::fetch_assets, request.spec.name});
  plan::refuse_unreadable_data(own.backup ? own.backup->assets : change.cluster().assets.value(),
                               operation.cluster().assets.value(), own.backup ? "the backup" : "the data");
  if (is_left_by_first_release(operation.cluster(), lead_of(source))) {
    run->implied = own.record;
    run->implied->founded = true;
  }
  plan_restore(*run);
  operation.machines().preflight(operation.spec);
  secrets_for(operation, Role::controller);

  const RestoreStage stage = run->planned.stage;
  const int64_t earlier = std::max(operation.cluster().era, own.backup ? own.backup->state.cluster.era : 0);
  if (stage == RestoreStage::replace_data) own.era = std::max(earlier + kShortestEra, change.world.clock.unix_time());
  operation.restore = std::move(own);
  change.result.only_finished = stage != RestoreStage::replace_data;
  change.result.resume_with = operation.restore.record.command;

  std::optional<Plan> rest;
  if (stage == RestoreStage::finish && run->planned.gathering == 0) rest = make_plan(operation);
  Proposal proposal{run->operation, rest.value_or(run->planned.plan),
                    change.result.only_finished
                        ? "An earlier run has put the data in place, and it stays as it is now. Finish that run?"
                        : question};
  // Those that are lost are given up by the command itself.
  proposal.named = run->planned.plan.deletions();
  proposal.carry_out = [&change, run, rest] {
    Operation& running = *run->operation;
    if (run->planned.stage == RestoreStage::finish) {
      if (run->implied) running.record([&](Cluster& cluster) { cluster.finishing = run->implied; });
      note_another_attempt(running);
    }
    if (!rest) {
      gather_nodes(*run);
      execute(running, run->planned.plan);
    }
    apply_the_rest(change, run->operation, rest);
  };
  return proposal;
}

Proposal propose_backup(Change& change, Request request, const std::shared_ptr<const ports::Backup>& backup,
                        RestoreInProgress record, bool anew) {
  const Cluster cluster = change.world.store.cluster().value_or(Cluster{});
  const Cluster& of = backup->state.cluster;
  const std::string& time = backup->manifest.time;
  if (!cluster.id.empty() && cluster.id != of.id && !is_one_of(of.id, cluster.ancestors)) {
    throw Error(ErrorKind::invalid, "the backup is of another cluster: {} (id {}), and not {} (id {})", of.name, of.id,
                cluster.name, cluster.id)
        .next("to make a new cluster of it, give -f a spec with a name that the store does not have");
  }
  plan::refuse_other_ranges(backup->spec, request.spec);
  if (cluster.id.empty()) change.world.store.offer_secrets(backup->state);
  record.source = backup->manifest.snapshot_sha256;
  const std::string question =
      cluster.created ? fmt::format("Put cluster {} back to {}, and lose every write since?", cluster.name, time)
                      : fmt::format("Make cluster {} on {}, with the data that {} had at {}?", request.spec.name,
                                    count_of(wanted_nodes(request.spec).size(), "new node"), of.name, time);
  Proposal proposal = propose_restoring(
      change, std::move(request), {.id = record.source, .time = time, .anew = anew},
      {.record = record, .backup = backup, .snapshot = backup->snapshot, .sha256 = record.source}, question);
  if (!cluster.id.empty() && cluster.id != of.id)
    proposal.plan.warnings.push_back(
        fmt::format("the backup is of {} (id {}), which this cluster was once restored from", of.name, of.id));
  if (cluster.id.empty() && !of.loaded_images.empty())
    proposal.plan.warnings.emplace_back("a backup holds no images, so run `slipway image load` again afterwards");
  change.result.restored_to = time;
  return proposal;
}

}  // namespace

Proposal propose(Change& change, const intent::Restore& wanted) {
  const Cluster cluster = change.world.store.cluster().value_or(Cluster{});
  const std::optional<RestoreInProgress>& earlier = cluster.rescue ? cluster.rescue : cluster.finishing;
  const bool is_latest = lower(trim(wanted.backup)) == "latest";
  // A newer backup may have been made since the run that this one resumes.
  const std::string name =
      is_latest && earlier && !earlier->latest.empty() && !wanted.anew ? earlier->latest : wanted.backup;
  const auto backup = wanted.opened ? wanted.opened : change.world.backups.open(name, wanted.key);
  return propose_backup(change, change.request, backup,
                        {.command = fmt::format("slipway restore {} -c {}", backup->name, change.request.spec.name),
                         .latest = is_latest ? backup->name : ""},
                        wanted.anew);
}

Proposal propose_rollback_by_restore(Change& change, const std::string& refusal) {
  const auto backup =
      change.world.backups.from_before_upgrade(rollback_target(change.cluster(), change.request.restores));
  if (!backup) {
    throw Error(ErrorKind::invalid, "{}\nno controller has a backup from before the upgrade", refusal)
        .next("`slipway restore BACKUP -f SPEC` takes one from elsewhere");
  }
  Proposal proposal =
      propose_backup(change, change.request, backup, {"slipway rollback -c " + change.request.spec.name}, false);
  if (!refusal.empty()) proposal.plan.warnings.insert(proposal.plan.warnings.begin(), refusal);
  // Whoever asks for a rollback may not expect to lose anything.
  std::erase_if(proposal.named, [](const Deletion& deletion) { return deletion.kind == Deletion::Kind::writes; });
  return proposal;
}

Proposal propose(Change& change, const intent::Recover& wanted) {
  const Cluster cluster = change.cluster();
  const RosterEntry* survivor = cluster.find_node(wanted.survivor);
  if (survivor == nullptr || survivor->role != Role::controller)
    throw Error(ErrorKind::invalid, "{} is {}, and has none of etcd's data", wanted.survivor,
                survivor == nullptr ? "no node" : "a worker");
  if (is_one_of(survivor->name, change.request.options.skip))
    throw Error(ErrorKind::invalid, "{} cannot be skipped", survivor->name);
  return propose_restoring(
      change, change.request, {.id = survivor->name, .survivor = survivor->name, .anew = wanted.anew},
      {{fmt::format("slipway recover {} -c {}", survivor->name, cluster.name), survivor->name}},
      fmt::format("Bootstrap etcd again from the data on {}, and lose any write that had not reached it?",
                  survivor->name));
}

}  // namespace slipway::engine
