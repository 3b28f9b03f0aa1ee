// The fields of templates, clusters and node groups. Their labels are in labels.cpp.
#include <algorithm>

#include "adapters/http/url.h"
#include "base/encoding.h"
#include "frontends/magnum/draft.h"

namespace slipway::magnum {
namespace {

std::string text_of(const Json& value) {
  return value.is_null() ? "" : value.is_string() ? std::string(trim(value.get<std::string>())) : compact(value);
}

std::string secret_for(const std::string& proxy_field) {
  return "magnum-" + proxy_field.substr(0, proxy_field.find('_')) + "-proxy";
}

// Where the user and password are in a URL: from the first to just before the second. They are equal if it has none.
std::pair<size_t, size_t> credentials_in(const std::string& url) {
  const size_t start = contains(url, "://") ? url.find("://") + 3 : 0;
  const size_t at = url.rfind('@');
  return {start, at == std::string::npos || at < start ? start : at};
}

void proxy(Draft& draft, const Json& fields) {
  const std::string plain = text_of(dig(fields, "/http_proxy"));
  const std::string secure = text_of(dig(fields, "/https_proxy"));
  const std::string field = secure.empty() ? "http_proxy" : "https_proxy";
  std::string url = secure.empty() ? plain : secure;
  draft.subject = url.empty() ? "no_proxy" : "http_proxy";
  if (url.empty() && !text_of(dig(fields, "/no_proxy")).empty()) draft.note("there is no proxy");
  if (url.empty()) return;
  if (!plain.empty() && plain != url) draft.note("nodes have one proxy, and https_proxy is it");
  const auto [start, end] = credentials_in(url);
  if (end > start) url.erase(start, end + 1 - start);
  // The operator's own password is not for another's proxy.
  draft.at("/httpProxy") = {{"url", contains(url, "://") ? url : "http://" + url},
                            {"noProxy", words(join(split(text_of(dig(fields, "/no_proxy")), ','), " "))},
                            {"credentials", end > start ? Json{{"secret", secret_for(field)}} : Json()},
                            {"nodesOnly", true}};
}

void networks(Draft& draft, const Json& fields) {
  for (const char* field : {"external_network_id", "fixed_network", "fixed_subnet"}) {
    const std::string name = text_of(dig(fields, "/" + (draft.subject = field)));
    const bool is_external = draft.subject == "external_network_id";
    Json* cloud = name.empty() ? nullptr : is_external ? draft.openstack() : draft.cloud();
    if (cloud == nullptr) continue;
    if (is_one_of(name, draft.terms.networks)) {
      (*cloud)[Json::json_pointer(is_external                        ? "/externalNetwork"
                                  : draft.subject == "fixed_network" ? "/network/existing"
                                                                     : "/network/subnets/0")] = name;
      if (!is_external) (*cloud)["network"]["cidr"] = nullptr;
    } else if (is_external) {
      draft.note("the operator chooses the external network");
    } else {
      throw Error(ErrorKind::denied, "{}: the server's operator has not allowed the network \"{}\"", field, name);
    }
  }
}

void cluster_fields(Draft& draft, const Json& fields) {
  const auto given = [&](const char* field) { return text_of(dig(fields, "/" + (draft.subject = field))); };
  if (!is_one_of(lower(given("coe")), {"", "kubernetes"})) draft.refuse("only kubernetes is offered");
  if (given("tls_disabled") == "true") draft.refuse("a cluster always has TLS");
  if (const std::string driver = lower(given("network_driver")); !driver.empty()) {
    if (!is_one_of(driver, network_plugins()))
      draft.refuse(fmt::format("it is one of {}, not \"{}\"", join(network_plugins(), ", "), driver));
    draft.at("/network/plugin") = driver;
  }
  if (!given("apiserver_port").empty()) draft.at("/api/port") = given("apiserver_port");
  if (!given("dns_nameserver").empty())
    draft.at("/dns/upstreams") = words(join(split(given("dns_nameserver"), ','), " "));
  if (!given("volume_driver").empty() && draft.openstack() != nullptr && given("volume_driver") != "cinder")
    draft.refuse("only cinder is offered");
  if (!given("keypair").empty() || !given("keypair_id").empty())
    draft.note("the operator chooses who may log in to machines");
  if (!given("insecure_registry").empty() || given("registry_enabled") == "true")
    draft.note("the operator lists the registries");
  if (!is_one_of(given("docker_storage_driver"), {"", "overlay", "overlay2"})) draft.note("containerd uses overlayfs");
  if (!given("discovery_url").empty()) draft.note("etcd needs no discovery service");
  if (given("floating_ip_enabled") == "true" && draft.in_cloud())
    draft.note("the operator's topology says what has a public address");
  proxy(draft, fields);
  networks(draft, fields);
}

Json group_from(Draft& draft, const Json& fields, const std::string& name, const std::string& role,
                const std::string& flavor_field) {
  const bool is_master = role == "master";
  Json group = {{"name", name},
                {"role", is_master ? "controller" : "worker"},
                {"labels", {{kRoleLabel, role}, {kGroupLabel, name}}}};
  const std::string flavor = text_of(dig(fields, "/" + (draft.subject = flavor_field)));
  if (draft.terms.provider == "ssh") {
    if (flavor.empty()) draft.refuse("it must name a pool of hosts");
    group["pool"] = flavor;
  } else if (!flavor.empty() && draft.cloud() != nullptr) {
    group["machine"]["type"] = flavor;
  }
  if (const std::string image = text_of(dig(fields, "/" + (draft.subject = "image_id")));
      !image.empty() && draft.cloud() != nullptr)
    group["machine"]["image"] = image;
  if (const std::string size = text_of(dig(fields, "/docker_volume_size")); !size.empty())
    draft.labels["docker_volume_size"] = size;
  apply_group_labels(draft, group, is_master);
  return group;
}

Translation finish(Draft& draft) {
  Strings notes;
  for (std::string& note : draft.made.notes) {
    if (!is_one_of(note, notes)) notes.push_back(std::move(note));
  }
  return {std::move(draft.made.spec), notes};
}

bool is_named_list(const Json& value) {
  return value.is_array() && !value.empty() && value[0].is_object() && value[0].contains("name");
}

const Json& item_named(const Json& list, const Json& name) {
  static const Json none;
  const auto found = std::ranges::find_if(list, [&](const Json& item) { return dig(item, "/name") == name; });
  return found == list.end() ? none : *found;
}

void retranslate_list(Json& list, const Json& before, const Json& now) {
  Json merged = Json::array();
  for (Json item : list) {
    const Json name = dig(item, "/name");
    if (!item_named(now, name).is_null()) retranslate(item, item_named(before, name), item_named(now, name));
    if (!item_named(now, name).is_null() || item_named(before, name).is_null()) merged.push_back(item);
  }
  for (const Json& item : now) {
    if (item_named(list, item["name"]).is_null()) merged.push_back(item);
  }
  list = merged;
}

}  // namespace

Json* Draft::cloud() {
  if (!in_cloud()) return note("the machines are not a cloud's"), nullptr;
  Json& section = at("/provider/" + terms.provider);
  if (section.is_null()) section = Json::object();
  return &section;
}

Json* Draft::openstack() {
  return terms.provider == "openstack" ? cloud() : (note("the machines are not OpenStack's"), nullptr);
}

Json& Draft::named(const std::string& list, const std::string& name) {
  for (Json& item : at(list)) {
    if (item["name"] == name) return item;
  }
  return at(list).emplace_back(Json{{"name", name}});
}

Json& Draft::enable(const std::string& name) {
  Json& item = named("/addons", name);
  item["catalog"] = name;
  return item;
}

Json* Draft::addon(const std::string& name) {
  const auto is_clouds = [&](const char* entry, const char* switch_label) {
    return name == entry && terms.provider == "openstack" &&
           (label(switch_label).empty() || is_on(labels, switch_label));
  };
  const bool is_implied = dig_text(made.spec, "/network/plugin") == name ||
                          is_clouds("cinder-csi", "cinder_csi_enabled") ||
                          is_clouds("openstack-cloud-controller", "cloud_provider_enabled");
  if (is_implied || !item_named(dig(made.spec, "/addons"), name).is_null()) return &enable(name);
  return note("the cluster does not have " + name), nullptr;
}

StringMap labels_of(const Json& fields, const Terms& terms) {
  StringMap labels = terms.labels;
  for (const auto& [name, value] : dig(fields, "/labels").items()) labels[lower(trim(name))] = text_of(value);
  return labels;
}

bool is_on(const StringMap& labels, const std::string& label) {
  const std::string value = labels.contains(label) ? lower(labels.at(label)) : "";
  if (is_one_of(value, words("true t yes y on 1"))) return true;
  if (value.empty() || is_one_of(value, words("false f no n off 0"))) return false;
  throw Error(ErrorKind::invalid, "{}: it is true or false, not \"{}\"", label, labels.at(label));
}

std::optional<int> number_in(const StringMap& labels, const std::string& label) {
  if (!labels.contains(label) || labels.at(label).empty()) return std::nullopt;
  const int64_t number = parse_integer(labels.at(label)).value_or(-1);
  if (number >= 0 && number <= 1'000'000) return static_cast<int>(number);
  throw Error(ErrorKind::invalid, "{}: it is a whole number from 0 to 1000000, not \"{}\"", label, labels.at(label));
}

std::map<std::string, Secret> take_secrets(Json& fields) {
  std::map<std::string, Secret> secrets;
  if (dig(fields, "/labels").is_object()) {
    for (const auto& [name, value] : fields["labels"].items()) {
      if (lower(trim(name)) != "grafana_admin_passwd" || is_one_of(text_of(value), {"", kMask})) continue;
      secrets["magnum-grafana"] = Secret(value.is_string() ? value.get<std::string>() : compact(value));
      value = kMask;
    }
  }
  for (const std::string field : {"http_proxy", "https_proxy"}) {
    std::string url = text_of(dig(fields, "/" + field));
    const auto [start, end] = credentials_in(url);
    if (end == start || url.substr(start, end - start) == kMask) continue;
    secrets[secret_for(field)] = Secret(http::unescape(url.substr(start, end - start)));
    fields[field] = url.replace(start, end - start, kMask);
  }
  return secrets;
}

Translation translate(const Json& fields, const Terms& terms) {
  Draft draft{terms, labels_of(fields, terms)};
  cluster_fields(draft, fields);
  apply_cluster_labels(draft);
  const bool has_master_flavor = !text_of(dig(fields, "/master_flavor_id")).empty();
  const Json masters =
      group_from(draft, fields, kMasters, "master", has_master_flavor ? "master_flavor_id" : "flavor_id");
  const Json workers = group_from(draft, fields, kWorkers, "worker", "flavor_id");
  draft.at("/nodeGroups") = Json::array({masters, workers});
  if (workers.contains("zones") && !terms.has_zones) (*draft.cloud())["zones"] = workers["zones"];
  for (const Json& own : terms.addons) {
    const std::string name = dig_text(own, "/name");
    if (dig_text(draft.made.spec, "/network/plugin") != name &&
        item_named(dig(draft.made.spec, "/addons"), name).is_null())
      continue;
    Json& addon = draft.enable(name);
    if (own.contains("chart") || own.contains("manifests")) addon.erase("chart");
    retranslate(addon, {}, own);
  }
  for (const std::string& name : terms.own_addons) {
    const Json addon = item_named(dig(draft.made.spec, "/addons"), name);
    if (addon.is_null()) continue;
    Json& list = draft.at("/addons");
    list.erase(std::find(list.begin(), list.end(), addon));
    draft.subject = "each label for " + name;
    draft.note("the operator installs that");
    if (list.empty()) draft.made.spec.erase("addons");
  }
  return finish(draft);
}

Translation translate_group(const Json& group, const Json& cluster_labels, const Terms& terms) {
  Draft draft{terms, labels_of(group, terms)};
  Json item = group_from(draft, group, lower(dig_text(group, "/name")), dig_text(group, "/role"), "flavor_id");
  for (const auto& [key, value] : dig(group, "/node_labels").items()) item["labels"].emplace(key, Json(value));
  if (!dig(group, "/node_taints").empty()) item["taints"] = group["node_taints"];
  for (const auto& [label, value] : dig(group, "/labels").items()) {
    draft.subject = label;
    const bool is_inherited = cluster_labels.contains(label) && cluster_labels[label] == value;
    if (!is_inherited && !is_group_label(label)) draft.note("it is not one that a node group can have of its own");
  }
  draft.made.spec = item;
  return finish(draft);
}

void size_group(Json& group, int count, int min, std::optional<int> max) {
  group.erase(max ? "count" : "autoscale");
  if (!max) return void(group["count"] = count);
  group["autoscale"]["min"] = min;
  group["autoscale"]["max"] = *max;
}

void retranslate(Json& spec, const Json& before, const Json& now) {
  const auto of = [](const Json& object, const std::string& key) {
    return object.is_object() ? object.value(key, Json()) : Json();
  };
  Json keys = before.is_object() ? before : Json::object();
  if (now.is_object()) keys.update(now);
  for (const auto& [key, either] : keys.items()) {
    const bool is_dropped = !now.is_object() || !now.contains(key);
    if (is_named_list(either)) {
      retranslate_list(spec[key], of(before, key), of(now, key));
    } else if (either.is_object() && (either.empty() || !either.begin().key().starts_with('$'))) {
      if (!spec[key].is_object()) spec[key] = Json::object();
      retranslate(spec[key], of(before, key), of(now, key));
      // These mean nothing without the field that has just gone.
      if (is_dropped && (spec[key].empty() || either.contains("url"))) spec.erase(key);
    } else if (is_dropped || either.is_null()) {
      spec.erase(key);
    } else {
      spec[key] = either;
    }
  }
}

}  // namespace slipway::magnum
