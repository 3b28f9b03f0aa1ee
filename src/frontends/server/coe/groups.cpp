// /v1/clusters/CLUSTER/nodegroups.
#include <algorithm>

#include "base/encoding.h"
#include "base/error.h"
#include "core/spec/findings.h"
#include "core/spec/names.h"
#include "frontends/server/coe/common.h"

namespace slipway::server::coe {
namespace {

std::string uuid_of(const Entry& entry, const NodeGroup& group) {
  return uuid_from(sha256_hex(entry.tenancy.id + "/" + group.name));
}

std::string role_of(const NodeGroup& group) {
  if (group.role == Role::controller) return "master";
  return group.labels.contains(magnum::kRoleLabel) ? group.labels.at(magnum::kRoleLabel) : "worker";
}

bool is_default(const NodeGroup& group) { return group.role == Role::controller || group.name == magnum::kWorkers; }

Json details(const Call& call, const Entry& entry, const NodeGroup& group) {
  const Json record = record_of(entry.tenancy);
  Json own = record.value("fields", Json{{"labels", Json::object()}});
  if (group.role == Role::controller && !dig(own, "/master_flavor_id").is_null())
    own["flavor_id"] = own["master_flavor_id"];
  const Json parent = own["labels"];
  if (const Json& kept = dig(record, "/groups/" + group.name); kept.is_object()) own.update(kept);
  Strings addresses;
  for (const RosterEntry& node : entry.cluster ? entry.cluster->roster : std::vector<RosterEntry>{}) {
    if (node.group == group.name) addresses.push_back(node.addresses.front().str());
  }
  Strings reasons = texts_in(own, "notes");
  if (const std::string reason = entry.phase().reason; !reason.empty()) reasons.insert(reasons.begin(), reason);
  Json shown = {
      {"id", &group - entry.spec.node_groups.data() + 1},
      {"uuid", uuid_of(entry, group)},
      {"name", group.name},
      {"cluster_id", entry.tenancy.id},
      {"project_id", entry.tenancy.project},
      {"docker_volume_size", dig(own, "/docker_volume_size")},
      {"labels", own["labels"]},
      {"flavor_id", dig(own, "/flavor_id")},
      {"image_id", dig(own, "/image_id")},
      {"node_addresses", addresses},
      {"node_count", entry.size_of(group)},
      {"role", role_of(group)},
      {"min_node_count", group.scales() ? group.autoscale.min : dig_number(own, "/min_node_count")},
      {"max_node_count", group.scales() ? Json(group.autoscale.max) : dig(own, "/max_node_count")},
      {"is_default", is_default(group)},
      {"stack_id", entry.key},
      {"status", status_of(entry)},
      {"status_reason", or_null(join(reasons, "\n"))},
      {"links", links(call, fmt::format("clusters/{}/nodegroups/{}", entry.tenancy.id, uuid_of(entry, group)))}};
  shown.update(labels_diff(parent, own["labels"]));
  return shown;
}

http::Response list(Call& call) {
  const EntryPtr entry = call.cluster();
  std::vector<const NodeGroup*> groups;
  for (const NodeGroup& group : entry->spec.node_groups) {
    if (call.asked("role", role_of(group)) == role_of(group)) groups.push_back(&group);
  }
  return page(call, {"nodegroups", groups.size(), [&](size_t i) { return uuid_of(*entry, *groups[i]); },
                     [&](size_t i) { return details(call, *entry, *groups[i]); }});
}

http::Response show_group(const Call& call, const std::string& name, int status) {
  const EntryPtr entry = call.cluster();
  return reply(details(call, *entry, find_group(*entry, name)), status);
}

http::Response show(Call& call) { return show_group(call, call.parts.at("group"), 200); }

// As in Magnum, a group scales if the cluster does and it has a most.
void size(const Call& call, const Entry& entry, Json& item, const Json& own, int count) {
  const int min = number_in(own, "min_node_count").value_or(0);
  const std::optional<int> max = number_in(own, "max_node_count");
  if (count < min || count > max.value_or(count))
    throw Error(ErrorKind::invalid, "node_count is {}, so min_node_count cannot be more, nor max_node_count less",
                count);
  const StringMap labels = magnum::labels_of(dig(record_of(entry.tenancy), "/fields"), call.service.config.magnum);
  const bool scales = item["role"] != "controller" && max > 0 &&
                      (item.contains("autoscale") || magnum::is_on(labels, "auto_scaling_enabled"));
  magnum::size_group(item, count, min, scales ? max : std::nullopt);
}

Amend keeping(const std::string& name, const Json& own) {
  return [=](Tenancy& tenancy) {
    Json record = record_of(tenancy);
    record["groups"][name] = own;
    if (own.is_null()) record["groups"].erase(name);
    tenancy.magnum = compact(record);
  };
}

http::Response create(Call& call) {
  const Json body = call.body(
      "name role node_count min_node_count max_node_count flavor_id image_id docker_volume_size labels merge_labels "
      "node_labels node_taints project_id");
  check_texts(body, "name role flavor_id image_id");
  const EntryPtr entry = call.cluster();
  const std::string name = spec::canonical_name("group name", text_in(body, "name"));
  if (std::ranges::count(entry->spec.node_groups, name, &NodeGroup::name) > 0)
    throw Error(ErrorKind::conflict, "node group {} exists", name);
  if (text_in(body, "role") == "master")
    throw Error(ErrorKind::invalid, "a cluster has one node group of masters; resize that");
  if (!dig(body, "/node_labels").is_null() && !body["node_labels"].is_object())
    throw Error(ErrorKind::invalid, "node_labels is an object of texts");

  const Json record = record_of(entry->tenancy);
  const Json& cluster = dig(record, "/fields");
  Json own = {{"name", name},
              {"role", text_in(body, "role", "worker")},
              {"labels", inherit_labels(body, dig(cluster, "/labels"))}};
  for (const std::string& field :
       words("flavor_id image_id docker_volume_size min_node_count max_node_count node_labels node_taints"))
    own[field] = dig(dig(body, "/" + field).is_null() ? cluster : body, "/" + field);
  for (const std::string& field : words("docker_volume_size min_node_count max_node_count")) {
    if (const auto number = number_in(own, field)) own[field] = *number;
  }
  magnum::take_secrets(own);
  const magnum::Translation made = magnum::translate_group(own, dig(cluster, "/labels"), call.service.config.magnum);
  own["notes"] = made.notes;
  const int count = number_in(body, "node_count").value_or(1);
  if (count == 0) require_version(call, 10, "a node_count of 0");
  Json item = made.spec;
  size(call, *entry, item, own, count);
  change_groups(
      call, *entry, "add the node group " + name, [&](Json& fields) { fields["nodeGroups"].push_back(item); },
      Headcount{{{name, resized({}, std::min(count, 10'000))}}}, keeping(name, own));
  return show_group(call, name, 202);
}

http::Response update(Call& call) {
  const EntryPtr entry = call.cluster();
  const NodeGroup& group = find_group(*entry, call.parts.at("group"));
  Json bounds = details(call, *entry, group);
  bounds.update(patched(call, bounds, "min_node_count max_node_count"));
  Json own = dig(record_of(entry->tenancy), "/groups/" + group.name);
  for (const char* field : {"min_node_count", "max_node_count"})
    own[field] = number_in(bounds, field) ? Json(*number_in(bounds, field)) : Json();
  change_groups(
      call, *entry, "set the bounds of " + group.name,
      [&](Json& fields) { size(call, *entry, group_in(fields, group.name), own, entry->size_of(group)); }, {},
      keeping(group.name, own));
  return show_group(call, group.name, 202);
}

http::Response remove(Call& call) {
  const EntryPtr entry = call.cluster();
  const NodeGroup& group = find_group(*entry, call.parts.at("group"));
  if (is_default(group)) throw Error(ErrorKind::invalid, "a default node group cannot be deleted");
  const auto drop = [&](Json& fields) {
    Json& groups = fields["nodeGroups"];
    groups.erase(std::find(groups.begin(), groups.end(), group_in(fields, group.name)));
  };
  change_groups(call, *entry, "delete the node group " + group.name, drop, {}, keeping(group.name, {}));
  return no_content();
}

}  // namespace

const NodeGroup& find_group(const Entry& entry, const std::string& typed) {
  const std::vector<NodeGroup>& groups = entry.spec.node_groups;
  const std::string wanted = typed.empty() ? magnum::kWorkers : lower(typed);
  auto found = std::ranges::find_if(
      groups, [&](const NodeGroup& group) { return group.name == wanted || uuid_of(entry, group) == wanted; });
  if (found == groups.end() && typed.empty()) found = std::ranges::find(groups, Role::worker, &NodeGroup::role);
  if (found == groups.end())
    throw http::Refusal(404, fmt::format("there is no node group {}", spec::in_quotes(wanted)));
  return *found;
}

Routes group_routes() {
  return {{"GET", "/v1/clusters/{cluster}/nodegroups", Need::reader, list, 9},
          {"POST", "/v1/clusters/{cluster}/nodegroups", Need::member, create, 9},
          {"GET", "/v1/clusters/{cluster}/nodegroups/{group}", Need::reader, show, 9},
          {"PATCH", "/v1/clusters/{cluster}/nodegroups/{group}", Need::member, update, 9},
          {"DELETE", "/v1/clusters/{cluster}/nodegroups/{group}", Need::member, remove, 9}};
}

}  // namespace slipway::server::coe
