// The kinds of object that a cluster serves, or will once some definitions are applied.
#pragma once

#include <set>

#include "adapters/addons/objects.h"
#include "adapters/kube/client.h"

namespace slipway::addons {

// Where an object is in the API.
struct Address {
  Ref ref;
  std::string resource;  // "deployments"; empty while its kind is unknown

  std::string path() const;
  // Across namespaces.
  std::string collection() const;
};

class Kinds {
 public:
  static Kinds discover(kube::Client& client);
  // Any other object is ignored.
  void add_definition(const Json& object);

  // `space` is for an object that needs a namespace and names none.
  Address locate(Ref ref, const std::string& space) const;
  // The same, by any version of its API if that one is no longer served.
  Address relocate(Ref ref) const;
  // As Helm takes them: "apps/v1" and "apps/v1/Deployment".
  std::set<std::string> apis() const;

 private:
  struct Kind {
    std::string api_version;
    std::string resource;
    bool namespaced = false;
  };
  std::map<std::string, Kind> kinds_;  // by "apps/v1/Deployment"
};

}  // namespace slipway::addons
