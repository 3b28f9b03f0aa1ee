#include "frontends/server/config.h"

#include "adapters/http/url.h"
#include "app/files/spec_files.h"
#include "base/error.h"
#include "core/model/pools.h"
#include "core/spec/care_fields.h"
#include "core/spec/fields.h"
#include "core/spec/named_file.h"
#include "core/spec/names.h"
#include "core/spec/other_files.h"
#include "core/spec/types.h"

namespace slipway::server {
namespace {

using namespace spec;

Binding path(std::string& value) {
  Binding binding = checked_text(value, "path", [](const std::string& typed) { return typed; });
  binding.locate = [&value](const std::string& folder) { value = absolute_path(value, folder); };
  return binding;
}

bool is_loopback(const std::string& host) {
  return host == "localhost" || IpAddress::parse(host).value_or(IpAddress()).is_loopback();
}

void check_secret_name(const std::string& name) {
  if (canonical_name("secret name", name) != name) throw Error(ErrorKind::invalid, "write it in lower case");
}

Binding project(ProjectConfig& own) {
  return Section()
      .add("provider", free_form(own.provider), "")
      .add("secrets", map(own.secret_files, check_secret_name, path), "");
}

void read_file(Config& config, const Source& source) {
  FreeForm cluster;
  std::vector<FreeForm> addons;
  int body = static_cast<int>(config.limits.body);
  Section file;
  file.add("apiVersion", constant("slipway/v1"), "", kRequired)
      .add("kind", constant("Server"), "", kRequired)
      .add("listen", text(config.listen), "")
      .add("url", plain_url(config.url), "")
      .add("tls",
           Section()
               .add("certFile", path(config.certificate_file), "", kRequired)
               .add("keyFile", path(config.key_file), "", kRequired),
           "")
      .add("keystone",
           Section()
               .add("url", plain_url(config.keystone_url), "", kRequired)
               .add("caFile", certificates_file(config.keystone_ca), "")
               .add("operatorProject", text(config.operator_project), ""),
           "")
      .add("cluster", free_form(cluster), "")
      .add("secrets", map(config.secret_files, check_secret_name, path), "")
      .add("projects",
           map(
               config.projects, +[](const std::string&) {}, project),
           "")
      .add("tenants",
           Section()
               .add("localProvider", boolean(config.local_provider), "")
               .add("helmClient", boolean(config.magnum.helm_client), "")
               .add("pools", list(config.pools, pool_name), "")
               .add("images", list(config.images, text), "")
               .add("secrets", list(config.shared_secrets, text), "")
               .add("networks", list(config.magnum.networks, text), "")
               .add("maxClusters", integer(config.max_clusters, 0, 1'000'000), "")
               .add("maxNodes", integer(config.max_nodes, 1, kMaxNodes), ""),
           "")
      .add("magnum",
           Section()
               .add("labels",
                    map(
                        config.magnum.labels, +[](const std::string&) {}, text),
                    "")
               .add("addons", list(addons, free_form), ""),
           "")
      .add("limits",
           Section()
               .add("bodyBytes", integer(body, 1024, 64 << 20), "")
               .add("connections", integer(config.connections, 1, 10'000), "")
               .add("requestTimeout", duration(config.limits.request, 1s, 10min), "")
               .add("operations", integer(config.operations, 1, 1000), ""),
           "");
  read_declared(source, file, [](const std::string& name) { return app::read_source(name).bytes; });
  config.cluster = parse_json(cluster.json);
  config.directory = source.directory;
  config.limits.body = body;
  for (const FreeForm& addon : addons) config.magnum.addons.push_back(parse_json(addon.json));
}

// A mistake in it is to show now, and not to the first tenant.
Spec try_cluster(const Config& config, const std::string& project) {
  if (config.cluster.contains("nodeGroups"))
    throw Error(ErrorKind::invalid, "cluster.nodeGroups is for each cluster to give; remove it");
  Json group = {{"name", "control"}, {"role", "controller"}};
  if (dig(config.cluster, "/provider").contains("ssh")) group["pool"] = "any";
  for (const std::string& cloud : cloud_names()) {
    if (dig(config.cluster, "/provider").contains(cloud)) group["machine"] = {{"type", "any"}, {"image", "any/any"}};
  }
  Json spec = config.cluster_for(project);
  spec["nodeGroups"].push_back(group);
  const Json file = {
      {"apiVersion", "slipway/v1"}, {"kind", "Cluster"}, {"metadata", {{"name", "trial"}}}, {"spec", spec}};
  return with_context(project.empty() ? "the config's cluster" : "projects." + project, [&] {
    return app::load_sources({{"", config.directory, compact(file)}});
  });
}

void check_projects(const Config& config, const Spec& common) {
  for (const std::string& name : config.shared_secrets) {
    if (!config.secret_files.contains(name))
      throw Error(ErrorKind::invalid, "tenants.secrets names {}, which is not among secrets", name);
  }
  StringMap accounts;
  for (const auto& [name, own] : config.projects) {
    for (const auto& [secret, file] : own.secret_files)
      with_context("projects." + name + ".secrets." + secret, [&, &path = file] { app::read_source(path); });
    const CloudSpec cloud = try_cluster(config, name).provider.cloud;
    if (!common.in_cloud() || cloud.kind != Cloud::gce || cloud.account == common.provider.cloud.account) continue;
    if (const auto [first, is_new] = accounts.emplace(cloud.account, name); !is_new) {
      throw Error(ErrorKind::invalid, "projects {} and {} have one GCE project, so each could read the other's disks",
                  first->second, name);
    }
  }
}

}  // namespace

Strings Config::addon_names() const {
  Strings names;
  for (const Json& addon : dig(cluster, "/addons")) names.push_back(lower(trim(dig_text(addon, "/name"))));
  return names;
}

Json Config::cluster_for(const std::string& project) const {
  Json fields = cluster;
  if (projects.contains(project)) fields["provider"].merge_patch(parse_json(projects.at(project).provider.json));
  return fields;
}

StringMap Config::secret_files_for(const std::string& project) const {
  StringMap files = projects.contains(project) ? projects.at(project).secret_files : StringMap{};
  for (const auto& [name, file] : secret_files) {
    if (project == kOperatorProject || is_one_of(name, shared_secrets)) files.emplace(name, file);
  }
  return files;
}

Config load_config(const std::optional<Source>& source) {
  Config config;
  if (source) read_file(config, *source);
  if (!config.cluster.contains("kubernetes")) config.cluster["kubernetes"] = Json::object();
  if (config.cluster["kubernetes"].is_object())
    config.cluster["kubernetes"].emplace("version", kDefaultKubernetes.str());
  const Spec trial = try_cluster(config, "");
  if (trial.is_existing()) throw Error(ErrorKind::invalid, "the config's cluster needs a provider that makes clusters");
  config.magnum.provider = provider_name(trial.provider);
  config.magnum.own_addons = config.addon_names();
  config.magnum.has_zones = !trial.provider.cloud.zones.empty();
  // So that a tenant's groups cannot imply another.
  if (!config.cluster["provider"].contains(config.magnum.provider))
    config.cluster["provider"][config.magnum.provider] = Json::object();

  for (std::string* url : {&config.url, &config.keystone_url}) {
    while (url->ends_with('/')) url->pop_back();
  }
  if (!config.keystone_url.empty()) {
    if (!config.keystone_url.ends_with("/v3")) config.keystone_url += "/v3";
    if (const http::Url url = http::parse_url(config.keystone_url); !url.tls && !is_loopback(url.host))
      throw Error(ErrorKind::invalid, "keystone.url must be https, since tokens are sent to it");
  }
  config.magnum.keystone_url = config.keystone_url;
  if (config.magnum.labels.contains("grafana_admin_passwd"))
    throw Error(ErrorKind::invalid,
                "magnum.labels cannot give every tenant one grafana_admin_passwd; without it each gets a random one");
  with_context("magnum.labels", [&] { magnum::translate({{"flavor_id", "any"}}, config.magnum); });
  for (const auto& [name, file] : config.secret_files)
    with_context("secrets." + name, [&, &own = file] { app::read_source(own); });
  check_projects(config, trial);
  return config;
}

Endpoint listening_address(const Config& config) {
  std::string text(trim(config.listen));
  if (parse_integer(text)) text = ":" + text;
  if (text.starts_with(':') || text.starts_with("localhost:")) text = "127.0.0.1" + text.substr(text.find(':'));
  // Port 0 takes a free one.
  const bool is_any_port = text.ends_with(":0");
  auto address = Endpoint::parse(is_any_port ? text + "1" : text);
  if (!address)
    throw Error(ErrorKind::invalid, "\"{}\" is not an address to listen on; write one such as 127.0.0.1:9511",
                config.listen);
  if (is_any_port) address->port = 0;
  if (!address->address.is_loopback() && config.certificate_file.empty()) {
    throw Error(ErrorKind::invalid, "{} is not loopback, so tokens would cross the network in the clear", text)
        .next("give the config tls.certFile and tls.keyFile");
  }
  return *address;
}

}  // namespace slipway::server
