#include "core/spec/care_fields.h"

#include "base/error.h"
#include "base/quantity.h"
#include "core/spec/checks.h"
#include "core/spec/fields.h"
#include "core/spec/names.h"
#include "core/spec/types.h"

namespace slipway::spec {
namespace {

Binding percent(int& value) {
  const auto set = [&value](const std::string& typed) {
    integer(value, 1, 100).set(std::string(trim(typed.ends_with('%') ? typed.substr(0, typed.size() - 1) : typed)));
  };
  return {.type = "percentage", .set = set, .get = [&value] { return fmt::format("{}%", value); }};
}

Binding quantity(std::string& value) {
  return checked_text(value, "quantity", [](const std::string& typed) {
    if (parse_quantity(trim(typed))) return std::string(trim(typed));
    throw Error(ErrorKind::invalid, "{} is not a quantity; write one such as 4, 500m or 16Gi", in_quotes(typed));
  });
}

Binding condition(std::string& value) {
  return checked_text(value, "name", [](const std::string& typed) {
    std::string name(trim(typed));
    if (lower(name) == "ready")
      throw Error(ErrorKind::invalid, "a node that is not Ready is healed anyway; list only those that mean trouble");
    check_label_key(name);
    return name;
  });
}

Binding autoscale(NodeGroup& group) {
  AutoscaleSpec& spec = group.autoscale;
  Binding section =
      Section()
          .add("min", integer(spec.min, 0, kMaxNodes), "The fewest nodes. It starts with these.")
          .add("max", integer(spec.max, 1, kMaxNodes), "The most nodes.", Presence::required)
          .add("shrinkBelow", percent(spec.shrink_below),
               "A node is underused while its pods request less than this of both its CPU and its memory.")
          .add("shrinkAfter", duration(spec.shrink_after, 1s, 24h * 30),
               "How long a node must be underused, and the group must not have grown, before the node goes.")
          .add("capacity", keyed_by(spec.capacity, map(spec.capacity, check_label_key, quantity)),
               "What a new node can allocate, such as `nvidia.com/gpu`, over what its group's nodes have shown.");
  section.is_set = [&group] { return group.scales(); };
  return section;
}

Binding auto_heal(AutoHealSpec& spec) {
  Binding section =
      Section()
          .add("enabled", boolean(spec.enabled), "Turns healing on.")
          .add("after", duration(spec.after, 5s, 24h), "How long a node is unhealthy before it is repaired.")
          .add("conditions", list(spec.conditions, condition),
               "Node conditions, such as `KernelDeadlock`, that also make it unhealthy while they are true.")
          .add("maxReplacements", integer(spec.max_replacements, 0, 1000),
               "How many of its nodes may be replaced in 24 hours.")
          .add("maxUnhealthy", percent(spec.max_unhealthy),
               "Healing pauses while more than one node, and more than this of the group or of its role, are "
               "unhealthy.");
  section.is_set = [&spec] { return spec != AutoHealSpec{}; };
  return section;
}

}  // namespace

Binding pool_name(std::string& value) {
  return checked_text(value, "name", [](const std::string& typed) { return canonical_name("pool name", typed); });
}

void add_care_settings(Section& section, NodeGroup& group) {
  section.add("pool", pool_name(group.pool), "In place of `hosts`: the [pool](pools.md) that its hosts are drawn from.")
      .add("autoscale", autoscale(group), "In place of `count`: `slipway serve` [scales it](care.md#scaling).")
      .add("autoHeal", auto_heal(group.auto_heal), "`slipway serve` [repairs its nodes](care.md#healing).");
}

void check_care(const Review& review) {
  for (size_t i = 0; i < review.spec.node_groups.size(); ++i) {
    const NodeGroup& group = review.spec.node_groups[i];
    const std::string path = item_path("spec.nodeGroups", i);
    const auto refuse = [&](const std::string& field, std::string_view problem) {
      if (review.sound(path + field)) review.findings.add(review.at(path + field), "{}{} {}", path, field, problem);
    };
    if (!group.pool.empty() && review.origins.given(path + ".hosts")) {
      refuse(".pool", "stands in place of hosts; keep one");
    } else if (!group.pool.empty() && !review.spec.lists_hosts() && review.sound("spec.provider")) {
      refuse(".pool",
             fmt::format("is for the ssh provider, and not for {}; remove it", provider_name(review.spec.provider)));
    }
    if (!group.scales()) continue;
    if (group.role == Role::controller) {
      refuse(".autoscale", "is for workers, since etcd needs 1, 3 or 5 controllers; use count");
    } else if (group.hosts) {
      refuse(".autoscale", "needs somewhere to get hosts from; give the group a pool in place of hosts");
    } else if (review.origins.given(path + ".count")) {
      refuse(".count", "cannot go with autoscale, whose min says how many there are at least; remove it");
    } else if (group.autoscale.min > group.autoscale.max) {
      refuse(".autoscale.min", fmt::format("is above its max, {}; lower it", group.autoscale.max));
    }
  }
}

}  // namespace slipway::spec
