// What it would take to bring one add-on to its goal. It writes nothing, and reads a whole object only when its
// metadata says that it may differ.
#pragma once

#include "adapters/addons/drift.h"
#include "adapters/addons/pruning.h"
#include "adapters/addons/renderer.h"
#include "adapters/addons/secrecy.h"
#include "core/model/plan.h"

namespace slipway::addons {

struct Finding {
  std::string reason;  // empty when there is nothing to do
  Strings details;     // as a Step has them
  bool is_drift = false;
  Deletions deletions;
};

class Survey {
 public:
  Survey(const ClusterSnapshot& snapshot, const std::set<std::string>& claims) : snapshot_(snapshot), claims_(claims) {}

  Finding of(const std::string& name, const Goal& goal);

 private:
  Finding of_removal(const Head& head, bool purge);
  Strings compare(const Head& head, const Goal& goal, std::set<std::string>& given);
  Strings compare_object(const Head& head, const Goal& goal, const Entry& entry, const Secrecy& secrecy) const;
  Strings dropped(const Head& head, const std::set<std::string>& given, bool purge, Deletions& deletions);
  const Stamps& stamps(const Address& address);

  const ClusterSnapshot& snapshot_;
  const std::set<std::string>& claims_;
  std::map<std::string, Stamps> stamps_;  // by collection
};

}  // namespace slipway::addons
