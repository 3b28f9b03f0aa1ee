#include "node/agent/policy_api.h"

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/policy/objects.h"

namespace slipway::agent {

bool has_any_policy(kube::Client& client) {
  return !dig(client.get("/apis/networking.k8s.io/v1/networkpolicies?limit=1"), "/items").empty();
}

std::string policy_stamp(kube::Client& client, const std::string& space) {
  Strings versions;
  client.list(
      "/apis/networking.k8s.io/v1/namespaces/" + url_escape(space) + "/networkpolicies",
      [&](const Json& item) { versions.push_back(policy::version_of(item)); }, kube::Part::metadata);
  return policy::stamp_of(std::move(versions));
}

void report_addresses(kube::Client& kubelet, const std::string& pod, const std::string& uid,
                      const std::vector<IpAddress>& addresses) {
  const Strings name = split(pod, '/');
  const Json condition = {{"type", policy::kAddressesCondition},
                          {"status", addresses.empty() ? "False" : "True"},
                          {"message", join(as_strings(addresses), " ")}};
  const Json object = {{"apiVersion", "v1"},
                       {"kind", "Pod"},
                       {"metadata", {{"namespace", name.at(0)}, {"name", name.at(1)}, {"uid", uid}}},
                       {"status", {{"conditions", Json::array({condition})}}}};
  const std::string path = kube::path_of(object);
  try {
    kubelet.apply_at(path + "/status", object, "slipway-agent");
  } catch (const Error& error) {
    // Another pod may have taken its name. The apiserver says so in several ways, by where that one runs.
    const bool may_be_gone =
        error.kind() == ErrorKind::failed || error.kind() == ErrorKind::conflict || error.kind() == ErrorKind::denied;
    if (!may_be_gone || !addresses.empty()) throw;
  }
}

void withdraw_addresses(kube::Client& kubelet, const std::string& node) {
  kubelet.list(kube::with_query("/api/v1/pods", "fieldSelector", "spec.nodeName=" + node), [&](const Json& pod) {
    const auto is_report = [](const Json& entry) { return dig_text(entry, "/type") == policy::kAddressesCondition; };
    if (std::ranges::none_of(dig(pod, "/status/conditions"), is_report)) return;
    const Json names = {{"namespace", dig(pod, "/metadata/namespace")}, {"name", dig(pod, "/metadata/name")}};
    const Json object = {{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", names}};
    try {
      kubelet.apply_at(kube::path_of(object) + "/status", object, "slipway-agent");
    } catch (const Error& error) {
      if (error.cause() != Cause::not_found) throw;
    }
  });
}

}  // namespace slipway::agent
