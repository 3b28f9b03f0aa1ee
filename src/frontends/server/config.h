// The operator's settings for `slipway serve`.
#pragma once

#include "adapters/http/message.h"
#include "base/json.h"
#include "core/spec/load.h"
#include "frontends/magnum/translation.h"

namespace slipway::server {

// What the operator has set aside for one project.
struct ProjectConfig {
  FreeForm provider;       // merged over that of Config::cluster
  StringMap secret_files;  // as those of Config
};

struct Config {
  std::string listen = "127.0.0.1:9511";
  std::string url;  // as clients reach it; each request's own when empty
  std::string certificate_file;
  std::string key_file;

  std::string keystone_url;
  std::optional<NamedFile> keystone_ca;
  std::string operator_project;  // Keystone's id for it

  // What every new cluster starts from, in the shape of a spec, and the folder that its paths are relative to.
  Json cluster = Json::object();
  std::string directory = "/";
  StringMap secret_files;  // by the name that the operator's new clusters get it under
  Strings shared_secrets;  // those of them that every tenant's get too
  std::map<std::string, ProjectConfig> projects;

  bool local_provider = false;
  Strings pools;
  Strings images;
  int max_clusters = 20;
  int max_nodes = 100;
  magnum::Terms magnum;

  http::Limits limits;
  int connections = 256;
  int operations = 8;

  // Those of `cluster`.
  Strings addon_names() const;
  // What a new cluster of that project starts from, and the secrets that it gets.
  Json cluster_for(const std::string& project) const;
  StringMap secret_files_for(const std::string& project) const;
};

// Throws an Error of kind `invalid` with every finding.
Config load_config(const std::optional<spec::Source>& source);

// "127.0.0.1:9511", "localhost:9511", ":9511" or "9511". Throws for one beyond loopback, unless there is TLS.
Endpoint listening_address(const Config& config);

}  // namespace slipway::server
