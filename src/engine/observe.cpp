#include "engine/observe.h"

#include <set>
#include "engine/foresight.h"

namespace slipway::engine {
namespace {

// Runs a call whose failure is itself an answer, and returns the reason.
std::string failure_of(const std::function<void()>& call, Cause* cause = nullptr) {
  try {
    call();
    return "";
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked) throw;
    if (cause != nullptr) *cause = error.cause();
    return error.what();
  }
}

// A node that seems silent is deleted with no drain, or left running with old data, so one lost request must not decide
// that. A call that takes long to fail is not made again.
std::string lasting_failure_of(Operation& operation, const std::function<void()>& call, Cause* cause = nullptr) {
  const Duration began = operation.world.clock.now();
  for (int tries = 1;; ++tries) {
    std::string failure = failure_of(call, cause);
    if (failure.empty() || tries == 3 || operation.world.clock.now() - began > 500ms) return failure;
  }
}

bool is_on(const Observed& observed, const std::string& name) {
  const auto node = observed.nodes.find(name);
  return observed.network_running && node != observed.nodes.end() && node->second.machine->running;
}

}  // namespace

Observed observe(Operation& operation, AskApi ask_api) {
  const Cluster cluster = operation.cluster();
  if (cluster.id.empty()) return {};
  Observed observed = operation.machines().observe();
  if (!observed.network_running) return observed;

  // Credentials that the store cannot give are the store's fault, and say nothing of the nodes.
  if (!cluster.roster.empty()) operation.agents();
  std::vector<EtcdView> views(cluster.roster.size());
  operation.for_each(cluster.roster.size() + 1, [&](size_t turn) {
    if (turn == 0) {
      if (cluster.created && ask_api == AskApi::yes)
        lasting_failure_of(operation, [&] {
          observed.objects = operation.kubernetes().nodes();
          observed.lacks_dns_record = !operation.kubernetes().has_dns_record();
          if (operation.spec.network.plugin == NetworkPlugin::builtin && !cluster.enforces_policies)
            observed.unenforced_policies = operation.kubernetes().network_policies();
        });
      return;
    }
    const RosterEntry& entry = cluster.roster[turn - 1];
    if (!is_on(observed, entry.name)) return;
    ObservedNode& node = observed.nodes.at(entry.name);
    Cause cause = Cause::other;
    node.unreachable = lasting_failure_of(
        operation, [&] { node.state = operation.agents().state(entry); }, &cause);
    if (!node.state) {
      failure_of([&] {
        node.blank = operation.machines().public_key(entry.name) != entry.public_key;
        // One that joined by a token has no other way in than its agent.
        node.distrusted =
            !node.blank && cause == Cause::unknown_ca && (!entry.joined || cluster.hosts.contains(entry.name));
      });
    } else if (cluster.created && node.state->status.runs(component::kEtcd)) {
      failure_of([&] { views[turn - 1] = operation.agents().etcd(entry); });
    }
  });
  std::erase_if(views, [](const EtcdView& view) { return view.members.empty(); });
  observed.etcd = std::move(views);
  return observed;
}

std::optional<NodeStatus> status_if_any(Operation& operation, const RosterEntry& node) {
  std::optional<NodeStatus> status;
  lasting_failure_of(operation, [&] { status = operation.agents().status(node); });
  return status;
}

void fence_agents(Operation& operation) {
  const Cluster cluster = operation.cluster();
  if (cluster.roster.empty()) return;
  const Observed machines = operation.machines().observe();
  for (int round = 0; round < 2; ++round) {
    const Fence own = operation.world.store.fence();
    std::vector<Fence> seen(cluster.roster.size(), own);
    operation.for_each(seen.size(), [&](size_t i) {
      if (is_on(machines, cluster.roster[i].name))
        failure_of([&] { seen[i] = operation.agents().fence(cluster.roster[i]); });
    });
    if (std::ranges::count(seen, own) == std::ssize(seen)) return;
    // The store was put back from a copy. Had the lock been lost instead, this would throw.
    operation.world.store.raise_fence_above(std::ranges::max(seen, {}, &Fence::epoch).epoch);
  }
  throw Error(ErrorKind::locked, "another copy of this store is being used on cluster {} right now", cluster.name);
}

