#include <algorithm>
#include <set>

#include "base/error.h"
#include "core/care/care.h"
#include "core/care/fit.h"
#include "core/model/cloud.h"
#include "core/render/node.h"

namespace slipway::care {
namespace {

constexpr size_t kMostPods = 1000;  // that are tried in one look
constexpr size_t kMostAtOnce = 50;
constexpr Duration kFirstBackoff = 5min;
constexpr Duration kLongestBackoff = 30min;
constexpr Duration kSettling = 10min;
const std::string kZone = "topology.kubernetes.io/zone";

std::string kind_of_machine(const Spec& spec, const NodeGroup& group) {
  return std::string(trim(fmt::format("{} {}{}", group.name, group.pool, machine_of(spec, group).type)));
}

// A node of the group's, or with `any_will_do`, of another's.
const Node* sibling(const Situation& in, const NodeGroup& group, bool any_will_do = false) {
  for (const RosterEntry& entry : in.cluster.roster) {
    const auto node = in.snapshot.nodes.find(entry.name);
    if ((any_will_do || entry.group == group.name) && node != in.snapshot.nodes.end() && node->second.is_ready())
      return &node->second;
  }
  return nullptr;
}

// What a new node would have to give, as far as is known. Local machines are all alike.
StringMap capacity_of(const Situation& in, const NodeGroup& group) {
  const auto remembered = in.record.capacities.find(kind_of_machine(in.spec, group));
  const Node* like = sibling(
      in, group, remembered == in.record.capacities.end() && !in.spec.on_hosts() && sibling(in, group) == nullptr);
  StringMap capacity = like != nullptr                            ? like->allocatable
                       : remembered != in.record.capacities.end() ? remembered->second
                                                                  : StringMap{};
  for (const auto& [name, amount] : group.autoscale.capacity) capacity[name] = amount;
  return capacity;
}

// A node is Ready before its devices are offered and its start-up taints are lifted. Until then it must not seem
// useless.
void foresee_new_nodes(const Situation& in, Board& board) {
  for (const FinishedTask& finished : in.record.deeds) {
    if (finished.kind != task::kGrow || in.now > finished.ended + kSettling) continue;
    for (Place& place : board.places) {
      const NodeGroup* group =
          is_one_of(place.node.name, finished.nodes) ? group_of(in.spec, place.node.name) : nullptr;
      if (group == nullptr) continue;
      place.node.taints = render::taints(in.spec, *group);
      Resources has = resources_in(place.node.allocatable);
      for (const auto& [name, amount] : resources_in(capacity_of(in, *group)))
        place.free[name] += has[name] == 0 ? amount : 0;
    }
  }
}

// Whether a failure there is recent enough to keep the group away.
bool is_set_back(const Situation& in, const NodeGroup& group, const std::string& zone) {
  int failures = 0;
  Duration last{};
  for (const FinishedTask& finished : in.record.deeds) {
    if (finished.kind != task::kGrow || finished.group != group.name || finished.ending == TaskResult::succeeded)
      continue;
    if (!finished.zones.empty() && !is_one_of(zone, finished.zones)) continue;
    failures = finished.ended - last > 3h ? 1 : failures + 1;
    last = finished.ended;
  }
  return failures > 0 && in.now < last + std::min(kFirstBackoff * (1 << std::min(failures - 1, 8)), kLongestBackoff);
}

// The nodes that one group would add for the pods that are stuck.
class Growth {
 public:
  Growth(const Situation& situation, const NodeGroup& group, Board board)
      : in_(situation), group_(group), board_(std::move(board)), numbers_(numbers_of(in_.spec, group)) {
    zones_ = in_.zones.contains(group.name) ? in_.zones.at(group.name) : Strings{""};
    const Marks marks = render::marks(in_.spec, group);
    model_ = {.labels = marks.labels, .taints = marks.taints, .conditions = {{"Ready", "True"}}};
    const Node* like = sibling(in_, group);
    model_.allocatable = capacity_of(in_, group);
    is_guess_ = !model_.allocatable.contains("cpu");
    model_.allocatable.insert({{"cpu", "1E"}, {"memory", "1E"}, {"ephemeral-storage", "1E"}, {"pods", "110"}});
    if (in_.spec.in_cloud()) model_.labels["node.kubernetes.io/instance-type"] = machine_of(in_.spec, group).type;
    for (const auto& [name, node] : in_.snapshot.nodes) {
      for (const char* key : {"kubernetes.io/os", "kubernetes.io/arch", "topology.kubernetes.io/region"}) {
        if (node.labels.contains(key)) model_.labels.emplace(key, node.labels.at(key));
      }
      for (const auto& [key, value] : node.labels) {
        if (key.starts_with("topology.") && node.labels.contains(kZone) && value == node.labels.at(kZone))
          zone_labels_.insert(key);
      }
      if (node_number(group, name) > 0 && node.labels.contains(kZone)) ++taken_[node.labels.at(kZone)];
    }
    for (const Pod& pod : in_.snapshot.pods) {
      if (pod.belongs_to_node && like != nullptr && pod.node == like->name) residents_.push_back(&pod);
    }
  }

