// What a restore and a recovery share: founding etcd anew from a snapshot, on whichever controllers there are.
//
// It comes with a new era and a new authority for etcd, so a controller that missed it can mislead nobody.
#pragma once

#include "app/workspace/workspace.h"
#include "engine/operation.h"

namespace slipway::app {

// The methods that change anything are called in the order that they are declared in.
class Refounding {
 public:
  // Looks at the machines, and throws if they will not do. `rescue` is what this one is to be recorded as.
  Refounding(Workspace& workspace, engine::Operation& operation, RestoreInProgress rescue);

  const Observed& observed() const { return observed_; }
  // What becomes of each node that is not simply carried on.
  const Strings& notes() const { return notes_; }
  // Whether an interrupted run has got as far as switch_over(), so that only finish() is left.
  bool is_founded() const;
  int64_t era() const { return era_; }

  // From here on, nothing else may change the cluster. Calling it again does nothing.
  void commit();
  // Starts the machines that are stopped, and makes those that are missing.
  void gather_nodes();
  // Each controller makes its new data. Nothing that runs is touched.
  void prepare(const os::Path& snapshot, bool salvaged);
  // Stops the control plane, and sets its data aside. `earlier` is what the store held when the snapshot was made.
  void switch_over(const StoreCopy* earlier);
  // Starts everything, and returns once the cluster works.
  void finish(const StoreCopy* earlier);

 private:
  void sort_node(const RosterEntry& node, bool is_wanted);
  void refuse_old_store() const;
  std::vector<RosterEntry> present(std::optional<Role> role = {}) const;
  void start_etcd();
  void start_api();

  Workspace& workspace_;
  engine::Operation& operation_;
  const RestoreInProgress rescue_;
  Observed observed_;
  int64_t era_ = 0;
  bool committed_ = false;
  Strings lost_;
  Strings away_;
  Plan machines_;
  Strings notes_;
};

// The end of finish(), which is an apply like any other.
void apply_the_rest(engine::Operation& operation);

}  // namespace slipway::app