void survey_new_machines(Operation& operation, Plan& plan) {
  // Such a host has its preflight once the former node is off it.
  const auto is_wiped_first = [&](const std::string& node) {
    return std::ranges::any_of(
        plan.steps, [&](const Step& step) { return step.action == Action::wipe_host && step.target == node; });
  };
  Strings names;
  for (const Step& step : plan.steps) {
    if (step.action == Action::create_machine && !is_wiped_first(step.target)) names.push_back(step.target);
  }
  // A cloud that would refuse a deletion must say so before the node has left etcd.
  const bool deletes = std::ranges::any_of(plan.steps, &Step::deletes_node);
  if (names.empty() && !(operation.spec.in_cloud() && (operation.request.options.addons || deletes))) return;
  const Survey survey = operation.machines().survey(operation.spec, names);
  if (!survey.silence.empty())
    (deletes ? plan.blockers : plan.warnings).push_back("the cloud could not be asked: " + survey.silence);
  if (survey.changes.contains("") && std::ranges::count(plan.steps, Action::change_cloud, &Step::action) == 0) {
    std::erase_if(plan.steps, [](const Step& step) { return step.action == Action::record_spec; });
    plan.steps.insert(plan.steps.begin(), {Action::change_cloud, operation.spec.name, "it differs from the spec"});
  }
  for (Step& step : plan.steps) {
    const auto changes = survey.changes.find(step.action == Action::change_cloud ? "" : step.target);
    if (changes != survey.changes.end() &&
        (step.action == Action::change_cloud || step.action == Action::create_machine))
      step.details = changes->second;
    const bool is_network = step.action == Action::create_network;
    const auto note = survey.notes.find(is_network ? "" : step.target);
    if (note != survey.notes.end() && (is_network || step.action == Action::create_machine)) {
      step.reason += "; " + note->second;
      if (!step.effect.empty()) step.effect += "; " + note->second;
    }
  }
  plan.blockers.insert(plan.blockers.end(), survey.problems.begin(), survey.problems.end());
  plan.warnings.insert(plan.warnings.end(), survey.warnings.begin(), survey.warnings.end());
}

Strings cautions(Operation& operation, const Plan& plan, const Observed& observed) {
  const Cluster cluster = operation.cluster();
  Strings drained;
  for (const Step& step : plan.steps) {
    if (step.disruptive && cluster.roster.size() > 1) drained.push_back(step.target);
  }
  Strings found;
  if (!drained.empty()) {
    const std::string failure = failure_of([&] { found = operation.kubernetes().cautions(drained); });
    if (!failure.empty()) found.push_back("the pods to be drained could not be checked: " + failure);
    if (failure.empty()) std::ranges::move(stranded_pods(operation, plan), std::back_inserter(found));
  }

  const Version& wanted = operation.spec.kubernetes.version;
  std::set<std::string> doomed;
  for (const RosterEntry& node : cluster.controllers()) {
    const auto seen = observed.nodes.find(node.name);
    if (seen == observed.nodes.end() || !seen->second.state || !seen->second.state->config) continue;
    const Component* api = seen->second.state->config->find(component::kApiserver);
    if (api == nullptr || Version::parse(api->version)->minor >= wanted.minor) continue;
    const std::string failure = failure_of([&] {
      for (const auto& [name, release] : operation.agents().doomed_apis(node)) {
        if (Version::parse(release + ".0").value_or(Version{99}) > wanted) continue;
        doomed.insert(fmt::format("{} is still in use, and Kubernetes {} removes it", name, release));
      }
    });
    if (!failure.empty())
      found.push_back(fmt::format("{} could not say which APIs are in use: {}", node.name, failure));
  }
  found.insert(found.end(), doomed.begin(), doomed.end());
  return found;
}

}  // namespace slipway::engine
