// What becomes of an object that its add-on no longer gives.
#pragma once

#include "adapters/addons/records.h"

namespace slipway::addons {

struct Verdict {
  enum class Fate { forget, keep, remove };
  Fate fate = Fate::forget;
  std::string why;  // it is kept or left
  Address address;  // by an API that is served now
  std::string uid;
};

// Adds to `claims` what the object cannot be without: its namespace, and the definition of its kind.
void keep_namespace_and_crd(const Address& address, std::set<std::string>& claims);

// Delete hooks often tear down all that the add-on has made, so they run only if all of that is to go.
bool runs_delete_hooks(const Head& head, const std::set<std::string>& claims, bool purge);

class Judge {
 public:
  // `claims` are the keys of the objects that any add-on of the spec gives.
  Judge(kube::Client& client, const Kinds& kinds, const std::set<std::string>& claims)
      : client_(client), kinds_(kinds), claims_(claims) {}

  // `is_leaving` says that the whole add-on is.
  Verdict judge(const Head& head, const Entry& entry, bool purge, bool is_leaving);

 private:
  bool has_volumes(const std::string& space);
  // The uids of whatever would take a volume with it.
  const std::set<std::string>& volume_owners();
  void add_owners(const Json& object, int depth, std::set<std::string>& owners);

  kube::Client& client_;
  const Kinds& kinds_;
  const std::set<std::string>& claims_;
  std::optional<std::set<std::string>> volume_owners_;
};

}  // namespace slipway::addons