  void offer(const Pod& pod) {
    for (Place* place : added_) {
      if (board_.fits(pod, *place)) return take(pod, *place);
    }
    std::ranges::stable_sort(zones_, {}, [&](const std::string& zone) { return taken_[zone]; });
    std::set<std::string> tried;
    for (const std::string& zone : zones_) {
      if (tried.insert(zone).second && try_in(zone, pod)) return;
    }
    if (zones_.empty()) try_in("", pod, "its pool has no host left");
  }

  size_t helped() const { return helped_.size(); }
  size_t size() const { return added_.size(); }
  const std::string& hold() const { return hold_; }

  Task task() const {
    Task made{.kind = task::kGrow, .group = group_.name};
    made.before.numbers[group_.name] = numbers_of(in_.spec, group_);
    made.after.numbers[group_.name] = numbers_;
    for (const Place* place : added_) {
      made.nodes.push_back(place->node.name);
      if (place->node.labels.contains(kZone)) made.after.zones[place->node.name] = place->node.labels.at(kZone);
    }
    made.reason = fmt::format("pod {}{} cannot be scheduled, and would fit group {}", helped_.front(),
                              helped_.size() > 1 ? fmt::format(" and {} more", helped_.size() - 1) : "", group_.name);
    return made;
  }

 private:
  void take(const Pod& pod, Place& place) {
    place.put(pod);
    helped_.push_back(pod.full_name());
  }

  bool try_in(const std::string& zone, const Pod& pod, std::string hold = "") {
    const std::vector<int> more = resized(numbers_, static_cast<int>(numbers_.size()) + 1);
    Node node = model_;
    node.name = node_name(group_, *std::ranges::mismatch(more, numbers_).in1);
    node.labels["kubernetes.io/hostname"] = node.name;
    for (const std::string& key : zone.empty() ? std::set<std::string>{} : zone_labels_) node.labels[key] = zone;
    Place& place = board_.places.emplace_back(node);
    for (const Pod* resident : residents_) place.put(*resident);
    const bool fits = board_.fits(pod, place);
    if (std::ssize(numbers_) >= group_.autoscale.max)
      hold = fmt::format("it is at its max of {}", group_.autoscale.max);
    if (!group_.pool.empty() && hold.empty() && std::ranges::count(zones_, zone) <= made_in_[zone])
      hold = "its pool has no host left";
    if (hold.empty() && is_set_back(in_, group_, zone))
      hold = "it backs off after a failure" + (zone.empty() ? "" : " in " + zone);
    if (fits && !hold.empty())
      hold_ = fmt::format("group {} does not grow for pod {}: {}", group_.name, pod.full_name(), hold);
    // With no idea of a node's size, one is made and then measured.
    if (!fits || !hold.empty() || added_.size() == (is_guess_ ? 1 : kMostAtOnce))
      return board_.places.pop_back(), false;
    numbers_ = more;
    ++taken_[zone];
    ++made_in_[zone];
    added_.push_back(&place);
    take(pod, place);
    return true;
  }

