// What an edit of a spec changes, and which edits a cluster cannot take.
#pragma once

#include "base/error.h"
#include "core/model/cluster.h"

namespace slipway::plan {

struct Change {
  std::string field;  // "kubernetes.version", "nodeGroups[workers].count"
  std::string from;   // short enough for one line, and with no password
  std::string to;
  bool of_whole_item = false;  // the group, host, hook or add-on that has the field is new, or is gone

  std::string str() const { return field + ": " + from + " -> " + to; }
};

std::vector<Change> changes(const Spec& from, const Spec& to);
// The same for any two objects, each given as JSON.
std::vector<Change> changes_between(const std::string& from, const std::string& to);

// Whether the field bears on that component of a node in that group.
bool bears_on(const Change& change, const std::string& component, const std::string& group);

// Throws an Error of kind `invalid` with every field that cannot change.
void refuse_illegal_fields(const Spec& from, const Spec& to, const Cluster& cluster);

// A cloud's zones only grow from the last `good` spec's. One that a failed attempt added may go, while it has no node.
void refuse_lost_zones(const Spec& good, const Spec& latest, const Spec& to, const Cluster& cluster);

// As refuse_illegal_fields(), for a new cluster that is to take a backup's data.
void refuse_other_ranges(const Spec& backed_up, const Spec& to);

// The refusal to go back a minor, which only a backup from before the upgrade can overcome.
struct NeedsRestore : Error {
  explicit NeedsRestore(Error refusal) : Error(std::move(refusal)) {}
};

// Throws for a Kubernetes release that the record alone shows to be out of reach, so that it is not even fetched.
void refuse_distant_release(const Spec& to, const Cluster& cluster);

}  // namespace slipway::plan
