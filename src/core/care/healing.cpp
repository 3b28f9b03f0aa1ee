#include <algorithm>
#include <set>

#include "base/error.h"
#include "core/care/care.h"

namespace slipway::care {
namespace {

// A node that falls ill again this soon after a repair gets the next one.
constexpr Duration kRelapse = 1h;
constexpr Duration kLongestPatience = 1h;

struct Patient {
  std::string name;
  const NodeGroup* group;
  std::string unhealthy_reason;
};

// Why healing pauses, or "".
std::string mass_failure(const std::vector<Patient>& all) {
  std::set<const NodeGroup*> seen;
  for (const Patient& patient : all) {
    const AutoHealSpec& rules = patient.group->auto_heal;
    if (patient.unhealthy_reason.empty() || (!rules.enabled && !patient.group->scales()) ||
        !seen.insert(patient.group).second)
      continue;
    for (const bool by_role : {false, true}) {
      int peers = 0;
      int ill = 0;
      for (const Patient& other : all) {
        if (by_role ? other.group->role != patient.group->role : other.group != patient.group) continue;
        ++peers;
        ill += other.unhealthy_reason.empty() ? 0 : 1;
      }
      if (ill < 2 || ill * 100 <= peers * rules.max_unhealthy) continue;
      return fmt::format(
          "healing and scaling are paused: {} of the {} {} are unhealthy, which is more than {}%", ill, peers,
          by_role ? std::string(role_name(patient.group->role)) + "s" : "nodes of group " + patient.group->name,
          rules.max_unhealthy);
    }
  }
  return "";
}

// Why no node is to blame for being unhealthy now, or "".
std::string shared_failure(const Situation& situation, const std::vector<Patient>& all) {
  const std::string paused = "healing and scaling are paused: ";
  if (std::string hold = restore_hold(situation.cluster); !hold.empty()) return hold;
  if (std::string failure = mass_failure(all); !failure.empty()) return failure;
  if (!situation.shared_faults.empty()) return paused + situation.shared_faults.front();
  // A cluster with one node in each role never has a mass failure.
  const auto& nodes = situation.snapshot.nodes;
  const bool none_is_ready = std::ranges::none_of(nodes, [](const auto& node) { return node.second.is_ready(); });
  return nodes.size() > 1 && none_is_ready ? paused + "no node is Ready" : "";
}

class Case {
 public:
  Case(const Situation& situation, const Patient& patient)
      : in_(situation), patient_(patient), rules_(patient.group->auto_heal) {
    if (const RosterEntry* entry = in_.cluster.find_node(patient.name)) id_ = entry->id;
    for (const FinishedTask& finished : in_.record.deeds) {
      const bool was_replaced = finished.kind == task::kReplace && finished.ending != TaskResult::refused;
      if (was_replaced && finished.group == patient.group->name) ++group_replacements_;
      if (!is_one_of(finished.kind, task::kRepairs) || finished.nodes != Strings{patient.name}) continue;
      latest_ = &finished;
      if (finished.ending != TaskResult::refused) tried_ = &finished;
      if (!was_replaced) continue;
      ++replacements_;
      replaced_at_ = finished.ended;
    }
  }

  std::string remedy() const {
    if (id_.empty()) return task::kReplace;
    if (tried_ == nullptr || tried_->node_id != id_ || in_.now - tried_->ended > kRelapse + rules_.after)
      return task::kRestart;
    return tried_->kind == task::kRestart ? task::kReboot : task::kReplace;
  }

  // Why nothing is done for now, or "".
  std::string hold() const {
    const auto node = in_.snapshot.nodes.find(patient_.name);
    if (node != in_.snapshot.nodes.end() && node->second.held) return "someone has cordoned it";
    if (remedy() == task::kReplace && group_replacements_ >= rules_.max_replacements) {
      return fmt::format("group {} has had {} in 24 hours, which is its maxReplacements", patient_.group->name,
                         count_of(group_replacements_, "replacement"));
    }
    if (replacements_ > 0) {
      const Duration backoff =
          std::min(rules_.after * (1 << std::min(replacements_, 12)), std::max(kLongestPatience, rules_.after));
      if (in_.now < replaced_at_ + backoff)
        return fmt::format("it backs off for {} after its last replacement", format_duration(backoff));
    }
    if (latest_ != nullptr && latest_->ending == TaskResult::refused &&
        in_.now < latest_->ended + std::max<Duration>(rules_.after, 1min))
      return fmt::format("its last {} was refused, and is tried again later", latest_->kind);
    return "";
  }

