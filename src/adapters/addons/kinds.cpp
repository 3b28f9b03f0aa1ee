#include "adapters/addons/kinds.h"

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::addons {
namespace {

std::string root_of(const Ref& ref) { return (ref.group().empty() ? "/api/" : "/apis/") + ref.api_version; }

}  // namespace

std::string Address::path() const {
  return fmt::format("{}{}/{}/{}", root_of(ref), ref.space.empty() ? "" : "/namespaces/" + ref.space, resource,
                     url_escape(ref.name));
}

std::string Address::collection() const { return root_of(ref) + "/" + resource; }

Kinds Kinds::discover(kube::Client& client) {
  Kinds kinds;
  for (const char* root : {"/api", "/apis"}) {
    const Json list = client.get(root, "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList");
    for (const Json& group : dig(list, "/items")) {
      const std::string name = dig_text(group, "/metadata/name");
      for (const Json& version : dig(group, "/versions")) {
        const std::string api_version = (name.empty() ? "" : name + "/") + dig_text(version, "/version");
        for (const Json& resource : dig(version, "/resources")) {
          kinds.kinds_.insert(
              {api_version + "/" + dig_text(resource, "/responseKind/kind"),
               {api_version, dig_text(resource, "/resource"), dig_text(resource, "/scope") == "Namespaced"}});
        }
      }
    }
  }
  // Were that taken for an answer, everything would seem to be gone.
  if (!kinds.kinds_.contains("v1/Namespace") || !kinds.kinds_.contains("apps/v1/Deployment"))
    throw Error(ErrorKind::unavailable, "the Kubernetes API does not list its kinds yet");
  return kinds;
}

void Kinds::add_definition(const Json& object) {
  if (!ref_of(object).is_definition()) return;
  for (const Json& version : dig(object, "/spec/versions")) {
    if (dig(version, "/served") != true) continue;
    const std::string api_version = dig_text(object, "/spec/group") + "/" + dig_text(version, "/name");
    kinds_[api_version + "/" + dig_text(object, "/spec/names/kind")] = {
        api_version, dig_text(object, "/spec/names/plural"), dig_text(object, "/spec/scope") == "Namespaced"};
  }
}

Address Kinds::locate(Ref ref, const std::string& space) const {
  const auto kind = kinds_.find(ref.api_version + "/" + ref.kind);
  if (kind == kinds_.end()) return {std::move(ref)};
  ref.space = !kind->second.namespaced ? "" : ref.space.empty() ? space : ref.space;
  return {std::move(ref), kind->second.resource};
}

Address Kinds::relocate(Ref ref) const {
  if (!kinds_.contains(ref.api_version + "/" + ref.kind)) {
    for (const auto& [name, kind] : kinds_) {
      if (name.ends_with("/" + ref.kind) && Ref{kind.api_version}.group() == ref.group())
        ref.api_version = kind.api_version;
    }
  }
  return locate(std::move(ref), "");
}

std::set<std::string> Kinds::apis() const {
  std::set<std::string> apis;
  for (const auto& [name, kind] : kinds_) apis.insert({name, kind.api_version});
  return apis;
}

}  // namespace slipway::addons
