#include "app/status.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"
#include "os/user.h"

namespace slipway::app {
namespace {

// What one node's agent said.
struct Answer {
  std::optional<NodeStatus> status;
  std::optional<EtcdView> etcd;
  std::string silence;
};

bool is_running(const Observed& observed, const std::string& node) {
  const auto found = observed.nodes.find(node);
  return observed.network_running && found != observed.nodes.end() && found->second.machine->running;
}

class Census {
 public:
  explicit Census(Workspace& workspace)
      : workspace_(workspace),
        cluster_(workspace.cluster()),
        observed_(workspace.machines().observe()),
        agents_(workspace.agents(cluster_)),
        answers_(cluster_.roster.size()) {
    report_ = {cluster_.name, cluster_.revision, api_url(workspace.spec(), cluster_)};
  }

  StatusReport take() && {
    if (!cluster_.created) fault("the cluster has never been ready; the command that was making it resumes");
    const Outcome outcome = cluster_.history.back().outcome;
    if (cluster_.created && outcome != Outcome::applied) {
      report_.warnings.push_back(fmt::format("revision {} is not applied in full ({}); see `slipway history`",
                                             cluster_.revision, outcome_name(outcome)));
    }
    if (cluster_.site && !observed_.network_running) fault("the cluster is stopped; `slipway start` starts it");
    parallel_for(answers_.size() + 1, [&](size_t i) { i < answers_.size() ? ask_agent(i) : ask_api(); });
    if (!api_failure_.empty()) fault(api_failure_);
    for (size_t i = 0; i < answers_.size(); ++i) report_node(cluster_.roster[i], answers_[i]);
    report_etcd();
    if (report_.healthy) ask_dns();
    if (has_network_policy_) {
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
      if (node.role == Role::controller) answers_[i].etcd = agents_->etcd(node);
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
    if (!answer.status) return fault(fmt::format("the agent of {} does not answer: {}", node.name, answer.silence));
    row.components = answer.status->components;
    for (const ComponentStatus& component : row.components) {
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

  // Each member vouches only for itself, and only a healthy one is believed about who leads.
  void report_etcd() {
    std::map<std::string, EtcdMember> members;
    for (const auto& [name, id] : cluster_.etcd_members) members[id] = {id, name};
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
  const Observed observed_;
  std::unique_ptr<ports::Agents> agents_;
  std::vector<Answer> answers_;
  std::map<std::string, KubeNode> objects_;
  std::string api_failure_;
  bool has_network_policy_ = false;
  StatusReport report_;
};

}  // namespace

StatusReport cluster_status(Workspace& workspace) {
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
    } else if (os::is_root() && !spec.on_hosts()) {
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
