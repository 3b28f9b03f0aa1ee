#include "app/status/status.h"

#include <algorithm>

#include "adapters/os/user.h"
#include "app/status/status_advice.h"
#include "app/workspace/addons.h"
#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"
#include "core/plan/moves.h"
#include "core/plan/planner.h"
#include "engine/steps/identity.h"

namespace slipway::app {
namespace {

// What one node's agent said.
struct Answer {
  std::optional<NodeStatus> status;
  std::optional<EtcdView> etcd;
  std::optional<Vitals> vitals;
  std::string silence;
};

bool is_running(const Observed& observed, const std::string& node) {
  const auto found = observed.nodes.find(node);
  return observed.network_running && found != observed.nodes.end() && found->second.machine->running;
}

std::string unfinished_revision(const Cluster& cluster) {
  const Outcome outcome = cluster.history.back().outcome;
  if (outcome == Outcome::applied) return "";
  return fmt::format("revision {} is not applied in full ({}); see `slipway history`", cluster.revision,
                     outcome_name(outcome));
}

class Census {
 public:
  explicit Census(Workspace& workspace)
      : workspace_(workspace),
        cluster_(workspace.cluster()),
        observed_(workspace.machines().observe()),
        agents_(workspace.agents(cluster_)),
        answers_(cluster_.roster.size()) {
    report_ = {cluster_.name, cluster_.revision, api_url(spec_, cluster_)};
  }

  StatusReport take() && {
    if (!cluster_.created) fault("the cluster has never been ready; the command that was making it resumes");
    if (const std::string warning = unfinished_revision(cluster_); cluster_.created && !warning.empty())
      report_.warnings.push_back(warning);
    if (cluster_.rescue) fault(plan::unfinished(*cluster_.rescue));
    if (const auto& rotation = cluster_.keys.rotation) {
      report_.warnings.push_back(fmt::format("the rotation of {} is not finished; `{}` goes on with it",
                                             describe_subjects(rotation->subjects), plan::command_for(*rotation)));
    }
    if (cluster_.site && !observed_.network_running) fault("the cluster is stopped; `slipway start` starts it");
    parallel_for(answers_.size() + 1, [&](size_t i) { i < answers_.size() ? ask_agent(i) : ask_api(); });
    if (!api_failure_.empty()) fault(api_failure_);
    for (size_t i = 0; i < answers_.size(); ++i) report_node(cluster_.roster[i], answers_[i]);
    report_etcd();
    report_vitals();
    if (report_.healthy) ask_dns();
    if (report_.healthy) report_backends();
    if (api_failure_.empty() && observed_.network_running) report_addons();
    advise();
    if (has_network_policy_ && spec_.network.plugin == NetworkPlugin::builtin) {
      report_.warnings.emplace_back("a NetworkPolicy exists, but the built-in pod network does not enforce any");
    }
    return std::move(report_);
  }

 private:
  void fault(std::string warning) {
    report_.healthy = false;
    report_.warnings.push_back(std::move(warning));
  }

  void ask_agent(size_t i) {
    const RosterEntry& node = cluster_.roster[i];
    if (!is_running(observed_, node.name)) return;
    try {
      answers_[i].status = agents_->status(node);
      answers_[i].vitals = agents_->vitals(node);
      if (node.role == Role::controller) answers_[i].etcd = agents_->etcd(node);
      if (answers_[i].etcd && answers_[i].etcd->era != cluster_.era) answers_[i].etcd.reset();
    } catch (const Error& error) {
      answers_[i].silence = error.what();
    }
  }

  void ask_api() {
    if (!observed_.network_running || !cluster_.site) return;
    // The first request may go to an apiserver that has just failed, which says nothing of the others.
    for (int tries = cluster_.controllers().size() > 1 ? 2 : 1; tries > 0; --tries) {
      try {
        const auto api = workspace_.api(cluster_);
        objects_ = api->nodes();
        has_network_policy_ =
            !dig(api->client().get("/apis/networking.k8s.io/v1/networkpolicies?limit=1"), "/items").empty();
        return api_failure_.clear();
      } catch (const Error& error) {
        api_failure_ = error.what();
      }
    }
  }

  void report_addons() {
    try {
      const addons::Overview overview = addon_overview(workspace_);
      report_.paused = overview.pause.has_value();
      for (std::string& warning : addon_warnings(overview)) report_.warnings.push_back(std::move(warning));
    } catch (const Error& error) {
      report_.warnings.push_back(fmt::format("the add-ons cannot be listed: {}", error.what()));
    }
  }

