#include "engine/steps/identity.h"

#include "core/plan/moves.h"
#include "core/render/certificates.h"
#include "core/render/manifests.h"
#include "engine/steps/trial.h"

namespace slipway::engine {
namespace {

constexpr size_t kMostTombstones = 2000;

}  // namespace

void install_trust(Operation& operation, const RosterEntry& node) {
  const Cluster cluster = operation.cluster();
  const CertificateProfile profile =
      render::certificates(render::issuing_policy(operation.spec, cluster), node).front();
  operation.machines().enrol({cluster.id, node.name, cluster.authorities.at(authority::kOperators),
                              operation.world.pki.issue(operation.keys(), profile, node.public_key)});
}

RosterEntry follow_move(Operation& operation, const RosterEntry& node) {
  RosterEntry now = plan::where_it_is(operation.spec, node, {.state = state_of(operation, node)});
  if (now != node) operation.record([&](Cluster& cluster) { std::ranges::replace(cluster.roster, node, now); });
  return now;
}

void add_tombstone(Cluster& cluster, const RosterEntry& node) {
  if (!is_one_of(node.id, cluster.tombstones)) cluster.tombstones.push_back(node.id);
  if (cluster.tombstones.size() > kMostTombstones) cluster.tombstones.erase(cluster.tombstones.begin());
}

void drop_from_roster(Cluster& cluster, const std::string& name) {
  std::erase_if(cluster.roster, [&](const RosterEntry& entry) { return entry.name == name; });
  cluster.marks.erase(name);
  std::erase(cluster.surge, name);
  std::erase(cluster.deleting, name);
  std::erase(cluster.hooks_owed, name);
}

// Only a host can outlive its node. Removals run side by side, so the list is sent until it has stayed the same.
void publish_tombstones(Operation& operation) {
  if (!operation.spec.on_hosts() || operation.cluster().tombstones.empty()) return;
  operation.wait_for("the API", [&] {
    const Strings manifests = render::tombstone_manifests(operation.cluster());
    for (const std::string& manifest : manifests) operation.kubernetes().apply(manifest);
    return manifests == render::tombstone_manifests(operation.cluster()) ? "" : "more nodes were removed";
  });
}

}  // namespace slipway::engine
