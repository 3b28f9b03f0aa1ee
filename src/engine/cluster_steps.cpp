// The steps that turn configured nodes into a cluster.
#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "engine/readiness.h"
#include "engine/steps.h"
#include "render/manifests.h"
#include "render/node.h"

namespace slipway::engine {

void bootstrap_etcd(Operation& operation, const std::string& name) {
  operation.world.progress.update(name, "founding etcd");
  const Cluster cluster = operation.cluster();
  const std::vector<RosterEntry> controllers = cluster.controllers();
  const EtcdBootstrap bootstrap = render::etcd_bootstrap(operation.spec, cluster);
  parallel_for(controllers.size(), [&](size_t i) {
    operation.wait_for(controllers[i].name, [&] {
      operation.agents().bootstrap_etcd(controllers[i], bootstrap);
      return "";
    });
  });
  StringMap members;
  operation.wait_for("etcd", [&]() -> std::string {
    watch_components(operation);
    members.clear();
    for (const EtcdMember& member : operation.agents().etcd(controllers.front()).members) {
      // A member has a name once it has joined.
      if (!member.name.empty()) members[member.name] = member.id;
    }
    return members.size() == controllers.size() ? "" : "not every member has joined";
  });
  operation.record([&](Cluster& record) { record.etcd_members = members; });
}

void apply_manifests(Operation& operation, const std::string& name) {
  operation.world.progress.update(name, "waiting for the API");
  operation.wait_for("the API", [&] {
    watch_components(operation);
    operation.kubernetes().check_ready();
    return "";
  });
  operation.world.progress.update(name, "applying access rules and CoreDNS");
  const std::vector<Strings> waves = render::core_manifests(operation.spec, operation.cluster());
  // The API is at its busiest now, and one at a time these would take seconds.
  for (const Strings& wave : waves) {
    parallel_for(
        wave.size(),
        [&](size_t i) {
          operation.wait_for("the API", [&] {
            operation.kubernetes().apply(wave[i]);
            return "";
          });
        },
        8);
  }
  operation.record([&](Cluster& record) { record.manifests = render::manifests_digest(waves); });
}

}  // namespace slipway::engine
