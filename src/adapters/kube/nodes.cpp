// The part of adapters/kube/api.h that reads and edits Node objects.
#include "adapters/kube/admission.h"
#include "adapters/kube/api.h"
#include "adapters/kube/follow.h"
#include "base/error.h"
#include "base/json.h"
#include "base/quantity.h"

namespace slipway::kube {
namespace {

// On a Node that Slipway cordoned. It is kept there, so that it is set and lifted in the same write as the cordon.
constexpr const char* kBorrowed = "slipway/cordoned";

bool is_borrowed(const Json& node) { return dig(node, "/metadata/annotations").contains(kBorrowed); }

// Applies the merge patch that `change` makes of the Node as it is. Returns whether there is such a Node.
bool edit(Client& client, const std::string& name, const std::function<Json(const Json&)>& change) {
  const Json node = client.find("/api/v1/nodes/" + name);
  if (node.is_null()) return false;
  Json patch = change(node);
  if (patch.is_null()) return true;
  patch["metadata"]["resourceVersion"] = dig(node, "/metadata/resourceVersion");
  try {
    client.merge("/api/v1/nodes/" + name, patch);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::conflict) throw;
    throw Error(ErrorKind::unavailable, "{}", error.what());
  }
  return true;
}

}  // namespace

std::map<std::string, KubeNode> Api::nodes() {
  std::map<std::string, KubeNode> nodes;
  client_.list("/api/v1/nodes", [&](const Json& item) {
    KubeNode& node = nodes[dig_text(item, "/metadata/name")];
    node.labels = string_map(dig(item, "/metadata/labels"));
    node.boot_id = dig_text(item, "/status/nodeInfo/bootID");
    node.kubelet = Version::find(dig_text(item, "/status/nodeInfo/kubeletVersion"));
    node.provider_id = dig_text(item, "/spec/providerID");
    node.borrowed = is_borrowed(item);
    const auto capacity = [&](const std::string& resource) {
      return parse_quantity(dig_text(item, "/status/capacity/" + resource)).value_or(0);
    };
    node.size = {static_cast<int>(capacity("cpu")), static_cast<int>(capacity("memory") / (1 << 20))};
    for (const Json& condition : dig(item, "/status/conditions")) {
      if (dig_text(condition, "/type") != "Ready") continue;
      node.ready = dig_text(condition, "/status") == "True";
      if (!node.ready) node.reason = dig_text(condition, "/message");
    }
  });
  return nodes;
}

void Api::remove_node(const std::string& node) { client_.remove("/api/v1/nodes/" + node); }

void Api::delete_pods(const std::string& node, ports::Pods which) {
  const std::string pods = which == ports::Pods::all
                               ? "/api/v1/pods"
                               : with_query("/api/v1/namespaces/kube-system/pods", "labelSelector", "k8s-app=kube-dns");
  Strings paths;
  client_.list(with_query(pods, "fieldSelector", "spec.nodeName=" + node), [&](const Json& pod) {
    paths.push_back(fmt::format("/api/v1/namespaces/{}/pods/{}?gracePeriodSeconds=0",
                                dig_text(pod, "/metadata/namespace"), dig_text(pod, "/metadata/name")));
  });
  for (const std::string& path : paths) client_.remove(path);
}

void Api::cordon(const std::string& name, ports::Cordon change) {
  using enum ports::Cordon;
  {
    const std::scoped_lock lock(mutex_);
    residents_.erase(name);
  }
  // Each drain begins and ends here.
  end_eviction_exemptions(client_);
  edit(client_, name, [&](const Json& node) {
    Json patch;
    if ((change == borrow && dig(node, "/spec/unschedulable") == true) || (change == give_back && !is_borrowed(node)))
      return patch;
    patch["spec"]["unschedulable"] = change == on || change == borrow;
    patch["metadata"]["annotations"][kBorrowed] = change == borrow ? Json("true") : Json();
    return patch;
  });
}

bool Api::mark(const std::string& name, const Marks& old, const Marks& wanted) {
  return edit(client_, name, [&](const Json& node) {
    Json patch;
    for (const auto& [key, value] : old.labels) patch["metadata"]["labels"][key] = nullptr;
    for (const auto& [key, value] : wanted.labels) patch["metadata"]["labels"][key] = value;
    Json& taints = patch["spec"]["taints"] = Json::array();
    for (const Json& present : dig(node, "/spec/taints")) {
      const auto same = [&](const Taint& taint) {
        return dig_text(present, "/key") == taint.key && dig_text(present, "/effect") == taint.effect;
      };
      if (std::ranges::none_of(old.taints, same) && std::ranges::none_of(wanted.taints, same))
        taints.push_back(present);
    }
    for (const Taint& taint : wanted.taints)
      taints.push_back({{"key", taint.key}, {"value", taint.value}, {"effect", taint.effect}});
    return patch;
  });
}

}  // namespace slipway::kube
