#include "node/steward/steward.h"

#include "adapters/kube/follow.h"
#include "adapters/os/files.h"
#include "adapters/pki/keys.h"
#include "adapters/protocol/api.h"
#include "adapters/roster/tokens.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/parallel.h"
#include "core/model/layout.h"
#include "node/steward/addons.h"
#include "node/steward/backups.h"
#include "node/steward/core_objects.h"
#include "node/steward/duties.h"
#include "node/steward/lease.h"
#include "node/steward/mirror.h"
#include "node/steward/network_policy.h"

namespace slipway::steward {
namespace {

constexpr const char* kManager = "slipway-steward";

NodeSummary summarize(const Json& node) {
  NodeSummary summary{.labels = kube::string_map(dig(node, "/metadata/labels")), .available = true};
  if (const auto version = Version::find(dig_text(node, "/status/nodeInfo/kubeletVersion")))
    summary.version = version->str();
  for (const Json& entry : dig(node, "/status/addresses")) {
    const auto address = IpAddress::parse(dig_text(entry, "/address"));
    if (address && dig_text(entry, "/type") == "InternalIP") summary.route.addresses.push_back(*address);
  }
  for (const Json& text : dig(node, "/spec/podCIDRs")) {
    if (const auto cidr = Cidr::parse(text.get<std::string>())) summary.route.pod_cidrs.push_back(*cidr);
  }
  for (const Json& taint : dig(node, "/spec/taints")) {
    if (is_one_of(dig_text(taint, "/key"), {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"})) {
      summary.available = false;
    }
  }
  return summary;
}

// One spell in office. It ends when this is destroyed.
class Term {
 public:
  explicit Term(const NodeConfig& config) : config_(config) {
    if (config.network.policies) policies_.emplace(config.api_proxy_port, nodes_);
    nodes_.start(tasks_, "nodes", config.api_proxy_port, "/api/v1/nodes", summarize, [this] {
      changed_.raise();
      if (policies_) policies_->nodes_changed();
    });
    published_.start(
        tasks_, "route table", config.api_proxy_port,
        kube::with_query(tables_, "labelSelector", layout::kTableLabel + "=routes"),
        [](const Json& object) { return kube::string_map(dig(object, "/data")); }, [this] { changed_.raise(); });
    tasks_.start("duties", [this](BackgroundTask& task) { serve(task); });
    tasks_.start("announcements", [this](BackgroundTask& task) { announce(task); });
    tasks_.start("add-ons", [this](BackgroundTask& task) { keep_addons(task, config_.api_proxy_port); });
    tasks_.start("core objects", [this](BackgroundTask& task) { keep_core_objects(task, config_); });
    if (config.controller->backup.spec.every > 0s)
      tasks_.start("backups", [this](BackgroundTask& task) { keep_backups(task, config_); });
  }

  Strings problems() const {
    Strings all = tasks_.problems();
    if (policies_) std::ranges::move(policies_->problems(), std::back_inserter(all));
    return all;
  }

 private:
  kube::Client client_for(const BackgroundTask& task) const {
    return kube::node_client(config_.api_proxy_port, "steward", task.stop());
  }

  // Returns the number of nodes.
  int tend(kube::Client& client, BackgroundTask& task) {
    const auto nodes = nodes_.all();
    const auto published = published_.all();
    if (!nodes || !published) return 0;
    publish_routes(client, route_shards(*nodes), *published);
    scale_dns(client, *nodes);
    label_nodes(client, *nodes);
    task.succeeded();
    return static_cast<int>(nodes->size());
  }

  void serve(BackgroundTask& task) {
    kube::Client client = client_for(task);
    while (!task.stop().stop_requested()) {
      changed_.clear();
      // A pass reads every node, so a larger cluster gets fewer of them, and each node costs the same.
      sleep_for(2ms * tend(client, task) / 5, task.stop());
      os::wait_readable({changed_.fd()}, {1min, task.stop()});
    }
  }

  void publish_routes(kube::Client& client, const Shards& wanted, const Shards& published) const {
    for (const auto& [name, rows] : wanted) {
      const auto old = published.find(name);
      if (old != published.end() && old->second == rows) continue;
      const Json metadata = {
          {"name", name}, {"namespace", layout::kNamespace}, {"labels", {{layout::kTableLabel, "routes"}}}};
      client.apply({{"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"metadata", metadata}, {"data", rows}}, kManager);
    }
    for (const auto& [name, rows] : published) {
      if (!wanted.contains(name)) client.remove(tables_ + "/" + name);
    }
  }

  // With the nodes that have joined by a token since this config was made.
  std::vector<RosterEntry> whole_roster(kube::Client& client, const Nodes& nodes) const {
    Cluster cluster{.roster = config_.controller->roster};
    const size_t known =
        std::ranges::count_if(cluster.roster, [&](const RosterEntry& entry) { return nodes.contains(entry.name); });
    if (known < nodes.size())
      adopt(cluster, roster::joined_nodes(client, os::read_file(layout::authority(authority::kAgents))));
    return std::move(cluster.roster);
  }

  // A kubelet may not give itself a role, and what it does set it sets only once.
  void label_nodes(kube::Client& client, const Nodes& nodes) const {
    const auto labels_in = [](const Json& table) {
      return table.is_null() ? StringMap{} : kube::string_map(parse_json(dig_text(table, "/data/labels")));
    };
    std::map<std::string, StringMap> groups;
    client.list(kube::with_query(tables_, "labelSelector", layout::kGroupLabel),
                [&](const Json& table) { groups[dig_text(table, "/metadata/name")] = labels_in(table); });
    for (const RosterEntry& entry : whole_roster(client, nodes)) {
      const auto node = nodes.find(entry.name);
      if (node == nodes.end()) continue;
      StringMap labels = groups["group-" + entry.group];
      labels[layout::kVersionLabel] = node->second.version;
      if (std::ranges::includes(node->second.labels, labels)) continue;

      // The engine changes the table and then the Node. Read in the other order, a label that it has just removed is
      // either gone from the table, or the patch meets a conflict.
      const std::string path = "/api/v1/nodes/" + entry.name;
      const std::string seen = dig_text(client.find(path), "/metadata/resourceVersion");
      labels = labels_in(client.find(tables_ + "/group-" + entry.group));
      labels[layout::kVersionLabel] = node->second.version;
      if (!seen.empty()) client.merge(path, {{"metadata", {{"resourceVersion", seen}, {"labels", labels}}}});
    }
  }

  // A node that was off while the controllers were replaced knows none of their addresses.
  void announce(BackgroundTask& task) const {
    const IpAddress& own = config_.node.addresses.front();
    const Secret key(os::read_file(layout::authority_key(authority::kAgents)));
    const std::string message =
        compact({{"address", own.str()},
                 {"era", std::to_string(config_.era)},
                 {"signature", pki::sign(key, protocol::announcement_text(config_.cluster_id, config_.era, own))}});
    const http::Credentials trust{os::read_file(layout::authority(authority::kAgents))};
    while (sleep_for(3s, task.stop())) {
      std::vector<IpAddress> silent;
      for (const RosterEntry& entry : config_.controller->roster) {
        if (const auto node = nodes_.find(entry.name); node && !node->available)
          silent.push_back(entry.addresses.front());
      }
      parallel_for(silent.size(), [&](size_t i) {
        try {
          http::Client client(http::server_at({silent[i], kAgentPort}, trust));
          protocol::call(client, protocol::kAnnounce, {2s, task.stop()}, message);
        } catch (const Error&) {
          // It is still off.
        }
      });
      task.succeeded();
    }
  }

  static void scale_dns(kube::Client& client, const Nodes& nodes) {
    const std::string path = "/apis/apps/v1/namespaces/kube-system/deployments/coredns/scale";
    const Json scale = client.find(path);
    if (scale.is_null()) return;
    const auto current = static_cast<int>(dig_number(scale, "/spec/replicas"));
    if (const int wanted = dns_replicas(nodes, current); wanted != current) {
      client.merge(path, {{"spec", {{"replicas", wanted}}}});
    }
  }

  const NodeConfig& config_;
  const std::string tables_ = "/api/v1/namespaces/" + layout::kNamespace + "/configmaps";
  os::Event changed_;
  Mirror<NodeSummary> nodes_;
  Mirror<StringMap> published_;
  std::optional<PolicyPublisher> policies_;
  BackgroundTasks tasks_;
};

// With the Lease's namespace or the stewards' rights gone, there would be no steward to put them back.
bool hold_or_repair(Lease& lease, const NodeConfig& config, const std::stop_token& stop) {
  try {
    return lease.hold();
  } catch (const Error& error) {
    const bool is_refused =
        error.kind() == ErrorKind::denied || error.kind() == ErrorKind::failed || error.kind() == ErrorKind::invalid;
    if (is_refused && os::exists(layout::kStoreCopy) && sleep_for(1s, stop)) repair_core_objects(config, stop);
    throw;
  }
}

}  // namespace

void stand(BackgroundTask& task, const NodeConfig& config) {
  kube::Client client = kube::node_client(config.api_proxy_port, "steward", task.stop());
  Lease lease(client, config.node.name);
  // One that is still joining, or already leaving, would soon have to give it up.
  if (config.find(component::kApiserver) == nullptr) return;
  // A failure to renew throws, and that ends the term.
  std::optional<Term> term;
  do {
    if (!hold_or_repair(lease, config, task.stop())) {
      term.reset();
    } else if (!term) {
      log("this controller is the steward");
      term.emplace(config);
    }
    task.report(term ? join(term->problems(), "; ") : "");
  } while (sleep_for(kLeaseDuration / 3, task.stop()));
}

}  // namespace slipway::steward
