#include "engine/engine.h"

#include <set>

#include "base/trace.h"
#include "core/model/addons.h"
#include "core/plan/planner.h"
#include "core/plan/roll.h"
#include "engine/addons.h"
#include "engine/execute.h"
#include "engine/foresight.h"
#include "engine/observe.h"
#include "engine/revisions.h"
#include "engine/steps/readiness.h"
#include "engine/steps/trial.h"

namespace slipway::engine {
namespace {

constexpr int kMostRounds = 6;

void check_names(const Request& request, const Cluster& cluster) {
  const std::string& only = request.options.only;
  if (!only.empty() && std::ranges::count(cluster.roster, only, &RosterEntry::group) == 0)
    group_named(request.spec, only);
  for (const std::string& name : request.options.skip) {
    const bool is_wanted = std::ranges::count(wanted_nodes(request.spec), name, &WantedNode::name) > 0;
    if (cluster.find_node(name) == nullptr && !is_wanted)
      throw Error(ErrorKind::invalid, "cluster {} has no node \"{}\" to skip", request.spec.name, name);
  }
  if (!cluster.created && !cluster.rescue && (!only.empty() || !request.options.skip.empty())) {
    throw Error(ErrorKind::invalid, "--only and --skip are for a cluster that has been ready once");
  }
}

StringMap stamps_for(const Spec& spec, ports::Store& store) {
  const Strings names = secret_names(spec);
  const StringMap all = names.empty() ? StringMap{} : store.secret_stamps();
  StringMap stamps;
  for (const std::string& name : names) {
    if (!all.contains(name)) {
      throw Error(ErrorKind::invalid, "the spec names the secret {}, and the store has none of that name", name)
          .next(fmt::format("`slipway secret set {} -c {}` stores one", name, spec.name));
    }
    stamps[name] = all.at(name);
  }
  return stamps;
}

// Against the last good spec, since nodes may be anywhere between that and this one; and against the latest, for what a
// failed attempt may have left.
std::vector<plan::Change> changes_of(Operation& operation, const Cluster& cluster) {
  std::vector<plan::Change> all;
  const Revision* good = cluster.last_good();
  if (good == nullptr) return all;
  for (const int revision : std::set{good->number, cluster.revision}) {
    for (plan::Change& change : plan::changes(operation.world.store.spec(revision), operation.spec)) {
      if (std::ranges::count(all, change.field, &plan::Change::field) == 0) all.push_back(std::move(change));
    }
  }
  if (cluster.secret_stamps.empty()) return all;
  const StringMap earlier = operation.world.store.cluster().value().secret_stamps;
  for (const auto& [name, stamp] : cluster.secret_stamps) {
    const bool is_for_nodes = name == operation.spec.http_proxy.secret || name == operation.spec.backup.secret ||
                              std::ranges::count(operation.spec.registries, name, &Registry::secret) > 0;
    if (!is_for_nodes || !earlier.contains(name) || earlier.at(name) == stamp) continue;
    all.push_back({name == operation.spec.http_proxy.secret ? "httpProxy.credentials"
                   : name == operation.spec.backup.secret   ? "backup.credentials"
                                                            : "registries.credentials",
                   "secret " + name, "its new value"});
  }
  return all;
}

bool has_accepted_versions(const Operation& operation, const Cluster& cluster) {
  const auto same = [&](const Revision* revision) {
    return revision != nullptr &&
           std::ranges::all_of(Strings{component::kApiserver, component::kEtcd}, [&](const std::string& name) {
             return revision->assets.program(name).version == cluster.assets->program(name).version;
           });
  };
  return cluster.created && !cluster.existing &&
         (operation.request.restores != 0 || same(cluster.last_good()) || same(&cluster.history.back()));
}

Plan plan_from(Operation& operation, const Observed& observed) {
  const Cluster cluster = operation.cluster();
  const PlanOptions& options = operation.request.options;
  ports::Assets& assets = operation.world.assets;
  return plan::make_plan({operation.spec, cluster, observed, options, changes_of(operation, cluster),
                          is_recorded(operation), has_accepted_versions(operation, cluster),
                          assets.source(operation.spec), options.upgrade_agents ? assets.agent().sha256 : ""});
}

// What is left to do. An agent that has just restarted a loop may miss one question.
Plan plan_again(Operation& operation, const std::set<std::string>& may_disrupt) {
  Plan plan;
  operation.wait_for("the nodes to answer",
                     [&] {
                       plan = plan_from(operation, observe(operation));
                       return join(plan.blockers, "; ");
                     },
                     {.limit = 20s, .pace = 250ms});
  std::erase_if(plan.steps, [](const Step& step) { return step.action == Action::record_spec; });
  for (const Step& step : plan.steps) {
    const bool is_surge = step.action == Action::remove_node && !step.deletes;
    const bool is_drastic = (step.disruptive && !is_surge) || step.deletes || step.action == Action::forget_node;
    if (!is_drastic || may_disrupt.contains(step.target)) continue;
    throw Error(ErrorKind::conflict, "the cluster has changed since the plan was made: {} now needs {}", step.target,
                action_name(step.action))
        .next("run the command again to see and approve the new plan");
  }
  return plan;
}

// The way to the nodes may be just what the change to the cloud mends: the bastion, or the ranges that may log in.
std::optional<Plan> plan_the_way_in(Operation& operation, const Observed& observed) {
  const bool any_answers =
      std::ranges::any_of(observed.nodes, [](const auto& node) { return node.second.state.has_value(); });
  if (!operation.spec.in_cloud() || operation.cluster().roster.empty() || any_answers) return std::nullopt;
  Plan plan;
  survey_new_machines(operation, plan);
  plan.warnings.emplace_back("no node answers, so the rest is planned once the cloud has changed");
  return plan.steps.empty() ? std::nullopt : std::optional(plan);
}

void forget_former_hosts(Operation& operation) {
  const std::map<std::string, Host> listed = hosts_of(operation.spec);
  operation.record([&](Cluster& cluster) {
    std::erase_if(cluster.hosts, [&](const auto& host) {
      return !listed.contains(host.first) && cluster.find_node(host.first) == nullptr;
    });
  });
}

// The record follows the keys, if a command was cut short between saving the one and the other.
void follow_keys(const ports::World& world, Cluster& cluster) {
  std::optional<ClusterKeys> keys = world.store.keys();
  if (!keys) return;
  if (keys->generation < cluster.keys.generation) {
    throw Error(ErrorKind::failed, "the store's keys for cluster {} are older than its record", cluster.name)
        .next("put the latest ones back, or make a new store with `slipway state recover`");
  }
  // Keys from before there were backups and rotations.
  if (keys->encryption.empty()) {
    const ClusterKeys fresh = world.pki.create_keys(cluster.name);
    choose_cipher(*keys, world.store.spec(cluster.revision).security.encryption);
    keys->backup_key = fresh.backup_key;
    keys->backup_recipient = fresh.backup_recipient;
    world.store.save(*keys);
  }
  if (facts_of(*keys) == cluster.keys) return;
  world.store.save(world.pki.observer(*keys));
  note_keys(cluster, *keys);
  world.store.save(cluster);
}

void resolve_members(const ports::World& world, Spec before, Request& request, Cluster& cluster) {
  // A group that is to grow takes back any node whose removal did not get far, before it makes a new one.
  for (const RosterEntry& node : cluster.roster) {
    const NodeGroup* was = group_of(before, node.name);
    const NodeGroup* group = group_of(request.spec, node.name);
    if (was == nullptr || group == nullptr || was->hosts || group->count <= was->count ||
        node_number(*group, node.name) == 0 || is_one_of(node.name, cluster.deleting))
      continue;
    std::vector<int>& numbers = before.headcount.numbers.try_emplace(was->name, resized({}, was->count)).first->second;
    const int number = node_number(*group, node.name);
    if (std::ssize(numbers) < group->count && !is_one_of(node.name, cluster.surge) &&
        !std::ranges::binary_search(numbers, number))
      numbers.insert(std::ranges::lower_bound(numbers, number), number);
  }
  if (const auto& asked = request.headcount) {
    for (const auto& [group, numbers] : asked->numbers) before.headcount.numbers[group] = numbers;
    for (const auto& [node, zone] : asked->zones) before.headcount.zones[node] = zone;
  }
  settle_headcount(request.spec, before);
  world.connector.assign_hosts(request.spec);
  // It may have given hosts back.
  if (const auto stored = request.spec.lists_hosts() ? world.store.cluster() : std::nullopt)
    cluster.hosts = stored->hosts;
  cluster.headcount = request.spec.headcount;
}

// Whatever has become of an apply, a backup has to say so.
void copy_store(Operation& operation, bool all_should_answer) {
  if (!operation.cluster().created || operation.spec.is_existing()) return;
  const trace::Span span("copying the store");
  for (const std::string& failure : operation.world.connector.copy_store()) {
    if (all_should_answer)
      operation.world.progress.warn("a controller's copy of the store was not renewed: " + failure);
  }
}

void converge(Operation& operation, const Plan& approved) {
  Plan plan = approved;
  const bool has_addon_steps = std::erase_if(plan.steps, [](const Step& step) { return step.is_for_addon(); }) > 0;
  std::set<std::string> may_disrupt;
  for (const Step& step : plan.steps) {
    if (step.disruptive || step.deletes || step.action == Action::settle_node || step.action == Action::forget_node)
      may_disrupt.insert(step.target);
  }
  const bool had_steps = !approved.steps.empty();
  // One of them may be what keeps the cluster from being ready.
  const bool addons_lead = has_addon_steps && plan.steps.empty() && operation.cluster().created;
  if (addons_lead) converge_addons(operation, approved);
  if (!addons_lead && network_goes_first(operation, approved)) converge_network(operation, approved);
  for (int round = 0; !plan.steps.empty(); ++round) {
    if (round == kMostRounds) {
      throw Error(ErrorKind::failed, "{} keeps needing {}: {}", plan.steps[0].target, action_name(plan.steps[0].action),
                  plan.steps[0].reason)
          .next("something else is changing it");
    }
    const int generation = operation.cluster().keys.generation;
    const std::vector<RosterEntry> before = operation.cluster().roster;
    execute(operation, plan);
    const Cluster cluster = operation.cluster();
    if (cluster.keys.generation != generation) round = -1;
    // Each node is replaced once, so this too comes to an end.
    for (const Step& step : plan.steps) {
      const auto old = std::ranges::find(before, step.target, &RosterEntry::name);
      if (step.action != Action::replace_node || !is_one_of(old->id, cluster.tombstones)) continue;
      may_disrupt.erase(step.target);
      round = -1;
    }
    plan = plan_again(operation, may_disrupt);
  }
  if (!operation.request.options.remove.empty()) return;

  std::vector<RosterEntry> nodes = operation.cluster().roster;
  const std::set<std::string> left_alone(plan.left_alone.begin(), plan.left_alone.end());
  std::erase_if(nodes, [&](const RosterEntry& node) { return left_alone.contains(node.name); });
  if (!addons_lead) converge_network(operation, approved);
  wait_until_ready(operation, nodes);
  if (had_steps) forget_former_hosts(operation);
  if (!had_steps && operation.cluster().created) return;
  if (has_addon_steps && !addons_lead) {
    // Whatever becomes of them, it is a cluster that can be changed.
    if (!operation.cluster().created) operation.record([](Cluster& cluster) { cluster.created = true; });
    converge_addons(operation, approved);
  }
  set_outcome(operation,
              left_alone.empty() && !leaves_addons_in_doubt(operation) ? Outcome::applied : Outcome::partial);
  if (!operation.cluster().created) operation.record([](Cluster& cluster) { cluster.created = true; });
}

}  // namespace

void refuse_if_newer(const Cluster& cluster) {
  if (cluster.written_by > *Version::parse(slipway_version())) {
    throw Error(ErrorKind::invalid, "cluster {} was last changed by Slipway {}, and this is {}", cluster.name,
                cluster.written_by.str(), slipway_version())
        .next("use that release or a later one");
  }
}

std::unique_ptr<Operation> begin(const ports::World& world, Request request) {
  const trace::Span span("reading the store");
  Cluster cluster = world.store.cluster().value_or(Cluster{.name = request.spec.name});
  refuse_if_newer(cluster);
  if (!cluster.id.empty() && world.store.fence().epoch != 0) follow_keys(world, cluster);
  if (!cluster.id.empty()) adopt(cluster, world.connector.joined());
  Spec latest = cluster.id.empty() ? Spec{} : world.store.spec(cluster.revision);
  latest.headcount = cluster.headcount;
  resolve_members(world, latest, request, cluster);
  check_names(request, cluster);
  cluster.secret_stamps = stamps_for(request.spec, world.store);
  for (const auto& [name, host] : hosts_of(request.spec)) {
    if (!is_one_of(name, request.options.skip) || !cluster.hosts.contains(name)) cluster.hosts[name] = host;
  }
  if (!cluster.id.empty()) {
    plan::refuse_illegal_fields(latest, request.spec, cluster);
    if (const Revision* good = cluster.last_good(); request.spec.in_cloud())
      plan::refuse_lost_zones(good != nullptr ? world.store.spec(good->number) : latest, latest, request.spec, cluster);
    if (!request.options.rescuing && !cluster.existing) plan::refuse_distant_release(request.spec, cluster);
    // A release that a failed attempt chose, and that the spec does not pin, is not kept on its account.
    const Revision* base = request.restores != 0 ? &rollback_target(cluster, request.restores) : cluster.last_good();
    const bool returns =
        base != nullptr &&
        (request.restores != 0 || (latest != request.spec && world.store.spec(base->number) == request.spec));
    cluster.assets = returns ? base->assets : world.assets.update(latest, cluster.assets.value(), request.spec);
    // One that the spec now asks for is no longer for the rollout alone.
    for (const WantedNode& node : wanted_nodes(request.spec)) std::erase(cluster.surge, node.name);
  }
  auto operation = std::make_unique<Operation>(world, std::move(request), std::move(cluster));
  if (world.store.fence().epoch != 0) fence_agents(*operation);
  return operation;
}

Plan make_plan(Operation& operation) {
  const trace::Span span("planning");
  if (operation.spec.is_existing()) operation.world.connector.existing();
  const Observed observed = observe(operation);
  const std::optional<Plan> way_in = plan_the_way_in(operation, observed);
  Plan plan = way_in ? *way_in : plan_from(operation, observed);
  if (!way_in) survey_new_machines(operation, plan);
  check_settings(operation, plan);
  plan_addons(operation, plan);
  if (operation.spec.network.plugin == NetworkPlugin::none && network_addon(operation.spec).empty() &&
      !operation.cluster().created)
    plan.warnings.emplace_back("no node will be Ready until you install a pod network, as an add-on named network can");
  for (const Strings& more : {cautions(operation, plan, observed), operation.world.assets.warnings(operation.spec)}) {
    plan.warnings.insert(plan.warnings.end(), more.begin(), more.end());
  }
  return plan;
}

Plan make_roll_plan(Operation& operation) {
  if (const auto rescue = operation.cluster().rescue) return {.blockers = {plan::unfinished(*rescue)}};
  const Observed observed = observe(operation);
  Plan plan = plan::plan_roll(operation.spec, operation.cluster(), observed, operation.request.options);
  for (std::string& caution : cautions(operation, plan, {})) plan.warnings.push_back(std::move(caution));
  return plan;
}

Strings roll(Operation& operation, Plan approved) {
  refuse_blockers(approved);
  execute(operation, approved);
  if (operation.plan_is_stale) {
    approved = make_roll_plan(operation);
    refuse_blockers(approved);
    execute(operation, approved);
    if (operation.plan_is_stale) throw Error(ErrorKind::failed, "an interrupted change could not be settled");
  }
  Strings nodes;
  for (const Step& step : approved.steps) nodes.push_back(step.target);
  return nodes;
}

void refuse_blockers(const Plan& plan) {
  if (!plan.blockers.empty()) throw Error(ErrorKind::invalid, "{}", join(plan.blockers, "\n"));
}

void apply(Operation& operation, const Plan& approved) {
  refuse_blockers(approved);
  if (!approved.steps.empty()) {
    operation.machines().preflight(operation.spec);
    // A key or a secret that is wrong must show before anything is touched.
    if (!operation.spec.is_existing()) secrets_for(operation, Role::controller);
    if (!is_recorded(operation)) add_revision(operation);
    copy_store(operation, false);
  }
  try {
    converge(operation, approved);
  } catch (const Error& error) {
    const bool is_verdict = error.kind() != ErrorKind::locked && error.kind() != ErrorKind::cancelled;
    if (is_verdict && operation.request.options.remove.empty()) set_outcome(operation, Outcome::failed);
    if (is_verdict) copy_store(operation, false);
    throw;
  }
  copy_store(operation, approved.left_alone.empty());
}

}  // namespace slipway::engine
