#include "core/plan/subjects.h"

#include <set>

#include "base/error.h"
#include "core/render/blend.h"
#include "core/render/disruption.h"
#include "core/render/node.h"

namespace slipway::plan {
namespace {

// Kubernetes supports no kubelet crossing a minor under running pods, and containers keep the shim that started them.
bool needs_drain(const NodeConfig& current, const NodeConfig& target) {
  const auto release = [](const NodeConfig& config, const std::string& name) {
    return *Version::parse(config.find(name)->version);
  };
  using namespace component;
  return current.find(kKubelet) != nullptr && current.find(kContainerd) != nullptr &&
         (release(current, kKubelet).minor != release(target, kKubelet).minor ||
          release(current, kContainerd) != release(target, kContainerd));
}

class Census {
 public:
  explicit Census(const Inputs& inputs) : in_(inputs), renderer_(inputs.spec, inputs.cluster) {
    for (const RosterEntry& entry : in_.cluster.roster) roster_[entry.name] = &entry;
  }

  std::vector<Subject> take() && {
    std::map<std::string, int> drains;
    std::map<std::string, int> outdated;
    for (const auto& [name, group] : wanted_nodes(in_.spec, in_.cluster)) {
      const Subject& subject = add(name, name == in_.options.remove ? nullptr : group);
      if (subject.drains && !subject.left_alone && group->role == Role::worker) ++drains[group->name];
      if (!subject.outdated.empty() && !subject.left_alone && group->role == Role::worker) ++outdated[group->name];
    }
    add_spare_controller();
    for (const NodeGroup& group : in_.spec.node_groups) {
      for (int n = 1; n <= std::min(in_.spec.rollout.max_surge, std::max(drains[group.name], outdated[group.name]));
           ++n) {
        const std::string name = node_name(group, last_number(group) + n);
        // A node of that name that is about to be removed gives the same room.
        if (roster_.contains(name) && !is_one_of(name, in_.cluster.surge)) continue;
        Subject& subject = add(name, &group);
        subject.surge = true;
        subject.leaves = n > outdated[group.name];
      }
    }
    for (const RosterEntry& entry : in_.cluster.roster) {
      if (!named_.contains(entry.name)) add(entry.name, nullptr);
    }
    for (const auto& [name, node] : in_.observed.nodes) {
      if (!named_.contains(name)) add(name, nullptr);
    }
    for (Subject& subject : subjects_) {
      if (subject.surge || subject.leaves) subject.outdated.clear();
    }
    return std::move(subjects_);
  }

 private:
  int last_number(const NodeGroup& group) const {
    const std::vector<int> numbers = numbers_of(in_.spec, group);
    return numbers.empty() ? 0 : numbers.back();
  }

  // Whatever maxSurge says, so that etcd never has fewer members than it began with.
  void add_spare_controller() {
    const auto first = std::ranges::find_if(subjects_, [](const Subject& node) {
      return node.role == Role::controller && !node.outdated.empty() && node.group != nullptr;
    });
    if (first == subjects_.end()) return;
    const NodeGroup* group = first->group;
    for (const std::string& name : in_.cluster.surge) {
      const NodeGroup* own = group_of(in_.spec, name);
      if (own == nullptr || own->role != Role::controller || name == in_.options.remove) continue;
      add(name, own).surge = true;
      return;
    }
    if (std::ranges::any_of(subjects_,
                            [](const Subject& node) { return node.role == Role::controller && node.left_alone; }))
      return;
    int number = last_number(*group) + 1;
    while (roster_.contains(node_name(*group, number))) ++number;
    add(node_name(*group, number), group).surge = true;
  }

