// Bringing the objects of a restored etcd into line with the cluster as it is now.
#include "core/model/layout.h"
#include "engine/steps/identity.h"
#include "engine/steps/members.h"
#include "engine/steps/rotation.h"
#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

constexpr Version kFirstToBumpRevisions{3, 5, 10};

// With etcd down, nobody could say which nodes had joined by a token since the last apply.
void adopt_joined_nodes(Operation& operation) {
  if (!operation.cluster().has_tokens) return;
  operation.retry("the API", [&] {
    const std::vector<RosterEntry> joined = operation.world.join_records.joined_nodes(operation.cluster());
    operation.record([&](Cluster& cluster) { adopt(cluster, joined); });
  });
}

// A kubelet that Slipway does not run has no group.
void remove_former_nodes(Operation& operation, const Cluster& cluster) {
  ports::Kubernetes& api = operation.kubernetes();
  for (const auto& [name, object] : api.nodes()) {
    if (cluster.find_node(name) != nullptr || !object.labels.contains(layout::kGroupLabel)) continue;
    if (operation.world.join_records.has_record(cluster, name)) continue;
    api.cordon(name, ports::Cordon::on);
    api.delete_pods(name, ports::Pods::all);
    api.remove_node(name);
  }
}

}  // namespace

// The step's machines are those that are away.
void reconcile_objects(Operation& operation, const Step& step) {
  operation.say(step.target, "removing what is out of date");
  const Cluster* earlier = operation.restore.backup ? &operation.restore.backup->state.cluster : nullptr;
  if (earlier == nullptr || earlier->id == operation.cluster().id) adopt_joined_nodes(operation);
  const Cluster cluster = operation.cluster();
  publish_controllers(operation);
  publish_tombstones(operation);
  operation.retry("the API", [&] {
    if (earlier != nullptr) operation.world.join_records.forget_tokens(cluster);
    operation.world.bindings.restore_bindings();
    remove_former_nodes(operation, cluster);
    // Kubernetes would take minutes to give up on them, and names would not resolve meanwhile.
    for (const std::string& node : step.machines) {
      operation.kubernetes().cordon(node, ports::Cordon::borrow);
      operation.kubernetes().delete_pods(node, ports::Pods::dns);
    }
    if (earlier != nullptr && earlier->keys.signer_stamp != cluster.keys.signer_stamp)
      operation.kubernetes().reissue_token_secrets();
  });
  if (earlier != nullptr &&
      earlier->authorities.at(authority::kKubernetes) != cluster.authorities.at(authority::kKubernetes))
    reset_published_authorities(operation);
  if (cluster.assets->program(component::kEtcd).version < kFirstToBumpRevisions) {
    restart_dns(operation, operation.world.clock.timestamp());
    operation.world.progress.warn(
        "this etcd cannot move its revision on, so restart every workload that watches the API");
  }
  operation.record([](Cluster& record) { record.finishing = std::exchange(record.rescue, std::nullopt); });
}

}  // namespace slipway::engine
