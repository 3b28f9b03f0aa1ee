#include "core/plan/quorum.h"

#include <set>

#include "base/error.h"

namespace slipway::plan {
namespace {

size_t majority(size_t voters) { return voters / 2 + 1; }

}  // namespace

Quorum::Quorum(const Cluster& cluster, const std::vector<EtcdView>& views) : recorded_(cluster.etcd_members) {
  std::set<std::string> healthy;
  for (const EtcdView& view : views) {
    const auto own = std::ranges::find(view.members, true, &EtcdMember::healthy);
    if (own == view.members.end() || view.era != cluster.era) continue;
    healthy.insert(own->id);
    if (members_.empty() || own->leader) members_ = view.members;
  }
  if (members_.empty()) {
    for (const auto& [name, id] : recorded_) members_.push_back({id, name});
  }
  for (EtcdMember& member : members_) member.healthy = healthy.contains(member.id);
}

const EtcdMember* Quorum::member_of(const RosterEntry& node) const {
  if (node.role != Role::controller) return nullptr;
  const EtcdMember* at_its_address = nullptr;
  for (const EtcdMember& member : members_) {
    if (recorded_.contains(node.name) && recorded_.at(node.name) == member.id) return &member;
    if (!node.addresses.empty() && member.peer && member.peer->address == node.addresses.front())
      at_its_address = &member;
  }
  return at_its_address;
}

size_t Quorum::voters() const { return std::ranges::count(members_, false, &EtcdMember::learner); }

size_t Quorum::healthy() const {
  return std::ranges::count_if(members_, [](const EtcdMember& member) { return member.healthy && !member.learner; });
}

std::string Quorum::sum(size_t up, size_t all) const {
  Strings down;
  for (const EtcdMember& member : members_) {
    if (!member.healthy && !member.learner) down.push_back(member.name);
  }
  return fmt::format("that would leave {} of {} healthy, and quorum needs {}{}", up, count_of(all, "etcd member"),
                     majority(all), down.empty() ? "" : " (not healthy now: " + join(down, ", ") + ")");
}

// etcd itself takes no new member while one is out of touch.
std::string Quorum::refusal_to_add() const {
  if (healthy() == voters()) return "";
  Strings down;
  for (const EtcdMember& member : members_) {
    if (!member.healthy && !member.learner) down.push_back(member.name);
  }
  return fmt::format("etcd grows only with every member healthy, and {} of {} are (not healthy now: {})", healthy(),
                     voters(), join(down, ", "));
}

std::string Quorum::refusal_to_remove(const EtcdMember& member) const {
  if (member.learner) return "";
  if (voters() == 1) return "it has etcd's only member; add controllers first";
  const size_t up = healthy() - (member.healthy ? 1 : 0);
  // The removal itself has to be agreed by the members as they are.
  if (healthy() < majority(voters()))
    return fmt::format("etcd has no quorum: {} of {} are healthy, and it needs {}", healthy(),
                       count_of(voters(), "member"), majority(voters()));
  return up >= majority(voters() - 1) ? "" : sum(up, voters() - 1);
}

// A lone member cannot restart without a pause, and loses nothing by it.
std::string Quorum::refusal_to_restart(const EtcdMember& member) const {
  const size_t up = healthy() - (member.healthy ? 1 : 0);
  return voters() == 1 || up >= majority(voters()) ? "" : sum(up, voters());
}

void Quorum::add(const RosterEntry& node) {
  recorded_[node.name] = "new " + node.name;
  members_.push_back({.id = recorded_[node.name], .name = node.name, .healthy = true});
}

void Quorum::remove(const std::string& id) {
  std::erase_if(members_, [id](const EtcdMember& member) { return member.id == id; });
}

void Quorum::heal(const std::string& id) { std::ranges::find(members_, id, &EtcdMember::id)->healthy = true; }

}  // namespace slipway::plan
