#include "frontends/server/changes.h"

#include <algorithm>
#include <set>

#include "app/state/state_input.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/plan/changes.h"
#include "core/spec/dump.h"
#include "core/spec/findings.h"

namespace slipway::server {
namespace {

void refuse_if_busy(const Entry& entry) {
  if (const Operation* active = entry.tenancy.active())
    throw Error(ErrorKind::conflict, "cluster {} is busy with the {} {}", entry.tenancy.name, active->kind, active->id)
        .next("wait for that to end");
}

// The nodes that one has and the other has not.
Strings difference(const Spec& from, const Spec& to) {
  std::map<std::string, int> seen;
  for (const Spec* spec : {&from, &to}) {
    for (const WantedNode& node : wanted_nodes(*spec)) ++seen[node.name];
  }
  Strings names;
  for (const auto& [name, count] : seen) {
    if (count == 1) names.push_back(name);
  }
  return names;
}

int number_of_node(const Entry& entry, const NodeGroup& group, const std::string& typed) {
  const std::string wanted = lower(trim(typed));
  for (const RosterEntry& node : entry.cluster->roster) {
    const bool is_it =
        is_one_of(wanted, as_strings(node.addresses)) || lower(node.placement.provider_id).ends_with("/" + wanted);
    if (node.group == group.name && is_it) return node_number(group, node.name);
  }
  return node_number(group, wanted);
}

}  // namespace

Entry new_entry(const Call& call, const std::string& name) {
  const std::string key = key_for(call.caller.project, name);
  if (call.service.fleet.reload(key)) throw Error(ErrorKind::conflict, "cluster {} exists", name);
  return {key,
          {.id = new_uuid(),
           .project = call.caller.project,
           .name = name,
           .user = call.caller.user,
           .created = timestamp()}};
}

std::string quota_key(const std::string& project) { return "quotas/" + sha256_hex(project).substr(0, 32); }

int cluster_quota(const Call& call, const std::string& project) {
  const auto quota = call.service.documents.get<Quota>(quota_key(project));
  return quota ? quota->clusters : project == kOperatorProject ? 1'000'000 : call.service.config.max_clusters;
}

void put_secrets(const Call& call, const std::string& key, const Secrets& secrets) {
  if (secrets.empty()) return;
  store::ClusterStore store(call.service.root, key);
  store.lock("serve");
  const StringMap stamps = store.secret_stamps();
  for (const auto& [name, value] : secrets) {
    if (!stamps.contains(name) || store.secret(name) != value) store.set_secret(name, value);
  }
}

void drop_secrets(const Call& call, const std::string& key) {
  store::ClusterStore store(call.service.root, key);
  if (!store.secret_stamps().empty()) store.lock("serve"), store.erase();
}

Secrets operators_secrets(const Call& call) {
  Secrets secrets;
  for (const auto& [name, file] : call.service.config.secret_files_for(call.caller.project))
    secrets[name] = app::read_secret_value(name, file);
  return secrets;
}

OperationLog create_cluster(const Call& call, const Entry& entry, const Spec& spec, Secrets secrets,
                            const std::optional<Headcount>& headcount) {
  Service& service = call.service;
  admit(call, entry, spec);
  const std::scoped_lock lock(service.admitting);
  service.fleet.refresh();
  if (service.fleet.known(entry.key)) throw Error(ErrorKind::conflict, "cluster {} exists", entry.tenancy.name);
  const int quota = cluster_quota(call, call.caller.project);
  if (std::ranges::count(*service.fleet.all(), call.caller.project,
                         [](const EntryPtr& other) { return other->tenancy.project; }) >= quota)
    throw Error(ErrorKind::denied, "the project has reached its quota of {}", count_of(quota, "cluster"))
        .next("delete one, or ask the operator for more");
  secrets.merge(operators_secrets(call));
  admit_secrets(call, spec, secrets);
  put_secrets(call, entry.key, secrets);
  return service.runner.submit(
      entry, {.kind = kind::kCreate, .who = call.caller.str(), .specs = {spec::freeze(spec)}, .headcount = headcount});
}

OperationLog apply_spec(const Call& call, const Entry& entry, const Spec& spec, Order order, const Secrets& secrets,
                        const Amend& amend) {
  refuse_if_busy(entry);
  admit(call, entry, spec);
  // What can be refused at once is not left for the operation to find.
  if (entry.cluster) {
    const Spec latest = latest_spec(call, entry);
    Spec settled = spec;
    settle_headcount(settled, latest);
    plan::refuse_illegal_fields(latest, settled, *entry.cluster);
  }
  put_secrets(call, entry.key, secrets);
  order.kind = kind::kApply;
  order.who = call.caller.str();
  order.specs = {spec::freeze(spec)};
  if (!entry.cluster && entry.tenancy.order) order.headcount = entry.tenancy.order->headcount;
  return call.service.runner.submit(entry, order, amend);
}

OperationLog change_groups(const Call& call, const Entry& entry, const std::string& reason,
                           const std::function<void(Json& fields)>& edit, const std::optional<Headcount>& headcount,
                           const Amend& amend, const Strings& may_delete) {
  refuse_if_busy(entry);
  require_created(entry);
  Visit visit(call, entry);
  const Spec latest = visit.workspace.spec();
  Spec next = edited(call, entry, latest, edit);
  admit(call, entry, next);
  Order order{.kind = kind::kResize,
              .who = call.caller.str(),
              .reason = reason,
              .specs = {spec::freeze(next)},
              .headcount = headcount,
              .may_delete = may_delete};
  Spec before = latest;
  for (const auto& [group, numbers] : headcount.value_or(Headcount{}).numbers)
    before.headcount.numbers[group] = numbers;
  settle_headcount(next, before);
  order.nodes = difference(latest, next);
  // And what an earlier resize of the same group has left undone.
  std::map<std::string, int> seen;
  for (const auto& [name, group] : wanted_nodes(next, *entry.cluster))
    seen[name] += headcount && headcount->numbers.contains(group->name) ? 1 : 0;
  for (const RosterEntry& node : entry.cluster->roster)
    seen[node.name] += headcount && headcount->numbers.contains(node.group) ? 1 : 0;
  for (const auto& [name, count] : seen) {
    if (count == 1 && !is_one_of(name, order.nodes)) order.nodes.push_back(name);
  }
  // After an upgrade that no controller took, the cluster still runs the spec from before it.
  if (const Revision* good = entry.cluster->last_good(); good != nullptr && good->number != entry.cluster->revision) {
    Json groups = spec::to_json(next)["spec"]["nodeGroups"];
    const auto resize = [&](Json& fields) {
      for (Json& group : groups) {
        const auto was =
            std::ranges::find(fields["nodeGroups"], group["name"], [](const Json& item) { return dig(item, "/name"); });
        if (was == fields["nodeGroups"].end()) continue;
        Json own = *was;
        for (const char* field : {"count", "autoscale", "hosts"})
          group.contains(field) ? void(own[field] = group[field]) : void(own.erase(field));
        group = own;
      }
      fields["nodeGroups"] = groups;
    };
    order.specs.push_back(spec::freeze(edited(call, entry, visit.workspace.store.spec(good->number), resize)));
  }
  return call.service.runner.submit(entry, order, amend);
}

OperationLog resize_group(const Call& call, const Entry& entry, const std::string& name, int count,
                          const Strings& leaving, const Strings& may_delete) {
  refuse_if_busy(entry);
  require_created(entry);
  const NodeGroup& group = group_named(entry.spec, name);
  if (group.hosts) throw Error(ErrorKind::invalid, "group {} lists its hosts, so it has no count", name);
  if (group.scales() && (count < group.autoscale.min || count > group.autoscale.max))
    throw Error(ErrorKind::invalid, "group {} scales from {} to {} nodes, so it cannot have {}", name,
                group.autoscale.min, group.autoscale.max, count);
  const std::vector<int> before = numbers_of(entry.spec, group);
  std::set<int> gone;
  for (const std::string& typed : leaving) {
    const int number = number_of_node(entry, group, typed);
    if (!std::ranges::binary_search(before, number))
      throw Error(ErrorKind::invalid, "group {} has no node {}", name, spec::in_quotes(typed));
    gone.insert(number);
  }
  // Those that are named go even if the count does not fall, and others are made in their place.
  std::vector<int> numbers =
      resized(before, std::max<int>(std::min(count, 10'000) + std::ssize(gone), std::ssize(before)));
  std::erase_if(numbers, [&](int number) { return gone.contains(number); });
  numbers.resize(std::min<size_t>(numbers.size(), count));
  const auto edit = [&](Json& fields) {
    if (!group.scales()) group_in(fields, name)["count"] = count;
  };
  return change_groups(call, entry, fmt::format("resize {} from {} to {}", name, before.size(), count), edit,
                       Headcount{{{name, numbers}}}, {}, may_delete);
}

OperationLog delete_cluster(const Call& call, const Entry& entry, const Strings& options) {
  if (entry.cluster && entry.cluster->created && latest_spec(call, entry).deletion_protection)
    throw Error(ErrorKind::conflict, "cluster {} has deletionProtection", entry.tenancy.name)
        .next("set it to false in the spec, and apply that first");
  Order order{.kind = kind::kDelete, .who = call.caller.str(), .options = options};
  // So that it is still shown as it was ordered.
  if (!entry.cluster && entry.tenancy.order) {
    order.specs = entry.tenancy.order->specs;
    order.sealed_specs = entry.tenancy.order->sealed_specs;
  }
  return call.service.runner.submit(entry, order);
}

}  // namespace slipway::server