  Subject& add(const std::string& name, const NodeGroup* group) {
    named_.insert(name);
    Subject& subject = subjects_.emplace_back(Subject{.name = name, .group = group});
    if (const auto found = roster_.find(name); found != roster_.end()) subject.entry = found->second;
    subject.role = subject.entry != nullptr ? subject.entry->role : group != nullptr ? group->role : Role::worker;
    const NodeGroup* named = group != nullptr || subject.entry != nullptr ? group : group_of(in_.spec, name);
    subject.group_name = subject.entry != nullptr ? subject.entry->group : named != nullptr ? named->name : "";
    subject.leaves = group == nullptr;
    subject.surge = subject.leaves && is_one_of(name, in_.cluster.surge);
    if (group != nullptr && subject.group_name != group->name) {
      throw Error(ErrorKind::invalid, "{} is a node of group {}, and cannot move to group {}", name, subject.group_name,
                  group->name)
          .next(fmt::format("run `slipway node remove {}` first", name));
    }
    if (group != nullptr && subject.role != group->role) {
      throw Error(ErrorKind::invalid, "{} is still a {}, so group {} cannot have another role", name,
                  role_name(subject.role), group->name)
          .next("give the group another name");
    }
    observe(subject);

    const PlanOptions& options = in_.options;
    const bool outside = !options.only.empty() && subject.role == Role::worker && subject.group_name != options.only;
    subject.left_alone = outside || is_one_of(name, options.skip) || !subject.silence.empty() ||
                         (options.restoring && (subject.leaves || subject.gone));
    if (group != nullptr) compare(subject);
    // Its components cannot start one at a time, as a new controller's do. It takes part again once it has a config.
    subject.lacks_config = !subject.left_alone && group != nullptr && subject.state != nullptr &&
                           !subject.state->config && in_.cluster.etcd_members.contains(name) &&
                           options.remove.empty() && !options.restoring;
    if (subject.lacks_config) subject.left_alone = true;
    if (subject.lacks_config && !is_upgrading(in_.cluster)) subject.due.clear();
    return subject;
  }

  void observe(Subject& subject) const {
    static const ObservedNode nothing;
    const auto found = in_.observed.nodes.find(subject.name);
    const ObservedNode& seen = found == in_.observed.nodes.end() ? nothing : found->second;
    subject.has_machine = seen.machine.has_value();
    subject.machine_runs = seen.machine && seen.machine->running;
    if (subject.entry == nullptr) return;
    if (is_one_of(subject.name, in_.cluster.deleting)) {
      subject.gone = true;
      subject.has_machine = subject.machine_runs = false;
      return;
    }
    // Unreachable never means absent: only the provider, or the operator, can say that.
    subject.gone =
        !seen.machine || seen.blank || (in_.options.gone && subject.name == in_.options.remove && !seen.state);
    if (subject.gone) return;
    if (in_.options.remove.empty() && !in_.options.restoring && !in_.options.rotating)
      subject.outdated = seen.machine->outdated;
    subject.distrusted = seen.distrusted;
    if (seen.state) subject.state = &*seen.state;
    if (!seen.state) subject.silence = subject.machine_runs ? "does not answer: " + seen.unreachable : "is stopped";
    if (seen.distrusted) subject.silence = "does not know this store's authorities, as when the store is an old copy";
  }

  void compare(Subject& subject) {
    if (subject.is_new()) {
      subject.due = {component::kContainerd, component::kKubelet};
      if (in_.spec.network.service_proxy != ServiceProxy::none) subject.due.push_back(component::kKubeProxy);
      if (subject.role == Role::worker) return;
      subject.due.push_back(component::kEtcd);
      subject.due.insert(subject.due.end(), component::kApiAndItsClients.begin(), component::kApiAndItsClients.end());
    } else if (subject.state != nullptr) {
      const std::optional<NodeConfig>& current = subject.state->config;
      NodeConfig target = renderer_.config(*subject.entry);
      if (current == target) return;
      subject.due = render::components_due(current, target);
      subject.drains = current && (needs_drain(*current, target) || render::disruption(*current, target).drains);
      subject.quiet_change = current && render::blend(current, std::move(target), {}) != *current;
    }
  }

  const Inputs& in_;
  render::Renderer renderer_;
  std::map<std::string, const RosterEntry*> roster_;
  std::set<std::string> named_;
  std::vector<Subject> subjects_;
};

}  // namespace

Strings Subject::due_among(const Strings& components) const {
  Strings found;
  for (const std::string& component : components) {
    if (is_one_of(component, due)) found.push_back(component);
  }
  return found;
}

std::vector<Subject> subjects_of(const Inputs& inputs) { return Census(inputs).take(); }

}  // namespace slipway::plan
