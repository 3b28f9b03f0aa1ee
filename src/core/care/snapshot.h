// A cluster's nodes and pods, in the terms that healing and scaling need.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/json.h"
#include "core/model/spec.h"

namespace slipway::care {

using Resources = std::map<std::string, double>;

struct Pod {
  std::string space;
  std::string name;
  std::string node;
  StringMap labels;
  Resources requests;  // with one of "pods"
  Json spec;
  Strings claims;
  bool belongs_to_node = false;  // it is a DaemonSet's, or static
  bool is_stopping = false;
  bool is_stuck = false;  // the scheduler has found no node for it, and a new one might help
  std::string stays;      // why it must not be evicted to save a machine, or ""

  std::string full_name() const { return space + "/" + name; }
};

struct Node {
  std::string name;
  StringMap labels;
  std::vector<Taint> taints;
  StringMap allocatable;
  StringMap conditions;    // the status of each, by type
  bool cordoned = false;   // by anyone
  bool held = false;       // by someone other than Slipway
  bool must_stay = false;  // it is annotated as not to be scaled down
  std::string boot_id;
  std::string not_ready_reason;

  bool is_ready() const { return conditions.contains("Ready") && conditions.at("Ready") == "True"; }
};

struct Budget {
  std::string space;
  std::string name;
  Json selector;
  int64_t allowed = 0;
};

// One that can be reached only from some nodes.
struct Volume {
  std::string name;
  std::string claim;  // NAMESPACE/NAME
  Json terms;
};

struct ClusterSnapshot {
  std::map<std::string, Node> nodes;
  std::vector<Pod> pods;
  std::vector<Budget> budgets;
  std::vector<Volume> volumes;

  // Each takes an object of Kubernetes's.
  void add_node(const Json& object);
  void add_pod(const Json& object);
  void add_budget(const Json& object);
  void add_volume(const Json& object);

  // A volume whose data is on that node's own disk, or "".
  std::string volume_on(const std::string& node) const;
  Strings volumes_on(const std::string& node) const;
};

Resources resources_in(const StringMap& quantities);

}  // namespace slipway::care
