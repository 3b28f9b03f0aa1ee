#include "engine/steps/members.h"

#include "core/render/manifests.h"
#include "core/render/node.h"

namespace slipway::engine {
namespace {

using Kind = EtcdChange::Kind;

// Returns what is still awaited.
std::string hand_over(Operation& operation, const plan::Quorum& quorum, const EtcdMember& member) {
  if (!member.leader || !member.healthy || quorum.voters() == 1) return "";
  const Cluster cluster = operation.cluster();
  const std::vector<WantedNode> wanted = wanted_nodes(operation.spec);
  const EtcdMember* heir = nullptr;
  for (const RosterEntry& node : cluster.controllers()) {
    const EtcdMember* other = quorum.member_of(node);
    if (other == nullptr || other == &member || !other->healthy || other->learner) continue;
    // Rather one that stays.
    if (heir == nullptr || std::ranges::count(wanted, node.name, &WantedNode::name) > 0) heir = other;
  }
  if (heir == nullptr) return "no other member can lead";
  operation.say(member.name, "handing etcd's leadership to " + heir->name);
  change_members(operation, quorum, {Kind::make_leader, heir->id});
  return "it still leads";
}

}  // namespace

plan::Quorum survey_etcd(Operation& operation, const Strings& away) {
  const Cluster cluster = operation.cluster();
  const std::vector<RosterEntry> controllers = cluster.controllers();
  std::vector<EtcdView> views(controllers.size());
  operation.for_each(controllers.size(), [&](size_t i) {
    try {
      if (!is_one_of(controllers[i].name, away)) views[i] = operation.agents().etcd(controllers[i]);
    } catch (const Error& error) {
      if (!is_passing(error)) throw;
    }
  });
  return {cluster, views};
}

void change_members(Operation& operation, const plan::Quorum& quorum, const EtcdChange& change) {
  std::optional<RosterEntry> chosen;
  for (const RosterEntry& node : operation.cluster().controllers()) {
    const EtcdMember* member = quorum.member_of(node);
    if (member == nullptr || !member->healthy || member->learner || member->id == change.member) continue;
    if (!chosen || member->leader) chosen = node;
  }
  if (!chosen) throw Error(ErrorKind::unavailable, "no member of etcd is healthy");
  operation.agents().change_etcd(*chosen, change);
}

void publish_controllers(Operation& operation) {
  const Cluster cluster = operation.cluster();
  const std::vector<Endpoint> backends = render::api_backends(operation.spec, cluster);
  // The provider's list is finished last, because that is the one that a plan looks at. But with none of the old
  // addresses left, there is no way to the API until it has a new one.
  if (cluster.created && !operation.spec.on_hosts()) {
    std::vector<Endpoint> exposed = operation.machines().observe().api_backends;
    if (std::ranges::find_first_of(exposed, backends) == exposed.end()) {
      exposed.push_back(backends.front());
      operation.machines().expose_api(exposed);
    }
  }
  if (cluster.created) {
    operation.retry("the API", [&] { operation.kubernetes().apply(render::controllers_manifest(cluster)); });
  }
  operation.machines().expose_api(backends);
  if (operation.spec.on_hosts()) operation.record([&](Cluster& record) { record.api_backends = backends; });
}

void record_members(Operation& operation, const plan::Quorum& quorum, const std::string& leaving) {
  StringMap voters;
  for (const RosterEntry& node : operation.cluster().controllers()) {
    const EtcdMember* member = quorum.member_of(node);
    if (member != nullptr && !member->learner && node.name != leaving) voters[node.name] = member->id;
  }
  if (voters.empty()) throw Error(ErrorKind::conflict, "no other node of the roster is a member of etcd");
  operation.record([&](Cluster& cluster) { cluster.etcd_members = voters; });
  publish_controllers(operation);
}

void make_way_for_restart(Operation& operation, const RosterEntry& node) {
  operation.wait_for("etcd to do without it", [&]() -> std::string {
    if (!operation.agents().status(node).runs(component::kEtcd)) return "";
    const plan::Quorum quorum = survey_etcd(operation);
    const EtcdMember* member = quorum.member_of(node);
    if (member == nullptr) return quorum.healthy() > 0 ? "" : "no member is healthy";
    const std::string refusal = quorum.refusal_to_restart(*member);
    return refusal.empty() ? hand_over(operation, quorum, *member) : refusal;
  });
}

void await_other_apiserver(Operation& operation, const RosterEntry& node) {
  std::vector<RosterEntry> others = operation.cluster().serving_controllers();
  std::erase(others, node);
  if (others.empty()) return;
  operation.wait_for("another apiserver", [&]() -> std::string {
    if (!operation.agents().status(node).runs(component::kApiserver)) return "";
    std::string trouble;
    for (const RosterEntry& other : others) {
      try {
        operation.agents().check_health(other, {component::kApiserver});
        return "";
      } catch (const Error& error) {
        if (!is_passing(error)) throw;
        trouble = other.name + ": " + error.what();
      }
    }
    return trouble;
  });
}

void remove_member(Operation& operation, const RosterEntry& node) {
  const Duration began = operation.world.clock.now();
  bool published = false;
  operation.wait_for("etcd to let it go",
                     [&]() -> std::string {
                       const plan::Quorum quorum = survey_etcd(operation);
                       if (quorum.healthy() == 0) return "no member is healthy";
                       const EtcdMember* member = quorum.member_of(node);
                       if (std::string refusal = member == nullptr ? "" : quorum.refusal_to_remove(*member);
                           !refusal.empty())
                         return refusal;
                       if (!published) {
                         record_members(operation, quorum, node.name);
                         published = true;
                         return "clients are moving";
                       }
                       if (member == nullptr) return "";
                       // If only its agent is silent it goes on leading, and its removal costs an election.
                       if (member->leader && !member->healthy && operation.world.clock.now() - began < 10s)
                         return "it leads";
                       if (std::string awaited = hand_over(operation, quorum, *member); !awaited.empty())
                         return awaited;
                       operation.say(node.name, "removing its etcd member");
                       change_members(operation, quorum, {Kind::remove, member->id});
                       return "it is still listed";
                     },
                     {.pace = 100ms});
}

}  // namespace slipway::engine
