// The part of Api that finds and renews what holds an old key.
#include "adapters/kube/api.h"
#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"

namespace slipway::kube {
namespace {

std::string name_of(const Json& object) {
  return dig_text(object, "/metadata/namespace") + "/" + dig_text(object, "/metadata/name");
}

std::string secret_path(const std::string& name) {
  const Strings parts = split(name, '/');
  return fmt::format("/api/v1/namespaces/{}/secrets/{}", parts.at(0), parts.at(1));
}

// It is no error if it has gone.
void patch_secret(Client& client, const std::string& name, const Json& patch) {
  try {
    client.merge(secret_path(name), patch);
  } catch (Error& error) {
    if (client.find(secret_path(name)).is_null()) return;
    error.add_context("Secret " + name);
    throw;
  }
}

bool mounts_credentials(const Json& pod) {
  for (const Json& volume : dig(pod, "/spec/volumes")) {
    if (dig_text(volume, "/configMap/name") == "kube-root-ca.crt") return true;
    for (const Json& source : dig(volume, "/projected/sources")) {
      if (source.contains("serviceAccountToken") || dig_text(source, "/configMap/name") == "kube-root-ca.crt")
        return true;
    }
  }
  return false;
}

bool has_run_since_before(const Json& pod, const std::string& time) {
  if (!dig(pod, "/metadata/deletionTimestamp").is_null() || dig_text(pod, "/metadata/creationTimestamp") >= time)
    return false;
  for (const char* list : {"/status/initContainerStatuses", "/status/containerStatuses"}) {
    for (const Json& container : dig(pod, list)) {
      const std::string started = dig_text(container, "/state/running/startedAt");
      if (!started.empty() && started < time) return true;
    }
  }
  return false;
}

// The API path of the object's controller, if that is of the group `apps`.
std::string owner_of(const Json& object) {
  for (const Json& owner : dig(object, "/metadata/ownerReferences")) {
    if (dig(owner, "/controller") != true || dig_text(owner, "/apiVersion") != "apps/v1") continue;
    return path_of(
        {{"apiVersion", "apps/v1"},
         {"kind", dig_text(owner, "/kind")},
         {"metadata", {{"namespace", dig_text(object, "/metadata/namespace")}, {"name", dig_text(owner, "/name")}}}});
  }
  return "";
}

// What replaces the owner's pods when its template changes.
std::string rolled_by(Client& client, std::string owner) {
  if (contains(owner, "/replicasets/")) owner = owner_of(client.find(owner));
  if (owner.empty()) return "";
  const Json workload = client.find(owner);
  const bool rolls = !workload.is_null() && dig(workload, "/spec/paused") != true &&
                     dig_text(workload, "/spec/updateStrategy/type") != "OnDelete";
  return rolls ? owner : "";
}

}  // namespace

// An apiserver stores an object again, though nothing has changed, if it was read with any key but the first.
size_t Api::rewrite_secrets() {
  Strings names;
  client_.list("/api/v1/secrets", [&](const Json& secret) { names.push_back(name_of(secret)); });
  parallel_for(
      names.size(), [&](size_t i) { patch_secret(client_, names[i], Json::object()); }, 4);
  return names.size();
}

Strings Api::reissue_token_secrets() {
  Strings names;
  client_.list(with_query("/api/v1/secrets", "fieldSelector", "type=kubernetes.io/service-account-token"),
               [&](const Json& secret) {
                 if (dig(secret, "/immutable") != true) names.push_back(name_of(secret));
               });
  for (const std::string& name : names) patch_secret(client_, name, {{"data", {{"token", nullptr}}}});
  return names;
}

std::vector<KeyHolder> Api::key_holders(const std::string& since) {
  std::vector<KeyHolder> holders;
  client_.list(with_query("/api/v1/pods", "fieldSelector", "status.phase=Running"), [&](const Json& pod) {
    if (mounts_credentials(pod) && has_run_since_before(pod, since)) holders.push_back({name_of(pod), owner_of(pod)});
  });
  StringMap workloads;
  for (KeyHolder& holder : holders) {
    if (!workloads.contains(holder.workload)) workloads[holder.workload] = rolled_by(client_, holder.workload);
    holder.workload = workloads[holder.workload];
  }
  return holders;
}

void Api::roll_workload(const std::string& path, const std::string& mark) {
  Json patch;
  patch["spec"]["template"]["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"] = mark;
  client_.merge(path, patch);
}

}  // namespace slipway::kube
