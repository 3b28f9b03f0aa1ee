#include "node/agent/node_repair.h"

#include "adapters/kube/client.h"
#include "adapters/os/files.h"
#include "base/json.h"
#include "base/yaml.h"
#include "core/model/layout.h"
#include "node/agent/repair.h"

namespace slipway::agent {
namespace {

// What a kubelet sets only when it makes the Node. It adds its own labels as it starts, and the steward the group's.
Json node_object(const NodeConfig& config, const std::vector<Cidr>& ranges) {
  Json spec = Json::object();
  if (!ranges.empty()) spec = {{"podCIDR", ranges.front().str()}, {"podCIDRs", as_strings(ranges)}};
  if (!config.node.placement.provider_id.empty()) spec["providerID"] = config.node.placement.provider_id;
  const auto taints = std::ranges::find(config.files, layout::config_file("kubelet.d/taints.conf"), &NodeFile::path);
  if (taints != config.files.end()) spec["taints"] = dig(parse_yaml(taints->content).at(0), "/registerWithTaints");
  return {{"apiVersion", "v1"}, {"kind", "Node"}, {"metadata", {{"name", config.node.name}}}, {"spec", spec}};
}

}  // namespace

void keep_node_object(BackgroundTask& task, const NodeConfig& config, const PodRoutes& routes,
                      const std::function<void()>& wake) {
  // As the kubelet, so that a node which was removed from the cluster is refused as its kubelet is.
  kube::Client client = kube::node_client(config.api_proxy_port, component::kKubelet, task.stop());
  const std::string path = "/api/v1/nodes/" + config.node.name;
  // A file, so that the repair is finished even if the agent or its config changes halfway.
  const os::Path restart_owed = layout::kRun + "/node-made-again";
  const auto find = [&]() -> Strings {
    if (os::exists(restart_owed)) return {"its Node was deleted, and its kubelet has yet to register again"};
    if (!routes.vacated_ranges() || !client.find(path).is_null()) return {};
    return {"its Node was deleted"};
  };
  keep_repaired(task, find, [&] {
    const Json node = client.find(path);
    if (node.is_null()) {
      os::write_file(restart_owed, "", 0644, os::Durable::no);
      client.create("/api/v1/nodes", node_object(config, routes.vacated_ranges().value_or(std::vector<Cidr>{})));
    }
    // A kubelet that starts admits its pods anew, and would end them all if the Node had no room yet.
    if (dig(node, "/status/allocatable").empty()) return;
    request_restart(component::kKubelet);
    os::remove_tree(restart_owed);
    wake();
  });
}

}  // namespace slipway::agent
