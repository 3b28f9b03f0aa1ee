#include "adapters/kube/api.h"

#include <algorithm>

#include "adapters/kube/admission.h"
#include "adapters/kube/follow.h"
#include "base/error.h"
#include "base/json.h"
#include "core/model/addons.h"
#include "core/model/layout.h"

namespace slipway::kube {

void Api::check_ready() { client_.get_text("/readyz"); }

void Api::check_takes_objects() {
  client_.get_text(
      "/readyz?exclude=poststarthook/rbac/bootstrap-roles"
      "&exclude=poststarthook/scheduling/bootstrap-system-priority-classes");
}

void Api::apply(const std::string& manifest) { client_.apply(parse_json(manifest), "slipway"); }

void Api::remove(const std::string& manifest) { client_.remove(path_of(parse_json(manifest))); }

std::string Api::controller_heartbeat() {
  return dig_text(client_.find("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager"),
                  "/spec/renewTime");
}

std::string Api::run_pod(const std::string& manifest) {
  const Json wanted = parse_json(manifest);
  const Json pod = client_.find(path_of(wanted));
  if (pod.is_null()) create_own_pod(client_, wanted);
  if (pod.is_null() || !dig(pod, "/metadata/deletionTimestamp").is_null()) return "the test pod is starting";
  const std::string phase = dig_text(pod, "/status/phase");
  // A kubelet that turns a pod away for want of room has shown that it works, and that it has pods running.
  if (phase == "Succeeded" || dig_text(pod, "/status/reason") == "OutOfpods") return "";
  if (phase == "Failed") client_.remove(path_of(wanted));
  const ports::PodWarning warning = events_.warning_of(client_, pod);
  if (warning.is_fatal) throw Error(ErrorKind::failed, "the container runtime cannot start {}", warning.text);
  if (!warning.text.empty() && phase == "Pending") return warning.text;
  std::string state = dig_text(pod, "/status/message");
  for (const Json& container : dig(pod, "/status/containerStatuses")) {
    // The sandbox started, so the runtime is up, and it refuses this container.
    if (dig_text(container, "/state/terminated/reason") == "StartError") {
      throw Error(ErrorKind::failed, "the container runtime cannot start the test pod: {}",
                  dig_text(container, "/state/terminated/message"));
    }
    state += dig_text(container, "/state/waiting/reason") + last_line(dig_text(container, "/state/terminated/message"));
  }
  return fmt::format("the test pod is {}{}", phase, state.empty() ? "" : ": " + state);
}

bool Api::dns_rolled_out() {
  const Json deployment = client_.find("/apis/apps/v1/namespaces/kube-system/deployments/coredns");
  return dig_number(deployment, "/status/observedGeneration") >= dig_number(deployment, "/metadata/generation") &&
         dig_number(deployment, "/status/updatedReplicas") == dig_number(deployment, "/status/replicas");
}

Strings Api::network_policies() {
  Strings names;
  const auto take = [&](const Json& item) {
    names.push_back(dig_text(item, "/metadata/namespace") + "/" + dig_text(item, "/metadata/name"));
  };
  client_.list("/apis/networking.k8s.io/v1/networkpolicies", take, Part::metadata);
  return names;
}

bool Api::has_dns_record() {
  // `plan` asks as the observer, who may list these and may not get one.
  const std::string tables = fmt::format("/api/v1/namespaces/{}/configmaps", layout::kNamespace);
  return !dig(client_.get(with_query(tables, "fieldSelector", "metadata.name=" + addon_record_name(kDnsAddon))),
              "/items")
              .empty();
}

ports::PodWarning Api::dns_warning() {
  ports::PodWarning found;
  const Json list = client_.get(with_query("/api/v1/namespaces/kube-system/pods", "labelSelector", "k8s-app=kube-dns"));
  for (const Json& pod : dig(list, "/items")) {
    const bool runs = std::ranges::any_of(dig(pod, "/status/containerStatuses"), [](const Json& container) {
      return !dig(container, "/state/running").is_null();
    });
    if (runs || !dig(pod, "/metadata/deletionTimestamp").is_null()) continue;
    ports::PodWarning warning = events_.warning_of(client_, pod);
    if (warning.is_fatal) return warning;
    if (found.text.empty()) found = std::move(warning);
  }
  return found;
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
