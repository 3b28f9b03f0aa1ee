#include "node/steward/network_policy.h"

#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"
#include "core/model/layout.h"
#include "core/policy/resolve.h"

namespace slipway::steward {
namespace {

const std::string kOwnConfigMaps = "/api/v1/namespaces/" + layout::kNamespace + "/configmaps";

StringMap labels_of(const Json& object) { return kube::string_map(dig(object, "/metadata/labels")); }

// Server-side apply would parse the rules as YAML, and compare them field by field.
void write_part(kube::Client& client, const std::string& name, const protocol::RulesPart& part) {
  const Json object = protocol::config_map_of(name, part);
  try {
    client.merge(kOwnConfigMaps + "/" + name, object);
  } catch (const Error& error) {
    if (error.cause() != Cause::not_found) throw;
    client.create(kOwnConfigMaps, object);
  }
}

}  // namespace

PolicyPublisher::PolicyPublisher(int api_proxy_port, const Mirror<NodeSummary>& nodes)
    : api_proxy_port_(api_proxy_port), nodes_(nodes) {
  const auto wake = [this] { changed_.raise(); };
  policies_.start(tasks_, "NetworkPolicies", api_proxy_port_, "/apis/networking.k8s.io/v1/networkpolicies",
                  policy::read_policy, wake);
  published_.start(tasks_, "published NetworkPolicy rules", api_proxy_port_,
                   kube::with_query(kOwnConfigMaps, "labelSelector", layout::kPolicyLabel), protocol::rules_part_of,
                   wake);
  tasks_.start("publishing NetworkPolicy rules", [this](BackgroundTask& task) { serve(task); });
}

void PolicyPublisher::serve(BackgroundTask& task) {
  kube::Client client = kube::node_client(api_proxy_port_, "steward", task.stop());
  const auto wake = [this] { changed_.raise(); };
  std::optional<Workloads> workloads;
  NodeTables tables;
  while (!task.stop().stop_requested()) {
    changed_.clear();
    const auto began = SteadyClock::now();
    bool has_policy = false;
    const bool is_listed = policies_.read([&](const auto& policies) { has_policy = !policies.empty(); });
    if (has_policy && !workloads) {
      Workloads& made = workloads.emplace();
      made.pods.start(made.watches, "Pods", api_proxy_port_, "/api/v1/pods", policy::read_pod, wake);
      made.namespaces.start(made.watches, "Namespaces", api_proxy_port_, "/api/v1/namespaces", labels_of, wake);
    } else if (!has_policy) {
      workloads.reset();
      tables.clear();
    }
    const bool is_known = is_listed && (!workloads || update(tables, *workloads));
    const Duration thinking = since(began);
    std::string problem = workloads ? join(workloads->watches.problems(), "; ") : "";
    try {
      if (is_known) publish(client, tables);
    } catch (const Error& error) {
      // Ending here would cost a new list of every pod.
      problem = error.what();
    }
    task.report(problem);
    // However busy the cluster is, this takes at most half of a core.
    sleep_for(problem.empty() ? thinking : 250ms, task.stop());
    os::wait_readable({changed_.fd()}, {!problem.empty() ? 1s : workloads ? 10s : 1h, task.stop()});
  }
}

bool PolicyPublisher::update(NodeTables& tables, const Workloads& workloads) const {
  std::optional<policy::ClusterRules> rules;
  policies_.read([&](const auto& policies) {
    workloads.namespaces.read([&](const auto& namespaces) {
      workloads.pods.read([&](const auto& pods) { rules = policy::resolve({policies, pods, namespaces}); });
    });
  });
  Strings names;
  const bool has_nodes = nodes_.read([&](const Nodes& nodes) {
    std::erase_if(tables, [&](const auto& table) { return !nodes.contains(table.first); });
    for (const auto& [name, node] : nodes) names.push_back(name);
  });
  if (!rules || !has_nodes) return false;
  for (const std::string& name : names) {
    // Any other name would not fit a label, and is not that of a node of Slipway's.
    if (!is_dns_label(name)) continue;
    const auto [table, is_new] = tables.try_emplace(name);
    policy::NodePods& pods = rules->nodes[name];
    if (!is_new && table->second.pods == pods) continue;
    table->second.parts = protocol::split_rules(name, protocol::pack_rules(rules->for_pods(pods)));
    table->second.pods = std::move(pods);
  }
  return true;
}

void PolicyPublisher::publish(kube::Client& client, const NodeTables& tables) const {
  // A null part is to be deleted.
  std::vector<std::pair<std::string, const protocol::RulesPart*>> writes;
  published_.read([&](const protocol::RulesParts& published) {
    for (const auto& [node, table] : tables) {
      for (const auto& [name, part] : table.parts) {
        if (!published.contains(name) || published.at(name) != part) writes.emplace_back(name, &part);
      }
    }
    for (const auto& [name, part] : published) {
      if (!tables.contains(part.node) || !tables.at(part.node).parts.contains(name)) writes.emplace_back(name, nullptr);
    }
  });
  parallel_for(
      writes.size(),
      [&](size_t i) {
        const auto& [name, part] = writes[i];
        part != nullptr ? write_part(client, name, *part) : client.remove(kOwnConfigMaps + "/" + name);
      },
      8);
}

}  // namespace slipway::steward
