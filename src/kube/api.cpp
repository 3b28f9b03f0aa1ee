#include "kube/api.h"

#include "base/error.h"
#include "base/json.h"
#include "kube/follow.h"

namespace slipway::kube {

void Api::check_ready() { client_.get_text("/readyz"); }

void Api::apply(const std::string& manifest) {
  const Json object = parse_json(manifest);
  try {
    client_.apply(object, "slipway");
  } catch (const Error& error) {
    if (!contains(error.what(), "provided IP is already allocated")) throw;
    // The apiserver reserves a Service's address before it stores the Service. An attempt that broke off between the
    // two leaves the address held in that Service's own name, for a minute or more.
    const std::string path = "/apis/networking.k8s.io/v1/ipaddresses/" + dig_text(object, "/spec/clusterIP");
    const Json held = client_.find(path);
    if (!held.is_null() && dig(held, "/spec/parentRef/name") != dig(object, "/metadata/name")) throw;
    client_.remove(path);
    throw Error(ErrorKind::unavailable, "{}", error.what());
  }
}

std::map<std::string, KubeNode> Api::nodes() {
  std::map<std::string, KubeNode> nodes;
  client_.list("/api/v1/nodes", [&](const Json& item) {
    KubeNode& node = nodes[dig_text(item, "/metadata/name")];
    node.labels = string_map(dig(item, "/metadata/labels"));
    node.boot_id = dig_text(item, "/status/nodeInfo/bootID");
    for (const Json& condition : dig(item, "/status/conditions")) {
      if (dig_text(condition, "/type") != "Ready") continue;
      node.ready = dig_text(condition, "/status") == "True";
      if (!node.ready) node.reason = dig_text(condition, "/message");
    }
  });
  return nodes;
}

std::string Api::dns_failure() {
  const std::string pods = "/api/v1/namespaces/kube-system/pods";
  const Json list = client_.get(with_query(pods, "labelSelector", "k8s-app=kube-dns"));
  const Json deployment = client_.find("/apis/apps/v1/namespaces/kube-system/deployments/coredns");
  const char* corefile = "/metadata/annotations";
  for (const Json& pod : dig(list, "/items")) {
    // A pod from before the Corefile was corrected is on its way out.
    if (dig(pod, corefile) != dig(dig(deployment, "/spec/template"), corefile)) continue;
    for (const Json& container : dig(pod, "/status/containerStatuses")) {
      if (dig_text(container, "/state/waiting/reason") != "CrashLoopBackOff") continue;
      // A power cut also leaves a container waiting to restart, but not with an exit of its own.
      if (dig_text(container, "/lastState/terminated/reason") != "Error") continue;
      return last_line(client_.get_text(pods + "/" + dig_text(pod, "/metadata/name") + "/log?tailLines=5"));
    }
  }
  return "";
}

}  // namespace slipway::kube
