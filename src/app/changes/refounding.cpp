#include "app/changes/refounding.h"

#include "app/backups/backups.h"
#include "app/changes/aftermath.h"
#include "core/model/layout.h"
#include "core/render/node.h"
#include "engine/engine.h"
#include "engine/execute.h"
#include "engine/observe.h"
#include "engine/revisions.h"
#include "engine/steps/identity.h"
#include "engine/steps/members.h"
#include "engine/steps/readiness.h"
#include "engine/steps/rotation.h"
#include "engine/steps/steps.h"
#include "engine/steps/trial.h"

namespace slipway::app {
namespace {

using namespace component;

// An era gives etcd its first revision, so this leaves room for all that the last one can have written.
constexpr int64_t kShortestEra = 3600;

enum Stage { cloud, network, machines, enrolment };

Step step(Action action, const std::string& target, Stage stage) {
  return {
      .action = action, .target = target, .reason = "it is needed", .stage = stage, .width = stage == network ? 1 : 32};
}

bool leads(const RosterEntry& node, const Observed& observed) {
  return std::ranges::any_of(observed.etcd, [&](const EtcdView& view) {
    const auto own = std::ranges::find(view.members, true, &EtcdMember::healthy);
    return own != view.members.end() && own->leader && own->name == node.name;
  });
}

}  // namespace

Refounding::Refounding(Workspace& workspace, engine::Operation& operation, RestoreInProgress rescue)
    : workspace_(workspace),
      operation_(operation),
      rescue_(std::move(rescue)),
      observed_(engine::observe(operation, engine::AskApi::no)) {
  const Cluster cluster = operation.cluster();
  const Spec& spec = operation.spec;
  era_ = std::max(cluster.era + kShortestEra, unix_time());
  refuse_old_store();
  if (!cluster.site) machines_.steps.push_back(step(Action::create_network, spec.name, network));
  if (cluster.site && !observed_.network_running)
    machines_.steps.push_back(step(Action::start_network, spec.name, network));

  const std::vector<WantedNode> wanted = wanted_nodes(spec, cluster);
  for (const RosterEntry& node : cluster.roster)
    sort_node(node, std::ranges::count(wanted, node.name, &WantedNode::name) > 0);
  bool has_controller = std::ranges::any_of(present(Role::controller),
                                            [&](const RosterEntry& node) { return !is_one_of(node.name, lost_); });
  Step order = step(Action::change_cloud, spec.name, cloud);
  for (const auto& [name, group] : wanted_nodes(spec)) {
    if (is_one_of(name, operation.request.options.skip) ||
        (cluster.find_node(name) != nullptr && !is_one_of(name, lost_)))
      continue;
    const bool has_machine = observed_.nodes.contains(name) && observed_.nodes.at(name).machine;
    machines_.steps.push_back(
        step(has_machine && !spec.in_cloud() ? Action::start_machine : Action::create_machine, name, machines));
    order.machines.push_back(name);
    machines_.steps.push_back(step(Action::enroll_node, name, enrolment));
    notes_.push_back(name + (is_one_of(name, lost_)
                                 ? spec.in_cloud() ? " is gone, and is made anew; any volumes that it had are deleted"
                                                   : " is gone, and is made anew"
                                 : " is made"));
    has_controller |= group->role == Role::controller;
  }
  if (!has_controller) {
    throw Error(ErrorKind::invalid, "no controller can be reached:\n{}", join(notes_, "\n"))
        .next("give -f a spec that lists new machines in their place");
  }
  if (spec.in_cloud() && !order.machines.empty()) machines_.steps.push_back(order);
  std::ranges::stable_sort(machines_.steps, {}, &Step::stage);
  operation.machines().preflight(spec);
  engine::survey_new_machines(operation, machines_);
  engine::refuse_blockers(machines_);
  notes_.insert(notes_.end(), machines_.warnings.begin(), machines_.warnings.end());
  engine::secrets_for(operation, Role::controller);
}

void Refounding::sort_node(const RosterEntry& node, bool is_wanted) {
  const ObservedNode seen = observed_.nodes.contains(node.name) ? observed_.nodes.at(node.name) : ObservedNode{};
  const bool is_skipped = is_one_of(node.name, operation_.request.options.skip);
  // A local machine's disk can be read while it is off.
  const auto is_wiped = [&] {
    return !seen.machine->running && !operation_.spec.on_hosts() &&
           !workspace_.machines().read(node.name, layout::certificate("agent"), [](std::string_view) {});
  };
  const bool is_gone = !seen.machine || seen.blank || is_wiped() || is_one_of(node.name, operation_.cluster().deleting);
  if (!is_skipped && (is_gone || (!is_wanted && !seen.state))) {
    lost_.push_back(node.name);
    if (is_wanted) return;
    notes_.push_back(
        node.name + " is not in the spec and does not answer, so it is no longer a node" +
        (node.role == Role::controller ? "; keep it off until it is reset, or it may serve old data" : ""));
    return;
  }
  const auto group = std::ranges::find(operation_.spec.node_groups, node.group, &NodeGroup::name);
  if (group == operation_.spec.node_groups.end() || group->role != node.role) {
    throw Error(ErrorKind::invalid, "{} is still there, and the spec lacks its group {}", node.name, node.group)
        .next("keep the group for now, and remove it with a later apply");
  }
  if (!is_skipped && (!seen.machine->running || !observed_.network_running)) {
    machines_.steps.push_back(step(Action::start_machine, node.name, machines));
    notes_.push_back(node.name + " is stopped, and is started");
  } else if (is_skipped || !seen.state) {
    away_.push_back(node.name);
    notes_.push_back(fmt::format(
        "{} {}; once it is back, `slipway apply` {}", node.name, is_skipped ? "is left out" : "does not answer",
        node.role == Role::controller ? "sets its data aside and makes it a member" : "updates it"));
  }
}

void Refounding::refuse_old_store() const {
  const Cluster cluster = operation_.cluster();
  for (const auto& [name, node] : observed_.nodes) {
    if (!node.state || !node.state->config) continue;
    if (node.state->config->key_generation <= cluster.keys.generation && node.state->config->era <= cluster.era)
      continue;
    throw Error(ErrorKind::invalid, "{} has later keys than this store, which must be an old copy", name)
        .next("use the latest one, or make one with `slipway state recover`");
  }
}

std::vector<RosterEntry> Refounding::present(std::optional<Role> role) const {
  std::vector<RosterEntry> nodes = operation_.cluster().roster;
  std::erase_if(nodes, [&](const RosterEntry& node) {
    return is_one_of(node.name, away_) || node.role != role.value_or(node.role);
  });
  return nodes;
}

bool Refounding::is_founded() const {
  const Cluster cluster = operation_.cluster();
  return cluster.rescue && cluster.rescue->source == rescue_.source && cluster.rescue->founded &&
         std::ranges::none_of(cluster.etcd_members, [&](const auto& member) {
           return is_one_of(member.first, away_) || is_one_of(member.first, lost_);
         });
}

void Refounding::commit() {
  if (std::exchange(committed_, true)) return;
  const bool resumes = is_founded();
  const auto note = [&](Cluster& cluster) {
    if (!resumes) {
      cluster.rescue = rescue_;
      cluster.era = era_;
    }
    const std::map<std::string, Host> listed = hosts_of(operation_.spec);
    for (const std::string& name : lost_) {
      engine::add_tombstone(cluster, *cluster.find_node(name));
      engine::drop_from_roster(cluster, name);
      if (!listed.contains(name)) cluster.hosts.erase(name);
    }
  };
  const bool has_revision = operation_.cluster().rescue && engine::is_recorded(operation_);
  has_revision ? operation_.record(note) : engine::add_revision(operation_, note);
  operation_.world.store.journal("begin", "found-etcd-anew", rescue_.source);
}

void Refounding::gather_nodes() {
  const bool makes_nodes = std::ranges::count(machines_.steps, Action::enroll_node, &Step::action) > 0;
  if (makes_nodes || !lost_.empty()) commit();
  engine::execute(operation_, machines_);
  if (!machines_.steps.empty()) {
    observed_ = engine::observe(operation_, engine::AskApi::no);
    refuse_old_store();
  }
  for (const RosterEntry& node : present()) {
    if (observed_.nodes.at(node.name).distrusted) away_.push_back(node.name);
  }
  if (present(Role::controller).empty()) throw Error(ErrorKind::failed, "no controller knows this store's authorities");
  const std::vector<RosterEntry> nodes = present();
  operation_.for_each(
      nodes.size(), [&](size_t i) { with_context(nodes[i].name, [&] { engine::follow_move(operation_, nodes[i]); }); });
}

void Refounding::prepare(const os::Path& snapshot, bool salvaged) {
  const Cluster cluster = operation_.cluster();
  const Program& tool = restorer_in(*cluster.assets);
  EtcdRestore order{era_, {}, os::sha256_of_file(snapshot), layout::asset(tool.sha256, tool.name), salvaged};
  const std::vector<RosterEntry> founders = present(Role::controller);
  for (const RosterEntry& node : founders)
    order.peer_urls[node.name] = "https://" + Endpoint{node.addresses.front(), operation_.spec.etcd.peer_port}.str();
  operation_.for_each(founders.size(), [&](size_t i) {
    operation_.say(founders[i].name, "taking the snapshot in");
    with_context(founders[i].name, [&] {
      engine::stage_for(operation_, render::node_config(operation_.spec, cluster, founders[i]));
      operation_.retry("its agent", [&] { workspace_.shared_agents().prepare(founders[i], order, snapshot); });
    });
  });
}

void Refounding::switch_over(const StoreCopy* earlier) {
  operation_.stop_if_asked();
  commit();
  ClusterKeys keys = operation_.keys();
  keys.authorities[authority::kEtcd] = engine::fresh_keys(operation_).authorities.at(authority::kEtcd);
  keys.other_authorities.erase(authority::kEtcd);
  if (earlier != nullptr) keep_reading(keys, earlier->keys);
  operation_.change_keys(std::move(keys));

  const std::vector<RosterEntry> founders = present(Role::controller);
  const auto on_each = [&](const std::vector<RosterEntry>& nodes, const char* activity,
                           void (protocol::AgentsClient::*call)(const RosterEntry&, int64_t)) {
    operation_.for_each(nodes.size(), [&](size_t i) {
      operation_.say(nodes[i].name, activity);
      operation_.retry(nodes[i].name, [&] { (workspace_.shared_agents().*call)(nodes[i], era_); },
                       {.to_the_end = true});
    });
  };
  // A leader that stopped together with its followers would wait 7 s for one of them to take over.
  std::vector<RosterEntry> followers;
  std::vector<RosterEntry> leaders;
  for (const RosterEntry& node : founders) (leads(node, observed_) ? leaders : followers).push_back(node);
  for (const auto& nodes : {followers, leaders})
    on_each(nodes, "stopping its control plane", &protocol::AgentsClient::halt);
  on_each(founders, "setting its old data aside", &protocol::AgentsClient::adopt);
  operation_.record([&](Cluster& cluster) {
    cluster.etcd_members.clear();
    for (const RosterEntry& node : founders) cluster.etcd_members[node.name] = "";
    cluster.rescue->founded = cluster.created = true;
    if (earlier != nullptr) expect_objects_of(earlier->cluster, cluster);
  });
}

void Refounding::start_etcd() {
  const Cluster cluster = operation_.cluster();
  const std::vector<RosterEntry> nodes = present();
  operation_.for_each(nodes.size(), [&](size_t i) {
    const RosterEntry& node = nodes[i];
    const bool is_member = cluster.etcd_members.contains(node.name);
    if (node.role == Role::controller && !is_member) return;
    with_context(node.name, [&] {
      const std::optional<NodeConfig> config = engine::state_of(operation_, node).config;
      if (!config || config->find(kKubelet) == nullptr) engine::load_images(operation_, node);
      operation_.say(node.name, is_member ? "starting etcd" : "restarting its kubelet");
      Strings components = kOfEveryNode;
      components.push_back(kEtcd);
      // A trial that was cut short has nothing to go back to now.
      operation_.retry("its agent", [&] { operation_.agents().keep_config(node); });
      engine::deliver(operation_, node, components, Trial::no, kApiAndItsClients);
    });
  });

  const std::vector<RosterEntry> founders = cluster.serving_controllers();
  StringMap members;
  operation_.wait_for("etcd", [&]() -> std::string {
    const plan::Quorum quorum = engine::survey_etcd(operation_, away_);
    for (const RosterEntry& node : founders) {
      const EtcdMember* member = quorum.member_of(node);
      const std::string awaited = engine::awaited_by(node, operation_.agents().status(node), {kEtcd});
      if (member == nullptr || !member->healthy)
        return node.name + " is " + (awaited.empty() ? "not healthy" : awaited);
      members[node.name] = member->id;
    }
    return "";
  });
  operation_.record([&](Cluster& record) { record.etcd_members = members; });
}

void Refounding::start_api() {
  const Cluster cluster = operation_.cluster();
  const std::vector<RosterEntry> founders = cluster.serving_controllers();
  // Their holders have all ended, and their successors would wait for each to run out.
  Strings leases = {"masterleases/", "leases/kube-system/" + kControllerManager, "leases/kube-system/" + kScheduler,
                    "leases/" + layout::kNamespace + "/"};
  for (std::string& lease : leases) lease = etcd_prefix(operation_.spec) + "/" + lease;
  operation_.retry("etcd", [&] { workspace_.shared_agents().forget(founders.front(), leases); });
  operation_.machines().expose_api(render::api_backends(operation_.spec, cluster));
  operation_.for_each(founders.size(), [&](size_t i) {
    operation_.say(founders[i].name, "starting its control plane");
    with_context(founders[i].name, [&] {
      engine::deliver(operation_, founders[i], kApiAndItsClients, Trial::no);
      engine::prove(operation_, founders[i], {kApiserver});
    });
  });
  operation_.retry("the API", [&] { operation_.kubernetes().check_ready(); });
}

void Refounding::finish(const StoreCopy* earlier) {
  commit();
  start_etcd();
  start_api();
  operation_.say(operation_.spec.name, "removing what is out of date");
  tidy_up(workspace_, operation_, earlier, away_);
  operation_.record([](Cluster& cluster) { cluster.rescue.reset(); });
  operation_.world.store.journal("end", "found-etcd-anew", rescue_.source);
  apply_the_rest(operation_);
}

void apply_the_rest(engine::Operation& operation) {
  try {
    const Plan rest = engine::make_plan(operation);
    engine::apply(operation, rest);
  } catch (const Error& error) {
    throw Error(error.kind() == ErrorKind::invalid ? ErrorKind::failed : error.kind(),
                "etcd and the API are back, but: {}", error.what())
        .next("see `slipway status`; `slipway apply` does the rest");
  }
}

}  // namespace slipway::app