  void ask_dns() {
    std::string failure;
    const auto answers = [&] {
      try {
        agents_->check_dns(cluster_.roster.front());
        return true;
      } catch (const Error& error) {
        failure = error.what();
        return false;
      }
    };
    if (!poll_until(2s, answers)) fault(failure);
  }

  void report_node(const RosterEntry& node, const Answer& answer) {
    NodeReport& row = report_.nodes.emplace_back(
        NodeReport{node.name, node.group, node.role, node.addresses.front().str(), is_running(observed_, node.name)});
    const KubeNode& object = objects_[node.name];
    row.ready = row.running && object.ready && (!answer.status || answer.status->boot_id == object.boot_id);
    if (!row.running) {
      if (!cluster_.site->api)
        fault(node.name + " is blank: its host no longer has Slipway; `slipway apply` makes a new node of it");
      else if (observed_.network_running)
        fault(fmt::format("{0} is stopped; `slipway node start {0}` starts it", node.name));
      return;
    }
    if (!row.ready && api_failure_.empty())
      fault(node.name + " is not Ready" + (object.reason.empty() ? "" : ": " + object.reason));
    if (!answer.status && engine::is_distrust(answer.silence))
      return fault(node.name + " does not know this store's authorities" +
                   (is_old_store() ? "" : "; `slipway apply` takes it back"));
    if (answer.status && !row.ready) report_move(node);
    if (node.role == Role::controller && cluster_.era != 0 && !cluster_.rescue &&
        !cluster_.etcd_members.contains(node.name))
      fault(node.name + " is not a member of etcd; `slipway apply` makes it one");
    if (!answer.status) return fault(fmt::format("the agent of {} does not answer: {}", node.name, answer.silence));
    row.components = answer.status->components;
    for (const ComponentStatus& component : row.components) {
      if (component.state == ComponentState::running && component.failures > 1)
        report_.warnings.push_back(
            fmt::format("{} on {} has exited {} times in a row", component.name, node.name, component.failures));
      if (component.state == ComponentState::running) continue;
      fault(fmt::format("{} on {} is {}{}{}", component.name, node.name, state_name(component.state),
                        component.detail.empty()                     ? ""
                        : component.state == ComponentState::waiting ? " for "
                                                                     : ": ",
                        component.detail));
    }
    // With the API down every loop of every agent says so, and that has been said once already.
    for (const std::string& problem : answer.status->problems) {
      if (api_failure_.empty() || !contains(problem, "Kubernetes API"))
        report_.warnings.push_back(node.name + ": " + problem);
    }
  }

  void report_move(const RosterEntry& node) {
    try {
      const RosterEntry now = plan::where_it_is(spec_, node, {.state = agents_->state(node)});
      if (now != node)
        fault(fmt::format("{} is now at {}; `slipway apply` follows it there", node.name, now.addresses.front().str()));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::invalid) fault(error.what());
    }
  }

  void report_vitals() {
    std::map<std::string, Vitals> vitals;
    bool is_full = false;
    for (size_t i = 0; i < answers_.size(); ++i) {
      if (!answers_[i].vitals) continue;
      vitals[cluster_.roster[i].name] = *answers_[i].vitals;
      is_full |= answers_[i].vitals->etcd && answers_[i].vitals->etcd->full;
    }
    if (is_full) {
      fault(
          "etcd is at its quota, and refuses writes. The agents are freeing what they can; if that is not enough, "
          "raise etcd.extraArgs.quota-backend-bytes");
    }
    for (std::string& warning : vitals_warnings(spec_, cluster_, vitals))
      report_.warnings.push_back(std::move(warning));
  }

  // HAProxy takes a few checks to see that a server has come up.
  void report_backends() {
    const Deadline patience = 5s;
    for (size_t i = 0; i < answers_.size(); ++i) {
      std::string warning;
      const auto reaches_all = [&](Vitals vitals) {
        warning.clear();
        for (const auto& [frontend, count] : vitals.backends) {
          if (vitals.reachable[frontend] >= count || !is_one_of(frontend, {"api", "etcd"})) continue;
          warning = fmt::format("{} reaches {} of the {} servers of {}", cluster_.roster[i].name,
                                vitals.reachable[frontend], count, frontend);
        }
        return warning.empty();
      };
      if (!answers_[i].vitals || reaches_all(*answers_[i].vitals)) continue;
      try {
        poll_until(patience, [&] { return reaches_all(agents_->vitals(cluster_.roster[i])); });
      } catch (const Error&) {
        // What it last said stands.
      }
      if (!warning.empty()) report_.warnings.push_back(warning);
    }
  }

