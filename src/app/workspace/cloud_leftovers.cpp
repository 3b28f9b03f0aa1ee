#include "app/workspace/cloud_leftovers.h"

#include <set>

#include "base/json.h"
#include "core/render/template.h"
#include "providers/cloud/provider.h"

namespace slipway::app {
namespace {

cloud::Provider& provider_of(Workspace& workspace) { return dynamic_cast<cloud::Provider&>(workspace.machines()); }

std::string path_in(const std::string& api, const std::string& kind, const Json& object) {
  return fmt::format("{}/namespaces/{}/{}/{}", api, dig_text(object, "/metadata/namespace"), kind,
                     dig_text(object, "/metadata/name"));
}

CloudLeftovers look(kube::Client& client, Cloud cloud) {
  static const Strings drivers = words(
      "cinder.csi.openstack.org ebs.csi.aws.com pd.csi.storage.gke.io disk.csi.azure.com csi.hetzner.cloud "
      "csi.scaleway.com");
  const std::string& driver = drivers.at(static_cast<size_t>(cloud));
  CloudLeftovers found;
  client.list("/api/v1/services", [&](const Json& service) {
    // One whose type has just changed keeps the finalizer until its load balancer has gone.
    if (dig_text(service, "/spec/type") == "LoadBalancer" ||
        contains(compact(dig(service, "/metadata/finalizers")), "load-balancer-cleanup"))
      found.balancers.push_back(path_in("/api/v1", "services", service));
  });
  client.list("/apis/networking.k8s.io/v1/ingresses", [&](const Json& ingress) {
    if (!dig(ingress, "/metadata/finalizers").empty() ||
        dig(ingress, "/metadata/annotations").contains("kubernetes.io/ingress.class"))
      found.balancers.push_back(path_in("/apis/networking.k8s.io/v1", "ingresses", ingress));
  });
  client.list("/api/v1/persistentvolumes", [&](const Json& volume) {
    if (dig_text(volume, "/spec/csi/driver") != driver) return;
    const std::string claim = dig_text(volume, "/spec/claimRef/name");
    found.volumes.push_back({dig_text(volume, "/metadata/name"), dig_text(volume, "/spec/csi/volumeHandle"),
                             claim.empty() ? "" : dig_text(volume, "/spec/claimRef/namespace") + "/" + claim,
                             !claim.empty() && dig_text(volume, "/spec/persistentVolumeReclaimPolicy") == "Delete" &&
                                 dig(volume, "/metadata/annotations").contains("pv.kubernetes.io/provisioned-by")});
  });
  return found;
}

// A claim outlasts the pods that use it, and the pods that replace those cannot start on one that is going.
void delete_claims(kube::Client& client, const std::set<std::string>& claims) {
  for (const std::string& claim : claims)
    client.remove(
        fmt::format("/api/v1/namespaces/{}/persistentvolumeclaims/{}", split(claim, '/')[0], split(claim, '/')[1]));
  Strings pods;
  client.list("/api/v1/pods", [&](const Json& pod) {
    const auto is_doomed = [&](const Json& volume) {
      const std::string claim = volume.contains("ephemeral")
                                    ? dig_text(pod, "/metadata/name") + "-" + dig_text(volume, "/name")
                                    : dig_text(volume, "/persistentVolumeClaim/claimName");
      return claims.contains(dig_text(pod, "/metadata/namespace") + "/" + claim);
    };
    const Json& volumes = dig(pod, "/spec/volumes");
    if (!dig_text(pod, "/spec/nodeName").empty() && std::any_of(volumes.begin(), volumes.end(), is_doomed))
      pods.push_back(path_in("/api/v1", "pods", pod));
  });
  for (const std::string& pod : pods) client.remove(pod);
}

}  // namespace

std::optional<CloudLeftovers> find_leftovers(Workspace& workspace) {
  if (workspace.cluster().manifests.empty()) return std::nullopt;
  try {
    return look(workspace.api(workspace.cluster())->client(), workspace.spec().provider.cloud.kind);
  } catch (const Error&) {
    if (!provider_of(workspace).is_emptied()) throw;
    return std::nullopt;
  }
}

std::vector<CloudVolume> clear_leftovers(Workspace& workspace, const Strings& volumes, const ports::Pacing& pacing) {
  const Cloud cloud = workspace.spec().provider.cloud.kind;
  const auto api = workspace.api(workspace.cluster());
  kube::Client& client = api->client();
  for (const Json& object : render::fill("cloud/destroying.yaml", {}))
    pacing.wait_for("the API", [&] {
      api->apply(compact(object));
      return std::string();
    });
  CloudLeftovers left;
  const auto attempt = [&] {
    left = look(client, cloud);
    Strings awaited;
    for (const std::string& path : left.balancers) {
      client.remove(path);
      const Strings parts = split(path, '/');
      awaited.push_back(fmt::format("the load balancer of {}/{}", parts[parts.size() - 3], parts.back()));
    }
    std::set<std::string> claims;
    for (const CloudVolume& volume : left.volumes) {
      if (!is_one_of(volume.id, volumes) || !volume.is_deletable) continue;
      claims.insert(volume.claim);
      awaited.push_back("the volume of " + volume.claim);
    }
    if (!claims.empty()) delete_claims(client, claims);
    if (!awaited.empty()) pacing.say("deleting " + awaited.front());
    return join(awaited, ", ");
  };
  pacing.wait_for("the cloud's controllers", attempt);
  provider_of(workspace).note_emptied();
  return left.volumes;
}

void destroy_blindly(Workspace& workspace) { provider_of(workspace).destroy_blindly(); }

}  // namespace slipway::app
