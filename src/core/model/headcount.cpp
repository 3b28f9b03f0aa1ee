// The part of core/model/spec.h that says which nodes a counted group has.
#include <algorithm>
#include <set>

#include "base/error.h"
#include "core/model/spec.h"

namespace slipway {

bool Spec::draws_hosts() const {
  return std::ranges::any_of(node_groups, [](const NodeGroup& group) { return !group.pool.empty(); });
}

std::string node_name(const NodeGroup& group, int number) { return fmt::format("{}-{}", group.name, number); }

int node_number(const NodeGroup& group, std::string_view node) {
  const auto number = static_cast<int>(parse_integer(node.substr(node.rfind('-') + 1)).value_or(0));
  return node == node_name(group, number) ? number : 0;
}

std::vector<int> numbers_of(const Spec& spec, const NodeGroup& group) {
  const auto found = spec.headcount.numbers.find(group.name);
  return found == spec.headcount.numbers.end() ? resized({}, group.count) : found->second;
}

std::vector<int> resized(std::vector<int> numbers, int size) {
  std::set<int> all(numbers.begin(), numbers.end());
  for (int next = 1; std::ssize(all) < size; ++next) all.insert(next);
  numbers.assign(all.begin(), all.end());
  numbers.resize(size);
  return numbers;
}

void settle_headcount(Spec& spec, const Spec& before) {
  Headcount settled;
  for (const NodeGroup& group : spec.node_groups) {
    if (group.hosts) continue;
    const auto was = std::ranges::find(before.node_groups, group.name, &NodeGroup::name);
    const bool is_new = was == before.node_groups.end() || was->hosts;
    std::vector<int> numbers = numbers_of(before, is_new ? NodeGroup{.name = group.name, .count = 0} : *was);
    numbers = resized(numbers,
                      std::clamp(static_cast<int>(numbers.size()), group.count, std::max(group.count, group.most())));
    for (const int number : numbers) {
      const std::string name = node_name(group, number);
      if (before.headcount.zones.contains(name)) settled.zones[name] = before.headcount.zones.at(name);
      if (!group.pool.empty() && before.headcount.hosts.contains(name))
        settled.hosts[name] = before.headcount.hosts.at(name);
    }
    if (numbers != resized({}, group.count)) settled.numbers[group.name] = std::move(numbers);
  }
  spec.headcount = std::move(settled);
}

}  // namespace slipway