  const Situation& in_;
  const NodeGroup& group_;
  Board board_;
  std::vector<int> numbers_;
  Strings zones_;
  std::map<std::string, int> taken_;  // by zone
  std::map<std::string, int> made_in_;
  std::set<std::string> zone_labels_ = {kZone};  // storage drivers have their own
  Node model_;
  bool is_guess_ = false;
  std::vector<const Pod*> residents_;
  std::vector<Place*> added_;
  Strings helped_;
  std::string hold_;
};

// The group that helps the most pods, with the fewest nodes.
Verdict grow(const Situation& in, const Board& board, const std::vector<const Pod*>& stuck) {
  Verdict verdict;
  std::pair<size_t, ptrdiff_t> best;
  for (const NodeGroup& group : in.spec.node_groups) {
    if (!group.scales() || stuck.empty()) continue;
    Growth growth(in, group, board);
    for (const Pod* pod : stuck) growth.offer(*pod);
    if (growth.helped() == 0 && !growth.hold().empty()) verdict.holds.push_back(growth.hold());
    const std::pair<size_t, ptrdiff_t> score(growth.helped(), -static_cast<ptrdiff_t>(growth.size()));
    if (growth.helped() > 0 && (!verdict.task || score > best)) verdict.task = growth.task(), best = score;
  }
  return verdict;
}

bool must_move(const Pod* pod) { return !pod->belongs_to_node && !pod->is_stopping; }

std::string obstacle_on(const ClusterSnapshot& snapshot, Board board, const std::string& node) {
  const auto found = std::ranges::find(board.places, node, [](const Place& place) { return place.node.name; });
  if (found == board.places.end()) return "";
  if (found->node.must_stay) return "it is annotated as not to be scaled down";
  if (found->node.held) return "someone has cordoned it";
  if (const std::string volume = snapshot.volume_on(node); !volume.empty())
    return fmt::format("volume {} is on its disk", volume);
  std::vector<const Pod*> pods = found->pods;
  std::erase_if(pods, std::not_fn(must_move));
  board.places.erase(found);
  for (const Pod* pod : pods) {
    if (!pod->stays.empty()) return fmt::format("pod {} {}", pod->full_name(), pod->stays);
    for (const Budget& budget : snapshot.budgets) {
      if (budget.allowed <= 0 && budget.space == pod->space && selects(budget.selector, pod->labels))
        return fmt::format("disruption budget {}/{} does not let pod {} go", budget.space, budget.name,
                           pod->full_name());
    }
    if (board.place(*pod) == nullptr) return fmt::format("pod {} fits no other node", pod->full_name());
  }
  return "";
}

// The greater of its CPU's and its memory's share that is requested, in percent.
double use_of(const Place& place) {
  Resources whole = resources_in(place.node.allocatable);
  Resources free = place.free;
  double most = 0;
  for (const char* name : {"cpu", "memory"})
    most = std::max(most, whole[name] > 0 ? 100 * (1 - free[name] / whole[name]) : 0);
  return most;
}

// Nodes with nothing to move go together, and any other goes alone.
Verdict shrink(const Situation& in, const Board& board, const NodeGroup& group, const Watch& watch) {
  Verdict verdict;
  Strings failed;
  for (const FinishedTask& finished : in.record.deeds) {
    if (finished.group != group.name) continue;
    if (finished.kind == task::kGrow && finished.ending == TaskResult::succeeded &&
        in.now < finished.ended + group.autoscale.shrink_after)
      return {};
    if (finished.kind == task::kShrink && finished.ending != TaskResult::succeeded &&
        in.now < finished.ended + kFirstBackoff)
      failed.insert(failed.end(), finished.nodes.begin(), finished.nodes.end());
  }
  std::vector<const Place*> due;
  for (const Place& place : board.places) {
    const auto since = watch.underused_since.find(place.node.name);
    if (node_number(group, place.node.name) > 0 && since != watch.underused_since.end() &&
        in.now >= since->second + group.autoscale.shrink_after && !is_one_of(place.node.name, failed))
      due.push_back(&place);
  }
  const auto moves = [](const Place* place) { return std::ranges::count_if(place->pods, must_move); };
  std::ranges::sort(due, {},
                    [&](const Place* place) { return std::pair(moves(place), -node_number(group, place->node.name)); });

  Task made{.kind = task::kShrink, .group = group.name};
  std::vector<int>& numbers = made.after.numbers[group.name] = made.before.numbers[group.name] =
      numbers_of(in.spec, group);
  for (const Place* place : due) {
    if (std::ssize(numbers) <= group.autoscale.min || made.nodes.size() == kMostAtOnce ||
        verdict.holds.size() == kMostAtOnce || (!made.nodes.empty() && moves(place) > 0))
      break;
    const std::string& name = place->node.name;
    if (const std::string obstacle = obstacle_on(in.snapshot, board, name); !obstacle.empty()) {
      verdict.holds.push_back(fmt::format("{} is underused, and stays: {}", name, obstacle));
    } else if (std::erase(numbers, node_number(group, name)) > 0) {
      made.nodes.push_back(name);
    }
  }
  made.reason = fmt::format("less than {}% of {} has been requested for {}", group.autoscale.shrink_below,
                            join(made.nodes, ", "), format_duration(group.autoscale.shrink_after));
  if (!made.nodes.empty()) verdict.task = made;
  return verdict;
}

}  // namespace

std::string obstacle_to_removal(const ClusterSnapshot& snapshot, const std::string& node) {
  return obstacle_on(snapshot, Board(snapshot), node);
}

std::map<std::string, StringMap> capacities(const Situation& situation) {
  std::map<std::string, StringMap> found;
  for (const NodeGroup& group : situation.spec.node_groups) {
    if (!group.scales()) continue;
    const std::string key = kind_of_machine(situation.spec, group);
    if (const Node* like = sibling(situation, group)) {
      Place empty(*like);
      for (const Pod& pod : situation.snapshot.pods) {
        if (pod.belongs_to_node && pod.node == like->name) empty.put(pod);
      }
      for (const auto& [name, amount] : like->allocatable)
        found[key][name] = fmt::format("{}", std::max(0.0, empty.free[name]));
    } else if (situation.record.capacities.contains(key)) {
      found[key] = situation.record.capacities.at(key);
    }
  }
  return found;
}

Verdict scale(const Situation& situation, Watch& watch) {
  // A pod that seems to fit a node as it is waits for the scheduler, or for something that no new node would give it.
  Board board(situation.snapshot);
  foresee_new_nodes(situation, board);
  std::vector<const Pod*> stuck;
  size_t tried = 0;
  for (const Pod& pod : situation.snapshot.pods) {
    if (pod.is_stuck && ++tried <= kMostPods && board.place(pod) == nullptr) stuck.push_back(&pod);
  }

  std::map<std::string, Duration> since;
  for (const Place& place : board.places) {
    const NodeGroup* group = group_of(situation.spec, place.node.name);
    if (group != nullptr && group->scales() && place.node.is_ready() && use_of(place) < group->autoscale.shrink_below)
      since[place.node.name] = watch.underused_since.try_emplace(place.node.name, situation.now).first->second;
  }
  watch.underused_since = std::move(since);

  Verdict verdict = grow(situation, board, stuck);
  for (const NodeGroup& group : situation.spec.node_groups) {
    if (verdict.task || !group.scales()) continue;
    const Verdict less = shrink(situation, board, group, watch);
    verdict.task = less.task;
    verdict.holds.insert(verdict.holds.end(), less.holds.begin(), less.holds.end());
  }
  return verdict;
}

}  // namespace slipway::care
