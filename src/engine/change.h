// The one way to change a cluster: lock, observe, plan, approve, execute, and plan again until nothing is left.
#pragma once

#include "engine/intent.h"
#include "engine/operation.h"

namespace slipway::engine {

struct ChangeResult {
  Plan plan;               // as it was approved
  bool is_new = false;     // the cluster had never been ready
  int rolled_back_to = 0;  // the revision
  Strings rolled;          // the nodes that this run of a roll has finished
  Strings rotated;         // the subjects

  // Of a restore or a recovery.
  std::string restored_to;     // the backup's time
  std::string resume_with;     // the command that goes on with it, and loses no write
  bool only_finished = false;  // an earlier run had put the data in place, and this one has left it as it is
};

// `purpose` is what others are told while the lock is held. An Error of kind `invalid` means that it was refused, and
// that nothing has changed.
ChangeResult change(ports::Environment& environment, std::string_view purpose, const Intent& intent, Request request,
                    Approver& approver);

// What Apply would show, given to `look`. It takes no lock, and changes nothing.
void preview(ports::Environment& environment, Request request,
             const std::function<void(const Operation&, const Plan&)>& look);

// Throws if a later Slipway has changed the cluster, since saving its record would drop what this one does not know.
void refuse_if_newer(const Cluster& cluster);

// Throws if the plan has any.
void refuse_blockers(const Plan& plan);

}  // namespace slipway::engine
