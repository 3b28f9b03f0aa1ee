#include "app/changes/aftermath.h"

#include "adapters/roster/tokens.h"
#include "base/json.h"
#include "core/model/backup.h"
#include "core/model/layout.h"
#include "engine/steps/identity.h"
#include "engine/steps/members.h"
#include "engine/steps/rotation.h"

namespace slipway::app {
namespace {

constexpr Version kFirstToBumpRevisions{3, 5, 10};

// No kubelet will confirm their end. `pods` is a collection with a query.
void delete_pods(kube::Client& api, const std::string& pods, const std::string& node) {
  Strings paths;
  api.list(kube::with_query(pods, "fieldSelector", "spec.nodeName=" + node), [&](const Json& pod) {
    paths.push_back(fmt::format("/api/v1/namespaces/{}/pods/{}?gracePeriodSeconds=0",
                                dig_text(pod, "/metadata/namespace"), dig_text(pod, "/metadata/name")));
  });
  for (const std::string& path : paths) api.remove(path);
}

// With etcd down, nobody could say which nodes had joined by a token since the last apply.
void adopt_joined_nodes(engine::Operation& operation, kube::Api& api) {
  if (!operation.cluster().has_tokens) return;
  operation.retry("the API", [&] {
    const auto joined = roster::joined_nodes(api.client(), operation.cluster().authorities.at(authority::kAgents));
    operation.record([&](Cluster& cluster) { adopt(cluster, joined); });
  });
}

// A kubelet that Slipway does not run has no group.
void remove_former_nodes(kube::Api& api, const Cluster& cluster) {
  for (const auto& [name, object] : api.nodes()) {
    if (cluster.find_node(name) != nullptr || !object.labels.contains(layout::kGroupLabel)) continue;
    if (!api.client()
             .find("/api/v1/namespaces/" + layout::kNamespace + "/configmaps/" + layout::joined_record(name))
             .is_null())
      continue;
    api.cordon(name, ports::Cordon::on);
    delete_pods(api.client(), "/api/v1/pods", name);
    api.remove_node(name);
  }
}

}  // namespace

void expect_objects_of(const Cluster& earlier, Cluster& cluster) {
  cluster.has_addons = cluster.has_addons || earlier.has_addons;
  cluster.manifests = earlier.manifests;
  cluster.manifests_tried = earlier.manifests_tried;
  cluster.marks.clear();
  for (const RosterEntry& node : cluster.roster) {
    if (!earlier.marks.contains(node.name)) continue;
    cluster.marks[node.name] = earlier.marks.at(node.name);
    // The empty key is no label, and makes them due.
    cluster.marks[node.name].labels[""] = "";
  }
}

void tidy_up(Workspace& workspace, engine::Operation& operation, const StoreCopy* earlier, const Strings& away) {
  const auto api = workspace.api(operation.cluster());
  if (earlier == nullptr || earlier->cluster.id == operation.cluster().id) adopt_joined_nodes(operation, *api);
  const Cluster cluster = operation.cluster();
  engine::publish_controllers(operation);
  engine::publish_tombstones(operation);
  operation.retry("the API", [&] {
    if (earlier != nullptr) roster::forget_tokens(api->client(), cluster);
    remove_former_nodes(*api, cluster);
    // Kubernetes would take minutes to give up on them, and names would not resolve meanwhile.
    for (const std::string& node : away) {
      api->cordon(node, ports::Cordon::borrow);
      delete_pods(api->client(), "/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app%3Dkube-dns", node);
    }
    if (earlier != nullptr && earlier->cluster.keys.signer_stamp != cluster.keys.signer_stamp)
      api->reissue_token_secrets();
  });
  if (earlier != nullptr &&
      earlier->cluster.authorities.at(authority::kKubernetes) != cluster.authorities.at(authority::kKubernetes))
    engine::reset_published_authorities(operation);
  if (cluster.assets->program(component::kEtcd).version >= kFirstToBumpRevisions) return;
  engine::restart_dns(operation, operation.world.clock.timestamp());
  operation.world.progress.warn(
      "this etcd cannot move its revision on, so restart every workload that watches the API");
}

}  // namespace slipway::app
