#include "core/spec/starter.h"

#include "base/error.h"
#include "base/json.h"
#include "core/data/embedded.h"
#include "core/spec/findings.h"
#include "core/spec/load.h"

namespace slipway::spec {
namespace {

Json group(std::string_view name, Role role, int count) {
  return {{"name", name}, {"role", role_name(role)}, {"count", count}};
}

}  // namespace

std::string starter(std::string_view provider) {
  const std::string name = lower(trim(provider));
  Strings providers = {"local", "ssh"};
  providers.insert(providers.end(), cloud_names().begin(), cloud_names().end());
  if (is_one_of(name, providers)) return std::string(embedded("manifests/starter/" + name + ".yaml"));
  throw Error(ErrorKind::invalid, "unknown provider {}; {}", in_quotes(provider), suggest(name, providers));
}

Spec local_spec(std::string_view name, int controllers, int workers, std::string_view kubernetes_version, bool sealed) {
  Json file = {{"apiVersion", "slipway/v1"}, {"kind", "Cluster"}};
  file["metadata"]["name"] = name;
  Json& spec = file["spec"];
  spec["kubernetes"]["version"] = kubernetes_version;
  spec["provider"]["local"]["egress"] = !sealed;
  spec["nodeGroups"].push_back(group("control", Role::controller, controllers));
  // A negative number goes in too, to be refused.
  if (workers != 0) spec["nodeGroups"].push_back(group("workers", Role::worker, workers));
  return load({{.directory = "/", .bytes = compact(file)}}, {});
}

}  // namespace slipway::spec
