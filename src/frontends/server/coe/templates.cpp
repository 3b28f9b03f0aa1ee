// /v1/clustertemplates.
#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "core/spec/findings.h"
#include "frontends/server/coe/common.h"

namespace slipway::server::coe {
namespace {

constexpr size_t kMostTemplates = 1000;
const std::string kTexts =
    "name coe image_id flavor_id master_flavor_id dns_nameserver keypair_id external_network_id fixed_network "
    "fixed_subnet network_driver "
    "cluster_distro http_proxy https_proxy no_proxy volume_driver server_type insecure_registry docker_storage_driver "
    "tags driver";
const std::string kNumbers = "apiserver_port docker_volume_size";
const std::string kFlags = "registry_enabled tls_disabled public hidden master_lb_enabled floating_ip_enabled";
const std::string kFields = kTexts + " " + kNumbers + " " + kFlags + " labels";

std::string key_of(const Json& fields) { return "templates/" + dig_text(fields, "/uuid"); }

// Its passwords are kept as a cluster's are, and so are encrypted where those are.
std::string vault_of(const Json& fields) { return "mt-" + dig_text(fields, "/uuid"); }

Json normalized(const Json& body) {
  check_texts(body, kTexts);
  Json fields = Json::object();
  for (const std::string& field : words(kTexts)) fields[field] = or_null(text_in(body, field));
  for (const std::string& field : words(kNumbers))
    fields[field] = number_in(body, field, 1) ? Json(*number_in(body, field)) : Json();
  for (const std::string& field : words(kFlags)) fields[field] = flag_in(body, field);
  fields["labels"] = labels_in(body);
  if (fields["coe"].is_null()) throw Error(ErrorKind::invalid, "coe is required; it is kubernetes");
  if (fields["server_type"].is_null()) fields["server_type"] = "vm";
  return fields;
}

std::vector<Json> all_templates(const Call& call) {
  Strings ids;
  for (const auto& [id, version] : call.service.documents.versions("templates")) ids.push_back(id);
  std::vector<Json> all(ids.size());
  parallel_for(
      ids.size(),
      [&](size_t i) {
        if (const auto stored = call.service.documents.get<Template>("templates/" + ids[i]))
          all[i] = parse_json(stored->fields);
      },
      8);
  std::erase_if(all, [&](const Json& fields) {
    return fields.is_null() || !(call.caller.sees(dig_text(fields, "/project_id")) ||
                                 (fields["public"] == true && fields["hidden"] != true));
  });
  std::ranges::sort(all, {}, [](const Json& fields) { return dig_text(fields, "/created_at"); });
  return all;
}

bool uses(const EntryPtr& entry, const std::string& uuid) {
  return contains(entry->tenancy.magnum, uuid) && dig_text(record_of(entry->tenancy), "/template") == uuid;
}

void refuse_if_used(const Call& call, const Json& fields) {
  call.service.fleet.refresh();
  if (std::ranges::any_of(*call.service.fleet.all(),
                          [&](const EntryPtr& entry) { return uses(entry, fields["uuid"]); }))
    throw Error(ErrorKind::invalid, "cluster template {} is referenced by one or more clusters",
                dig_text(fields, "/uuid"));
}

Json shown(const Call& call, Json fields) {
  fields["links"] = links(call, "clustertemplates/" + dig_text(fields, "/uuid"));
  for (const char* time : {"created_at", "updated_at"})
    fields[time] = time_json(dig_text(fields, fmt::format("/{}", time)));
  return fields;
}

Json own_template(const Call& call) {
  Json fields = find_template(call, call.parts.at("template"));
  if (!call.caller.sees(dig_text(fields, "/project_id")) || fields["uuid"] == kNoTemplate)
    throw Error(ErrorKind::denied, "the cluster template is another project's");
  return fields;
}

// `earlier` is the text that the store must still have.
void save(const Call& call, Json& fields, const std::string& earlier) {
  if ((fields["public"] == true || fields["hidden"] == true) &&
      !(call.caller.is_operator() && call.caller.rank == Rank::admin))
    throw Error(ErrorKind::denied, "only the server's operator can make a cluster template public or hidden");
  const Secrets secrets = magnum::take_secrets(fields);
  // A template may leave the pool for its clusters to name.
  Json trial = fields;
  if (trial["flavor_id"].is_null() && call.service.config.magnum.provider == "ssh") trial["flavor_id"] = "any";
  // Magnum has no field for this, and its clients ignore one more.
  fields["warnings"] = magnum::translate(trial, call.service.config.magnum).notes;
  put_secrets(call, vault_of(fields), secrets);
  call.service.documents.change<Template>(key_of(fields), [&](std::optional<Template>& stored) {
    if (stored.value_or(Template{}).fields != earlier)
      throw Error(ErrorKind::conflict, "the cluster template has been changed meanwhile");
    stored = Template{compact(fields)};
  });
}

http::Response list(Call& call) {
  const std::vector<Json> all = all_templates(call);
  return page(call, {"clustertemplates", all.size(), [&](size_t i) { return dig_text(all[i], "/uuid"); },
                     [&](size_t i) { return shown(call, all[i]); }});
}

http::Response show(Call& call) { return reply(shown(call, find_template(call, call.parts.at("template")))); }

http::Response create(Call& call) {
  Json fields = normalized(call.body(kFields));
  if (std::ranges::count(all_templates(call), call.caller.project, [](const Json& other) {
        return dig_text(other, "/project_id");
      }) >= std::ptrdiff_t{kMostTemplates})
    throw Error(ErrorKind::denied, "a project has at most {} cluster templates", kMostTemplates);
  const std::string uuid = new_uuid();
  fields.update({{"uuid", uuid},
                 {"project_id", call.caller.project},
                 {"user_id", call.caller.user},
                 {"created_at", format_timestamp(WallClock::now())},
                 {"updated_at", nullptr}});
  if (fields["name"].is_null()) fields["name"] = "template-" + uuid.substr(0, 8);
  save(call, fields, "");
  return reply(shown(call, fields), 201);
}

http::Response update(Call& call) {
  const Json before = own_template(call);
  Json fields = before;
  fields.update(patched(call, before, kFields));
  fields.update(normalized(fields));
  for (const std::string& field : words(kFields)) {
    if (fields[field] == before[field] || is_one_of(field, words("name public hidden tags"))) continue;
    refuse_if_used(call, before);
    break;
  }
  fields["updated_at"] = timestamp();
  save(call, fields, compact(before));
  return reply(shown(call, fields));
}

http::Response remove(Call& call) {
  const Json fields = own_template(call);
  refuse_if_used(call, fields);
  drop_secrets(call, vault_of(fields));
  call.service.documents.discard(key_of(fields));
  return no_content();
}

}  // namespace

Json find_template(const Call& call, const std::string& typed) {
  if (typed == kNoTemplate) {
    Json fields = normalized({{"name", "none"}, {"coe", "kubernetes"}, {"hidden", true}});
    fields["uuid"] = kNoTemplate;
    return fields;
  }
  if (const auto stored =
          is_dns_label(typed) ? call.service.documents.get<Template>("templates/" + typed) : std::nullopt) {
    Json fields = parse_json(stored->fields);
    if (call.caller.sees(dig_text(fields, "/project_id")) || fields["public"] == true ||
        std::ranges::any_of(call.clusters(), [&](const EntryPtr& entry) { return uses(entry, typed); }))
      return fields;
  }
  std::vector<Json> found = all_templates(call);
  std::erase_if(found, [&](const Json& fields) { return fields["name"] != typed; });
  // So that no other project can make a name of one's own ambiguous.
  const auto is_anothers = [&](const Json& fields) { return fields["project_id"] != call.caller.project; };
  if (!std::ranges::all_of(found, is_anothers)) std::erase_if(found, is_anothers);
  if (found.size() > 1)
    throw Error(ErrorKind::conflict, "several cluster templates have the name {}", spec::in_quotes(typed))
        .next("use the UUID");
  if (found.empty()) throw http::Refusal(404, fmt::format("there is no cluster template {}", spec::in_quotes(typed)));
  return found.front();
}

Secrets secrets_of_template(const Call& call, const Json& fields) {
  store::ClusterStore vault(call.service.root, vault_of(fields));
  Secrets secrets;
  for (const auto& [name, stamp] : vault.secret_stamps()) secrets[name] = vault.secret(name);
  return secrets;
}

Routes template_routes() {
  return {{"GET", "/v1/clustertemplates", Need::reader, list},
          {"GET", "/v1/clustertemplates/detail", Need::reader, list},
          {"POST", "/v1/clustertemplates", Need::member, create},
          {"GET", "/v1/clustertemplates/{template}", Need::reader, show},
          {"PATCH", "/v1/clustertemplates/{template}", Need::member, update},
          {"DELETE", "/v1/clustertemplates/{template}", Need::member, remove}};
}

}  // namespace slipway::server::coe
