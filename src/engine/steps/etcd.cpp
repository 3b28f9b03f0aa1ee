// The steps that found etcd, and that grow, shrink and restart it.
#include "core/render/blend.h"
#include "core/render/node.h"
#include "engine/steps/identity.h"
#include "engine/steps/members.h"
#include "engine/steps/readiness.h"
#include "engine/steps/steps.h"
#include "engine/steps/trial.h"

namespace slipway::engine {
namespace {

using Kind = EtcdChange::Kind;

// A learner whose start is in doubt is never reused: its data may belong to an earlier id.
void remove_learners(Operation& operation, const Wait& wait) {
  operation.wait_for(
      "etcd to drop a learner",
      [&]() -> std::string {
        const plan::Quorum quorum = survey_etcd(operation);
        if (quorum.healthy() == 0) return "no member is healthy";
        for (const RosterEntry& node : operation.cluster().controllers()) {
          const EtcdMember* member = quorum.member_of(node);
          if (member == nullptr || !member->learner) continue;
          change_members(operation, quorum, {Kind::remove, member->id});
          return "it is still listed";
        }
        return "";
      },
      wait);
}

// Null unless the node votes.
std::optional<plan::Quorum> with_vote_of(Operation& operation, const RosterEntry& node, const Wait& wait) {
  std::optional<plan::Quorum> quorum;
  operation.wait_for(
      "etcd", [&] { return quorum.emplace(survey_etcd(operation)).healthy() > 0 ? "" : "no member is healthy"; }, wait);
  const EtcdMember* member = quorum->member_of(node);
  return member != nullptr && !member->learner ? quorum : std::nullopt;
}

EtcdBootstrap add_learner(Operation& operation, const RosterEntry& node, const Endpoint& peer) {
  EtcdBootstrap joining;
  operation.wait_for("etcd to take a learner",
                     [&]() -> std::string {
                       const plan::Quorum quorum = survey_etcd(operation);
                       const EtcdMember* own = quorum.member_of(node);
                       if (own == nullptr) {
                         if (std::string refusal = quorum.refusal_to_add(); !refusal.empty()) return refusal;
                         change_members(operation, quorum, {Kind::add_learner, "", peer});
                         return "it is not listed yet";
                       }
                       joining.member = own->id;
                       for (const EtcdMember& member : quorum.members()) {
                         joining.peer_urls[&member == own        ? node.name
                                           : member.name.empty() ? member.id
                                                                 : member.name] =
                             "https://" + member.peer.value().str();
                       }
                       return "";
                     },
                     {.pace = 100ms});
  return joining;
}

void learn_and_promote(Operation& operation, const RosterEntry& node) {
  const Endpoint peer{node.addresses.front(), operation.spec.etcd.peer_port};
  operation.say(node.name, "joining etcd as a learner");
  const EtcdBootstrap joining = add_learner(operation, node, peer);
  operation.retry("its agent", [&] { operation.agents().bootstrap_etcd(node, joining); });
  deliver(operation, node, {component::kEtcd}, Trial::no);

  operation.say(node.name, "catching up with etcd");
  operation.wait_for("it to catch up",
                     [&]() -> std::string {
                       const plan::Quorum quorum = survey_etcd(operation);
                       const EtcdMember* member = quorum.member_of(node);
                       if (member == nullptr) return "it is not listed";
                       if (!member->learner) return member->healthy ? "" : "it is not healthy";
                       if (std::string awaited = awaited_by(node, operation.agents().status(node), {component::kEtcd});
                           !awaited.empty())
                         return awaited;
                       if (std::string refusal = quorum.refusal_to_add(); !refusal.empty()) return refusal;
                       change_members(operation, quorum, {Kind::promote, member->id, peer});
                       return "it is still a learner";
                     },
                     {.pace = 100ms});
}

}  // namespace

void bootstrap_etcd(Operation& operation, const Step& step) {
  operation.say(step.target, "founding etcd");
  const Cluster cluster = operation.cluster();
  const std::vector<RosterEntry> controllers = cluster.controllers();
  const EtcdBootstrap bootstrap = render::etcd_bootstrap(operation.spec, cluster);
  operation.for_each(controllers.size(), [&](size_t i) {
    operation.retry(controllers[i].name, [&] { operation.agents().bootstrap_etcd(controllers[i], bootstrap); });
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

void snapshot_etcd(Operation& operation, const Step& step) {
  operation.say(step.target, "making a backup");
  const Cluster cluster = operation.cluster();
  const Revision* good = cluster.last_good();
  std::string id;
  operation.retry("the backup", [&] {
    id = operation.agents().snapshot_etcd(operation.node(step.target), good != nullptr ? good->number : 0);
  });
  operation.say(step.target, "kept backup " + id);
}

void move_node(Operation& operation, const Step& step) {
  operation.plan_is_stale = true;
  const RosterEntry node = follow_move(operation, operation.node(step.target));
  operation.say(node.name, "moving to " + node.addresses.front().str());
  if (!operation.cluster().etcd_members.contains(node.name)) return;
  // Its old address may still work, and then quorum counts on it.
  const plan::Quorum before = survey_etcd(operation);
  if (const EtcdMember* member = before.member_of(node); member != nullptr && member->healthy && before.healthy() > 1)
    make_way_for_restart(operation, node);
  // It can reach the others from there, though they do not yet know where to find it.
  deliver(operation, node, {component::kEtcd}, Trial::no);
  const Endpoint peer{node.addresses.front(), operation.spec.etcd.peer_port};
  operation.wait_for("etcd to learn its address",
                     [&]() -> std::string {
                       const plan::Quorum quorum = survey_etcd(operation);
                       const EtcdMember* member = quorum.member_of(node);
                       if (quorum.healthy() == 0)
                         return "no member is healthy; if most controllers have moved, use `slipway recover`";
                       if (member == nullptr) return "";
                       if (member->peer == peer) return member->healthy ? "" : "it is not healthy";
                       const EtcdChange change{Kind::move, member->id, peer};
                       member->healthy ? operation.agents().change_etcd(node, change)
                                       : change_members(operation, quorum, change);
                       return "it still has the old one";
                     },
                     {.pace = 100ms});
  publish_controllers(operation);
}

void join_etcd(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  remove_learners(operation, {});
  if (!with_vote_of(operation, node, {})) {
    deliver(operation, node, {}, Trial::no);
    stop_components(operation, node, {component::kEtcd}, Trial::no);
    try {
      learn_and_promote(operation, node);
    } catch (Error& error) {
      remove_learners(operation, kUndoing);
      // A promotion may have taken effect though its reply was lost. A voter's etcd must go on running.
      if (with_vote_of(operation, node, kUndoing)) throw;
      stop_components(operation, node, {component::kEtcd}, Trial::no);
      error.add_context("its join was undone");
      throw;
    }
  }
  const auto quorum = with_vote_of(operation, node, {});
  if (!quorum) throw Error(ErrorKind::conflict, "it is no longer a member of etcd");
  record_members(operation, *quorum);
  operation.say(node.name, "a member of etcd");
}

void leave_etcd(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  await_other_apiserver(operation, node);
  operation.say(node.name, "stopping its control plane");
  stop_components(operation, node, component::kApiAndItsClients, Trial::no);
  remove_member(operation, node);
  stop_components(operation, node, {component::kEtcd}, Trial::no);
}

void update_etcd(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  make_way_for_restart(operation, node);
  if (!is_one_of(component::kApiserver, step.components)) return try_out(operation, node, step.components);

  // A member that stops fails the calls that are under way. So its apiserver leaves first, which fails none.
  await_other_apiserver(operation, node);
  try_out(operation, node, {component::kApiserver}, {}, [&] {
    operation.say(node.name, "stopping kube-apiserver");
    stop_components(operation, node, {component::kApiserver}, Trial::yes);
    make_way_for_restart(operation, node);
    operation.say(node.name, "starting etcd");
    deliver(operation, node, {component::kEtcd}, Trial::yes);
    prove(operation, node, {component::kEtcd});
    // An apiserver stays with the member that it first reaches, which has to be its own.
    const Duration began = operation.world.clock.now();
    operation.wait_for("its HAProxy to see etcd",
                       [&] {
                         Vitals vitals = operation.agents().vitals(node);
                         return vitals.reachable["etcd"] >= vitals.backends["etcd"] ||
                                        operation.world.clock.now() - began > 5s
                                    ? ""
                                    : "it does not yet";
                       },
                       {.to_the_end = true, .pace = 100ms});
  });
}

}  // namespace slipway::engine