  // A repair that worked gets time to show that it has cured it.
  bool is_convalescing() const {
    return tried_ != nullptr && tried_->ending == TaskResult::succeeded && in_.now < tried_->ended + rules_.after;
  }

  Task task(Duration ill_for) const {
    std::string reason =
        fmt::format("{} {} for {}", patient_.name, patient_.unhealthy_reason, format_duration(ill_for - ill_for % 1s));
    if (!id_.empty() && remedy() != task::kRestart) reason += fmt::format(", and a {} did not cure it", tried_->kind);
    return {remedy(), patient_.group->name, {patient_.name}, id_, reason};
  }

 private:
  const Situation& in_;
  const Patient& patient_;
  const AutoHealSpec& rules_;
  std::string id_;
  const FinishedTask* latest_ = nullptr;
  const FinishedTask* tried_ = nullptr;
  int group_replacements_ = 0;
  int replacements_ = 0;
  Duration replaced_at_{};
};

}  // namespace

bool needs_care(const Spec& spec) {
  return std::ranges::any_of(spec.node_groups,
                             [](const NodeGroup& group) { return group.scales() || group.auto_heal.enabled; });
}

std::string unhealthy_reason(const ClusterSnapshot& snapshot, const std::string& node, const AutoHealSpec& rules) {
  const auto found = snapshot.nodes.find(node);
  if (found == snapshot.nodes.end()) return "has been missing";
  if (!found->second.is_ready()) return "has not been Ready";
  for (const auto& [type, status] : found->second.conditions) {
    if (status == "True" && std::ranges::any_of(rules.conditions, [&, &own = type](const std::string& name) {
          return lower(name) == lower(own);
        }))
      return "has had the condition " + type;
  }
  return "";
}

std::string restore_hold(const Cluster& cluster) {
  return cluster.rescue ? fmt::format("healing and scaling are paused: `{}` has not finished", cluster.rescue->command)
                        : "";
}

Verdict heal(const Situation& situation, Watch& watch) {
  std::vector<Patient> all;
  std::map<std::string, Duration> since;
  for (const auto& [name, group] : wanted_nodes(situation.spec, situation.cluster)) {
    const Patient patient{name, group, unhealthy_reason(situation.snapshot, name, group->auto_heal)};
    if (!patient.unhealthy_reason.empty())
      since[name] = watch.unhealthy_since.try_emplace(name, situation.now).first->second;
    all.push_back(patient);
  }
  watch.unhealthy_since = since;
  if (const std::string failure = shared_failure(situation, all); !failure.empty()) {
    // Nodes come back one by one, and the last must not be taken for a lone casualty.
    watch.unhealthy_since.clear();
    return {.holds = {failure}, .is_mass_failure = true};
  }

  std::erase_if(all, [](const Patient& patient) {
    return patient.unhealthy_reason.empty() || !patient.group->auto_heal.enabled;
  });
  std::ranges::stable_sort(
      all, {}, [&](const Patient& patient) { return std::pair(patient.group->role, since.at(patient.name)); });
  Verdict verdict;
  for (const Patient& patient : all) {
    const Duration ill_for = situation.now - since.at(patient.name);
    const Case history(situation, patient);
    if (ill_for < patient.group->auto_heal.after || history.is_convalescing()) continue;
    if (const std::string hold = history.hold(); !hold.empty()) {
      verdict.holds.push_back(fmt::format("{} is not being repaired: {}", patient.name, hold));
    } else if (!verdict.task) {
      verdict.task = history.task(ill_for);
    }
  }
  return verdict;
}

Verdict decide(const Situation& situation, Watch& watch) {
  Verdict verdict = heal(situation, watch);
  if (verdict.task || verdict.is_mass_failure) return verdict;
  Verdict scaling = scale(situation, watch);
  scaling.holds.insert(scaling.holds.begin(), verdict.holds.begin(), verdict.holds.end());
  return scaling;
}

}  // namespace slipway::care
