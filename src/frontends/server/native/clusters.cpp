// /api/v1/clusters: listing, planning, making, changing and deleting.
#include <algorithm>

#include "app/status/reports.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/spec/dump.h"
#include "frontends/server/changes.h"
#include "frontends/server/native/views.h"

namespace slipway::server {
namespace {

constexpr size_t kLongestMessage = 1000;

ptrdiff_t ready_nodes(const Health& health) {
  return std::ranges::count(health.ready, true, [](const auto& node) { return node.second; });
}

Json summary(const Entry& entry, const Health& health) {
  const Tenancy& tenancy = entry.tenancy;
  return {{"id", tenancy.id},
          {"name", tenancy.name},
          {"project", tenancy.project},
          {"state", state_of(entry)},
          {"health", health.state},
          {"healthChecked", or_null(health.judged)},
          {"fault", or_null(health.fault)},
          {"kubernetes", entry.spec.kubernetes.version.str()},
          {"provider", provider_name(entry.spec.provider)},
          {"nodes", entry.size()},
          {"ready", ready_nodes(health)},
          {"revision", entry.cluster ? entry.cluster->revision : 0},
          {"created", tenancy.created},
          {"operation", tenancy.active() != nullptr ? Json(tenancy.last_id()) : Json()}};
}

std::string place_of(const EntryPtr& entry) { return entry->tenancy.name + "!" + entry->tenancy.id; }

http::Response list(Call& call) {
  const std::vector<EntryPtr> all = call.clusters();
  const ptrdiff_t limit = call.asked_number("limit", 100, 1, 1000);
  auto next = std::ranges::upper_bound(all, call.asked("after"), {}, place_of);
  const auto end = next + std::min(limit, all.end() - next);
  // As text, so that a long page is never a tree in memory.
  std::string clusters;
  for (; next != end; ++next) {
    const Entry& entry = **next;
    const Health health = entry.health->get();
    if (!clusters.empty()) clusters += ',';
    entry.in_native_list->append_to(clusters, health.state + health.judged,
                                    [&] { return compact(summary(entry, health)); });
  }
  const Json more = end == all.end() ? Json() : Json(place_of(*(end - 1)));
  return {200, fmt::format("{{\"clusters\":[{}],\"total\":{},\"next\":{}}}\n", clusters, all.size(), compact(more))};
}

http::Response show(Call& call) {
  const EntryPtr entry = call.cluster();
  const Health health = entry->health->get();
  Json groups = Json::array();
  for (const NodeGroup& group : entry->spec.node_groups) {
    groups.push_back(
        {{"name", group.name},
         {"role", role_name(group.role)},
         {"nodes", entry->size_of(group)},
         {"autoscale", group.scales() ? Json{{"min", group.autoscale.min}, {"max", group.autoscale.max}} : Json()},
         {"autoHeal", group.auto_heal.enabled}});
  }
  Json cluster = summary(*entry, health);
  cluster.update({{"storeName", entry->key},
                  {"api", or_null(entry->api())},
                  {"reason", entry->phase().reason},
                  {"groups", groups},
                  {"findings", app::findings_json(*health.verdict)},
                  {"holds", health.holds},
                  {"checked", or_null(health.checked)}});
  return reply(cluster);
}

// A file's text, or the same as JSON.
std::string file_in(const Json& body) {
  if (dig(body, "/spec").is_null()) throw Error(ErrorKind::invalid, "spec is required: the text of a cluster file");
  return body["spec"].is_object() ? pretty(body["spec"]) : text_in(body, "spec");
}

http::Response plan_for(Call& call, const Entry& entry, const std::string& file, const Strings& may_delete = {}) {
  const Spec spec = spec_from_file(call, entry, file);
  admit(call, entry, spec);
  Json plan = parse_json(call.service.runner.ask(
      entry, {.kind = kind::kPlan, .specs = {spec::freeze(spec)}, .may_delete = may_delete}, call.service.stop));
  for (Json& step : plan["steps"]) {
    if (step["target"] == entry.key) step["target"] = entry.tenancy.name;
  }
  plan["revision"] = entry.cluster ? entry.cluster->revision : 0;
  return reply(plan);
}

http::Response plan_new(Call& call) {
  const std::string file = file_in(call.body("spec"));
  Entry entry = new_entry(call, name_in_file(call, file));
  const Secrets secrets = operators_secrets(call);
  if (secrets.empty()) return plan_for(call, entry, file);
  // The plan needs them in the store, and must not disturb a creation of that name.
  entry.key = "plan-" + to_hex(random_bytes(6));
  put_secrets(call, entry.key, secrets);
  try {
    http::Response response = plan_for(call, entry, file);
    drop_secrets(call, entry.key);
    return response;
  } catch (const Error&) {
    drop_secrets(call, entry.key);
    throw;
  }
}

http::Response plan_change(Call& call) {
  const Json body = call.body("spec allowDelete");
  return plan_for(call, *call.cluster(), file_in(body), texts_in(body, "allowDelete"));
}

http::Response create(Call& call) {
  const std::string file = file_in(call.body("spec"));
  const Entry entry = new_entry(call, name_in_file(call, file));
  return accepted(create_cluster(call, entry, spec_from_file(call, entry, file)));
}

http::Response read_spec(Call& call) {
  const EntryPtr entry = call.cluster();
  return reply({{"spec", file_from_spec(call, *entry)}, {"revision", entry->cluster ? entry->cluster->revision : 0}});
}

http::Response write_spec(Call& call) {
  const Json body = call.body("spec revision allowDelete message");
  const EntryPtr entry = call.cluster();
  const int revision = entry->cluster ? entry->cluster->revision : 0;
  if (number_in(body, "revision").value_or(revision) != revision)
    throw Error(ErrorKind::conflict, "cluster {} is now at revision {}", entry->tenancy.name, revision)
        .next("read its spec again");
  const bool names_them = dig(body, "/allowDelete").is_array();
  const Order order{.reason = text_in(body, "message"),
                    .allow_delete = !names_them && flag_in(body, "allowDelete"),
                    .may_delete = names_them ? texts_in(body, "allowDelete") : Strings{}};
  if (order.reason.size() > kLongestMessage ||
      std::ranges::any_of(order.reason, [](unsigned char c) { return std::iscntrl(c) != 0; }))
    throw Error(ErrorKind::invalid, "message is one line of at most {} bytes", kLongestMessage);
  return accepted(apply_spec(call, *entry, spec_from_file(call, *entry, file_in(body)), order));
}

http::Response resize(Call& call) {
  const Json body = call.body("count remove allowDelete");
  const auto count = number_in(body, "count");
  if (!count) throw Error(ErrorKind::invalid, "count is required");
  return accepted(resize_group(call, *call.cluster(), lower(call.parts.at("group")), *count, texts_in(body, "remove"),
                               texts_in(body, "allowDelete")));
}

http::Response remove(Call& call) {
  const std::string volumes = call.asked("volumes", "keep");
  if (!is_one_of(volumes, {"keep", "delete"})) throw Error(ErrorKind::invalid, "volumes is keep or delete");
  Strings options = {"--volumes=" + volumes};
  if (call.asked_flag("force")) options.emplace_back("--force");
  return accepted(delete_cluster(call, *call.cluster(), options));
}

}  // namespace

std::string state_of(const Entry& entry) {
  const Phase phase = entry.phase();
  if (phase.progress != "IN_PROGRESS") return phase.progress == "FAILED" ? "failed" : "ready";
  return phase.verb == "CREATE" ? "creating" : phase.verb == "DELETE" ? "deleting" : "updating";
}

Routes cluster_routes() {
  return {{"GET", "/api/v1/clusters", Need::reader, list},
          {"POST", "/api/v1/clusters", Need::member, create},
          {"POST", "/api/v1/plans", Need::member, plan_new},
          {"GET", "/api/v1/clusters/{cluster}", Need::reader, show},
          {"DELETE", "/api/v1/clusters/{cluster}", Need::member, remove},
          {"GET", "/api/v1/clusters/{cluster}/spec", Need::member, read_spec},
          {"PUT", "/api/v1/clusters/{cluster}/spec", Need::member, write_spec},
          {"POST", "/api/v1/clusters/{cluster}/plans", Need::member, plan_change},
          {"POST", "/api/v1/clusters/{cluster}/groups/{group}/resize", Need::member, resize}};
}

}  // namespace slipway::server
