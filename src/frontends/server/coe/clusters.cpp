// /v1/clusters.
#include <algorithm>

#include "base/error.h"
#include "core/spec/findings.h"
#include "frontends/server/coe/common.h"

namespace slipway::server::coe {
namespace {

// Of a cluster's own, over its template's.
const std::string kTexts = "keypair master_flavor_id flavor_id discovery_url fixed_network fixed_subnet";
const std::string kFlags = "floating_ip_enabled master_lb_enabled";

int nodes_with(const Entry& entry, Role role) {
  int nodes = 0;
  for (const NodeGroup& group : entry.spec.node_groups) nodes += group.role == role ? entry.size_of(group) : 0;
  return nodes;
}

Strings addresses_with(const Entry& entry, Role role) {
  Strings addresses;
  for (const RosterEntry& node : entry.cluster ? entry.cluster->roster : std::vector<RosterEntry>{}) {
    if (node.role == role) addresses.push_back(node.addresses.front().str());
  }
  return addresses;
}

Json summary(const Call& call, const Entry& entry, const Json& record, const std::string& health) {
  const Json& fields = dig(record, "/fields");
  return {{"uuid", entry.tenancy.id},
          {"name", entry.tenancy.name},
          {"cluster_template_id", record.value("template", kNoTemplate)},
          {"keypair", dig(fields, "/keypair")},
          {"docker_volume_size", dig(fields, "/docker_volume_size")},
          {"labels", fields.is_null() ? Json::object() : fields["labels"]},
          {"node_count", nodes_with(entry, Role::worker)},
          {"master_count", nodes_with(entry, Role::controller)},
          {"master_flavor_id", dig(fields, "/master_flavor_id")},
          {"flavor_id", dig(fields, "/flavor_id")},
          {"create_timeout", record.value("create_timeout", 60)},
          {"stack_id", entry.key},
          {"status", status_of(entry)},
          {"health_status", health == "healthy"     ? "HEALTHY"
                            : health == "unhealthy" ? "UNHEALTHY"
                                                    : "UNKNOWN"},
          {"links", links(call, "clusters/" + entry.tenancy.id)}};
}

Json details(const Call& call, const Entry& entry) {
  const Json record = record_of(entry.tenancy);
  const Health health = entry.health->get();
  const Phase phase = entry.phase();
  Json cluster = summary(call, entry, record, health.state);
  Json symptoms = Json::object();
  if (!health.api.empty()) symptoms["api"] = health.api;
  for (const auto& [node, ready] : health.ready) symptoms[node + ".Ready"] = ready ? "True" : "False";
  // Magnum's reasons are a flat map of texts.
  std::map<std::string, Strings> faults;
  for (const care::Finding& finding : health.verdict->findings) {
    if (!finding.is_fault()) continue;
    const std::string owner = finding.node.empty() ? "cluster" : finding.node;
    faults[fmt::format("{}.{}", owner, care::subject_name(finding.subject))].push_back(finding.text());
  }
  for (const auto& [key, texts] : faults) symptoms[key] = join(texts, "\n");
  if (!health.holds.empty()) symptoms["held"] = join(health.holds, "; ");
  Strings reasons = texts_in(record, "notes");
  if (!phase.reason.empty()) reasons.insert(reasons.begin(), phase.reason);
  cluster.update({{"status_reason", or_null(join(reasons, "\n"))},
                  {"health_status_reason", symptoms},
                  {"api_address", or_null(entry.api())},
                  {"coe_version", "v" + entry.spec.kubernetes.version.str()},
                  {"container_version", nullptr},
                  {"project_id", entry.tenancy.project},
                  {"user_id", or_null(entry.tenancy.user)},
                  {"node_addresses", addresses_with(entry, Role::worker)},
                  {"master_addresses", addresses_with(entry, Role::controller)},
                  {"created_at", time_json(entry.tenancy.created)},
                  {"updated_at", time_json(entry.updated())}});
  for (const std::string& field : words("discovery_url fixed_network fixed_subnet " + kFlags))
    cluster[field] = dig(record, "/fields/" + field);
  cluster.update(labels_diff(dig(record, "/template_labels"), cluster["labels"]));
  if (phase.progress == "FAILED") cluster["faults"] = {{"cluster", phase.reason}};
  return cluster;
}

template <bool InDetail>
http::Response list(Call& call) {
  std::vector<EntryPtr> all = call.clusters();
  std::ranges::stable_sort(all, {}, [](const EntryPtr& entry) -> const std::string& { return entry->tenancy.created; });
  const auto brief = [&](size_t i, const std::string& health) {
    return summary(call, *all[i], record_of(all[i]->tenancy), health);
  };
  Listing listing{"clusters", all.size(), [&](size_t i) { return all[i]->tenancy.id; },
                  [&](size_t i) { return InDetail ? details(call, *all[i]) : brief(i, all[i]->health->get().state); }};
  if (InDetail) return page(call, listing);
  listing.append = [&, origin = call.origin()](size_t i, std::string& text) {
    const std::string health = all[i]->health->get().state;
    all[i]->in_magnum_list->append_to(text, health + origin, [&] { return compact(brief(i, health)); });
  };
  return page(call, listing);
}

http::Response show(Call& call) { return reply(details(call, *call.cluster())); }

http::Response accepted(const Entry& entry) { return reply({{"uuid", entry.tenancy.id}}, 202); }

Json template_for_use(const Call& call, const std::string& typed) {
  try {
    Json fields = find_template(call, typed);
    const bool may =
        call.caller.sees(dig_text(fields, "/project_id")) || (fields["public"] == true && fields["hidden"] != true);
    if (!may || typed == kNoTemplate) throw Error(ErrorKind::denied, "the cluster template is hidden");
    return fields;
  } catch (const http::Refusal& refused) {
    throw http::Refusal(400, refused.what());
  }
}

// Fills in all that follows from the template and the record's `own`.
void derive(const Call& call, Json& record, const Json& model) {
  Json fields = model;
  fields.erase("warnings");
  fields["keypair"] = dig(model, "/keypair_id");
  fields.erase("keypair_id");
  for (const auto& [name, value] : record["own"].items()) fields[name] = value;
  fields["labels"] = inherit_labels(record["own"], model["labels"]);
  magnum::Translation made = magnum::translate(fields, call.service.config.magnum);
  record.update({{"template", model["uuid"]},
                 {"template_labels", model["labels"]},
                 {"fields", fields},
                 {"spec", made.spec},
                 {"notes", made.notes}});
}

// The bounds that the labels give the default workers, if they scale.
std::pair<int, std::optional<int>> bounds_of(const Call& call, const Json& record, int count) {
  const StringMap labels = magnum::labels_of(dig(record, "/fields"), call.service.config.magnum);
  if (!magnum::is_on(labels, "auto_scaling_enabled")) return {0, std::nullopt};
  return {magnum::number_in(labels, "min_node_count").value_or(0),
          magnum::number_in(labels, "max_node_count").value_or(count + 1)};
}

std::string name_in(const Json& body) {
  std::string name = text_in(body, "name", "cluster-" + new_uuid().substr(0, 8));
  const auto is_inner = [](unsigned char c) {
    return (c < 128 && std::isalnum(c) != 0) || c == '_' || c == '.' || c == '-';
  };
  if (name.empty() || name.size() > 242 || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, is_inner) || name == "detail")
    throw Error(ErrorKind::invalid,
                "{} is not a cluster's name; use a letter, and then up to 241 letters, digits, _, . and -",
                spec::in_quotes(name));
  return name;
}

http::Response create(Call& call) {
  const Json body = call.body(
      "name cluster_template_id node_count master_count create_timeout docker_volume_size labels merge_labels " +
      kTexts + " " + kFlags);
  check_texts(body, kTexts);
  const int workers = number_in(body, "node_count").value_or(1);
  if (workers == 0) require_version(call, 10, "a node_count of 0");
  if (text_in(body, "cluster_template_id").empty()) throw Error(ErrorKind::invalid, "cluster_template_id is required");
  const Json model = template_for_use(call, text_in(body, "cluster_template_id"));
  Entry entry = new_entry(call, name_in(body));

  Json own = {{"labels", labels_in(body)}, {"merge_labels", flag_in(body, "merge_labels")}};
  for (const std::string& field : words(kTexts)) {
    if (!text_in(body, field).empty()) own[field] = body[field];
  }
  for (const std::string& field : words(kFlags)) {
    if (!dig(body, "/" + field).is_null()) own[field] = flag_in(body, field);
  }
  if (const auto size = number_in(body, "docker_volume_size", 1)) own["docker_volume_size"] = *size;
  Secrets secrets = magnum::take_secrets(own);
  secrets.merge(secrets_of_template(call, model));
  Json record = {{"own", own}, {"create_timeout", number_in(body, "create_timeout").value_or(60)}};
  derive(call, record, model);
  entry.tenancy.magnum = compact(record);

  Json fields = call.service.config.cluster_for(call.caller.project);
  magnum::retranslate(fields, {}, record["spec"]);
  const auto [min, max] = bounds_of(call, record, workers);
  if (max && (workers < min || workers > *max))
    throw Error(ErrorKind::invalid, "node_count is {}, and min_node_count and max_node_count allow {} to {}", workers,
                min, *max);
  magnum::size_group(group_in(fields, magnum::kMasters), number_in(body, "master_count", 1).value_or(1), 0, {});
  magnum::size_group(group_in(fields, magnum::kWorkers), workers, min, max);
  const Spec spec = spec_from_fields(call, entry, fields);
  create_cluster(call, entry, spec, secrets, Headcount{{{magnum::kWorkers, resized({}, workers)}}});
  return accepted(entry);
}

http::Response resize_to(Call& call, const Entry& entry, const Json& body) {
  const auto count = number_in(body, "node_count");
  if (!count) throw Error(ErrorKind::invalid, "node_count is required");
  if (*count == 0) require_version(call, 10, "a node_count of 0");
  const NodeGroup& group = find_group(entry, text_in(body, "nodegroup"));
  const Json record = record_of(entry.tenancy);
  const Json& bounds = dig(record, "/groups/" + group.name);
  if (!group.scales() &&
      (*count < dig_number(bounds, "/min_node_count") || *count > number_in(bounds, "max_node_count").value_or(*count)))
    throw Error(ErrorKind::invalid, "{} is outside the min_node_count and max_node_count of node group {}", *count,
                group.name);
  resize_group(call, entry, group.name, *count, texts_in(body, "nodes_to_remove"));
  return accepted(entry);
}

http::Response resize(Call& call) {
  return resize_to(call, *call.cluster(), call.body("node_count nodes_to_remove nodegroup"));
}

// It is the whole cluster's count that is shown, and the default group's that is set.
http::Response update(Call& call) {
  return resize_to(call, *call.cluster(), patched(call, Json::object(), "node_count"));
}

// Where a template has stopped saying something, the operator's config says it again.
void restore_defaults(Json& fields, const Json& defaults, const Json& before, const Json& now) {
  for (const auto& [key, old] : before.items()) {
    if (!defaults.contains(key) || key == "addons") continue;
    if (old.is_object() && !old.contains("url")) {
      restore_defaults(fields[key], defaults[key], old, now.contains(key) ? now[key] : Json());
    } else if (!now.contains(key)) {
      fields[key] = defaults[key];
    }
  }
}

http::Response upgrade(Call& call) {
  const Json body = call.body("cluster_template max_batch_size nodegroup");
  const EntryPtr entry = call.cluster();
  require_created(*entry);
  if (!record_of(entry->tenancy).contains("template"))
    throw Error(ErrorKind::invalid, "cluster {} was not made from a cluster template", entry->tenancy.name)
        .next("edit its spec");
  const Json model = template_for_use(call, text_in(body, "cluster_template"));
  const Json before = record_of(entry->tenancy);
  Json record = before;
  // The versions are what an upgrade is for, so the template's replace the cluster's own.
  for (const auto& [name, value] : model["labels"].items()) {
    if (!before["own"]["labels"].empty() && (name.ends_with("_tag") || name.ends_with("_version")))
      record["own"]["labels"][name] = value;
  }
  derive(call, record, model);
  // An upgrade that failed may have left what it set, or may not have got as far.
  record["ever"] = before.value("ever", Json::object());
  magnum::retranslate(record["ever"], {}, before["spec"]);

  const Spec latest = latest_spec(call, *entry);
  const Spec spec = edited(call, *entry, latest, [&](Json& fields) {
    const Json version = fields["kubernetes"]["version"];
    magnum::retranslate(fields, record["ever"], record["spec"]);
    restore_defaults(fields, call.service.config.cluster_for(entry->tenancy.project), record["ever"], record["spec"]);
    if (dig(record, "/spec/kubernetes/version").is_null()) fields["kubernetes"]["version"] = version;
    if (const auto batch = number_in(body, "max_batch_size", 1); batch && *batch > 1)
      fields["rollout"]["maxUnavailable"] = *batch;
    const int workers = entry->size_of(find_group(*entry, magnum::kWorkers));
    const auto [min, max] = bounds_of(call, record, workers);
    if (std::pair(min, max) != bounds_of(call, before, workers))
      magnum::size_group(group_in(fields, magnum::kWorkers), workers, min, max);
  });
  Secrets secrets = secrets_of_template(call, model);
  if (record["own"]["labels"].contains("grafana_admin_passwd")) secrets.erase("magnum-grafana");
  const std::string group = text_in(body, "nodegroup");
  // A new image replaces machines, and that is what was asked for.
  const Order order{.reason = "upgrade to the template " + dig_text(model, "/uuid"),
                    .only = group.empty() ? "" : find_group(*entry, group).name,
                    .allow_delete = true};
  apply_spec(call, *entry, spec, order, secrets, [&](Tenancy& tenancy) { tenancy.magnum = compact(record); });
  return accepted(*entry);
}

http::Response remove(Call& call) {
  const EntryPtr entry = call.cluster();
  if (status_of(*entry) != "DELETE_IN_PROGRESS") delete_cluster(call, *entry, {"--volumes=keep"});
  return no_content();
}

}  // namespace

Routes cluster_routes() {
  return {{"GET", "/v1/clusters", Need::reader, list<false>},
          {"GET", "/v1/clusters/detail", Need::reader, list<true>},
          {"POST", "/v1/clusters", Need::member, create},
          {"GET", "/v1/clusters/{cluster}", Need::reader, show},
          {"PATCH", "/v1/clusters/{cluster}", Need::member, update},
          {"DELETE", "/v1/clusters/{cluster}", Need::member, remove},
          {"POST", "/v1/clusters/{cluster}/actions/resize", Need::member, resize, 7},
          {"POST", "/v1/clusters/{cluster}/actions/upgrade", Need::member, upgrade, 8}};
}

}  // namespace slipway::server::coe
