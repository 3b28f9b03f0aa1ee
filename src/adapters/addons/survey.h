// What it would take to bring one add-on to its goal. It writes nothing, and reads a whole object only when its
// metadata says that it may differ.
#pragma once

#include "adapters/addons/drift.h"
#include "adapters/addons/pruning.h"
#include "adapters/addons/renderer.h"
#include "adapters/addons/secrecy.h"
#include "core/model/plan.h"

namespace slipway::addons {

// An object that the API refused in a dry run.
struct Refusal {
  enum class Cause {
    invalid,      // by its kind's schema, or by a webhook or a policy
    unavailable,  // something that has to be asked did not answer
  };
  Ref ref;
  Cause cause = Cause::invalid;
  std::string message;
  bool follows_hook = false;  // a pre-upgrade hook runs before it is applied
};

struct Finding {
  std::string reason;  // empty when there is nothing to do
  Strings details;     // as a Step has them
  bool is_drift = false;
  Deletions deletions;
  std::vector<Ref> written;  // the objects that would be made or changed
  std::vector<Refusal> refusals;
};

// Whether writing those objects first could make the API accept the refused one.
bool may_be_lifted(const Refusal& refusal, const std::vector<Ref>& written);

class Survey {
 public:
  Survey(const ClusterSnapshot& snapshot, const std::set<std::string>& claims) : snapshot_(snapshot), claims_(claims) {}

  Finding of(const std::string& name, const Goal& goal);

 private:
  Finding of_removal(const Head& head, bool purge);
  void compare(const Head& head, const Goal& goal, std::set<std::string>& given, Finding& finding);
  Finding compare_object(const Head& head, const Goal& goal, const Entry& entry, const Secrecy& secrecy) const;
  Strings dropped(const Head& head, const std::set<std::string>& given, bool purge, Deletions& deletions);
  const Stamps& stamps(const Address& address);

  const ClusterSnapshot& snapshot_;
  const std::set<std::string>& claims_;
  std::map<std::string, Stamps> stamps_;  // by collection
};

}  // namespace slipway::addons