  bool is_old_store() const {
    bool distrusted = false;
    for (size_t i = 0; i < answers_.size(); ++i) {
      if (cluster_.roster[i].role != Role::controller) continue;
      if (answers_[i].status) return false;
      distrusted = distrusted || engine::is_distrust(answers_[i].silence);
    }
    return distrusted;
  }

  void advise() {
    if (is_old_store())
      return fault(
          "this store seems to be an old copy: use the current one, or make it again with `slipway state recover`");
    if (!cluster_.created || cluster_.rescue || !observed_.network_running ||
        std::ranges::any_of(report_.etcd, &EtcdMember::healthy))
      return;
    Members members{.all = cluster_.etcd_members.size()};
    for (size_t i = 0; i < answers_.size(); ++i) {
      const std::string& name = cluster_.roster[i].name;
      const Answer& answer = answers_[i];
      if (!cluster_.etcd_members.contains(name)) continue;
      if (observed_.nodes.contains(name) && !is_running(observed_, name)) members.stopped.push_back(name);
      const ComponentStatus* etcd = answer.status ? answer.status->find(component::kEtcd) : nullptr;
      if (etcd != nullptr && etcd->failures < 2 && answer.vitals && answer.vitals->has_etcd_data)
        members.with_data.push_back(name);
    }
    fault(advice_without_quorum(cluster_.name, members));
  }

  // Each member vouches only for itself, and only a healthy one is believed about who leads.
  void report_etcd() {
    std::map<std::string, EtcdMember> members;
    for (const auto& [name, id] : cluster_.etcd_members) {
      if (!id.empty()) members[id] = {id, name};
    }
    for (const Answer& answer : answers_) {
      if (!answer.etcd) continue;
      for (const EtcdMember& member : answer.etcd->members) {
        if (member.healthy || !members.contains(member.id)) members[member.id] = member;
        members[member.id].leader &= members[member.id].healthy;
      }
    }
    for (const auto& [id, member] : members) report_.etcd.push_back(member);
    std::ranges::sort(report_.etcd, {}, &EtcdMember::name);
    for (const EtcdMember& member : report_.etcd) {
      if (!member.healthy && is_running(observed_, member.name)) fault("etcd on " + member.name + " is not healthy");
    }
  }

  Workspace& workspace_;
  const Cluster cluster_;
  const Spec spec_ = workspace_.spec();
  const Observed observed_;
  std::unique_ptr<ports::Agents> agents_;
  std::vector<Answer> answers_;
  std::map<std::string, KubeNode> objects_;
  std::string api_failure_;
  bool has_network_policy_ = false;
  StatusReport report_;
};

StatusReport existing_status(Workspace& workspace) {
  const Cluster cluster = workspace.cluster();
  StatusReport report{cluster.name, cluster.revision, cluster.existing->api};
  try {
    report.warnings = addon_warnings(addon_overview(workspace));
  } catch (const Error& error) {
    report.healthy = false;
    report.warnings.emplace_back(error.what());
  }
  if (const std::string warning = unfinished_revision(cluster); !warning.empty()) report.warnings.push_back(warning);
  return report;
}

}  // namespace

StatusReport cluster_status(Workspace& workspace) {
  if (workspace.is_existing()) return existing_status(workspace);
  workspace.joined();
  return Census(workspace).take();
}

Summary cluster_summary(Workspace& workspace) {
  Summary summary{.name = workspace.name, .state = "unknown"};
  try {
    const Cluster cluster = workspace.cluster();
    const Spec spec = workspace.spec();
    summary.kubernetes = spec.kubernetes.version.str();
    summary.nodes = cluster.created ? cluster.roster.size() : wanted_nodes(spec).size();
    summary.api = api_url(spec, cluster);
    if (!cluster.created) {
      summary.state = "incomplete";
    } else if (os::is_root() && spec.provider.kind == ProviderKind::local) {
      const Observed observed = workspace.machines().observe();
      const size_t running = std::ranges::count_if(
          cluster.roster, [&](const RosterEntry& node) { return is_running(observed, node.name); });
      summary.state = running == 0 ? "stopped" : running == summary.nodes ? "running" : "degraded";
    }
  } catch (const Error& error) {
    workspace.progress.warn(error.what());
    summary.state = "damaged";
  }
  return summary;
}

}  // namespace slipway::app
