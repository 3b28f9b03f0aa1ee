#include "engine/node_traits.h"

#include "base/json.h"
#include "core/care/fit.h"
#include "core/render/disruption.h"
#include "core/render/reserved.h"

namespace slipway::engine {
namespace {

// The kernel keeps a little more or less memory for itself from one boot to the next.
bool is_resized(const MachineSize& recorded, const MachineSize& now) {
  return now.is_known() && (now.cpus != recorded.cpus || std::abs(now.memory - recorded.memory) > now.memory / 10);
}

// A node's first reservation comes with no drain, and a kubelet that starts ends the pods that it has no room for.
class Room {
 public:
  explicit Room(Operation& operation) : operation_(operation) {}

  // Why the node cannot begin to reserve anything just now, or "".
  std::string obstacle(const RosterEntry& node, const MachineSize& size) {
    const NodeGroup& group = group_named(operation_.spec, node.group);
    const Json reserved = parse_json(render::reserved_resources(operation_.spec, group, size).json);
    if (reserved.empty()) return "";
    if (!snapshot_ && failure_.empty()) read_pods();
    if (!snapshot_) return "its pods could not be read: " + failure_;
    care::Board board(*snapshot_);
    for (care::Place& place : board.places) {
      if (place.node.name != node.name) continue;
      for (const Json& part : reserved) {
        for (const auto& [name, amount] : care::resources_in(part.get<StringMap>())) {
          place.free[name] -= amount;
          if (place.free[name] < 0) return "its pods request more " + name + " than would be left; move some away";
        }
      }
    }
    return "";
  }

 private:
  void read_pods() {
    try {
      snapshot_ = operation_.kubernetes().snapshot(ports::SnapshotOf::workloads);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::locked) throw;
      failure_ = error.what();
    }
  }

  Operation& operation_;
  std::optional<care::ClusterSnapshot> snapshot_;
  std::string failure_;
};

}  // namespace

void suit_old_agents(Operation& operation, const Observed& observed) {
  operation.amend([&](Cluster& cluster) {
    for (RosterEntry& node : cluster.roster) {
      const auto seen = observed.nodes.find(node.name);
      if (seen != observed.nodes.end() && seen->second.state &&
          !is_one_of(feature::kMetadataGuard, seen->second.state->features))
        node.traits.guards_metadata = false;
    }
  });
}

Strings refresh_traits(Operation& operation, const Observed& observed) {
  const PlanOptions& options = operation.request.options;
  const bool is_apply = options.addons && !options.restoring && !options.resizing && options.remove.empty();
  suit_old_agents(operation, observed);
  std::vector<RosterEntry> roster = operation.cluster().roster;
  Room room(operation);
  Strings warnings;
  for (RosterEntry& node : roster) {
    const auto seen = observed.nodes.find(node.name);
    if (seen == observed.nodes.end() || !seen->second.state) continue;
    const NodeState& state = *seen->second.state;
    const bool is_left_alone = is_one_of(node.name, options.skip) || !options.only.empty() ||
                               std::ranges::count(operation.spec.node_groups, node.group, &NodeGroup::name) == 0;
    const bool is_able =
        is_one_of(feature::kMetadataGuard, state.features) || (options.upgrade_agents && !is_left_alone);
    if (!is_able || !is_apply || is_left_alone) continue;
    node.traits.guards_metadata = true;

    const auto object = observed.objects.find(node.name);
    const MachineSize size =
        state.size.is_known() || object == observed.objects.end() ? state.size : object->second.size;
    if (!is_resized(node.traits.size, size)) continue;
    const bool reserves_already =
        node.traits.size.is_known() || (state.config && render::has_reservation(*state.config));
    if (const std::string why = reserves_already ? "" : room.obstacle(node, size); why.empty()) {
      node.traits.size = size;
    } else {
      warnings.push_back(fmt::format("{} still reserves nothing for the system, since {}", node.name, why));
    }
  }
  operation.amend([&](Cluster& cluster) { cluster.roster = std::move(roster); });
  return warnings;
}

}  // namespace slipway::engine
