// How each intent becomes a plan. For the engine only.
#pragma once

#include "engine/change.h"

namespace slipway::engine {

struct Proposal;

// One run of change(), as an intent sees it.
class Change {
 public:
  Change(const ports::World& ports, Request wanted, Approver* asked)
      : world(ports), request(std::move(wanted)), approver(asked) {}

  const ports::World world;
  const Request request;     // it has a spec
  Approver* const approver;  // null in a preview
  const std::shared_ptr<Approval> approval = std::make_shared<Approval>();
  ChangeResult result;

  // The record as it is now, with the nodes that have joined by a token.
  Cluster cluster() const;
  // Resolves a request against the store. Nothing can be executed through the result until the change is approved.
  std::shared_ptr<Operation> open(Request wanted) const;
  // Shows the plan and has it approved, or throws. An intent calls it only for a part that it could not plan at first.
  void approve(const Proposal& proposal) const;
};

struct Planned {
  std::shared_ptr<Operation> operation;
  Plan plan;
};

// Making one changes nothing.
struct Proposal {
  std::shared_ptr<Operation> operation;
  Plan plan;
  std::string question;  // empty if the command is consent enough
  Deletions named;       // those that the intent itself asks for
  // With none, the plan's steps are executed.
  std::function<void()> carry_out;
};

// apply.cpp
Planned plan_for(const Change& change, Request request);
// Its carry_out brings the cluster to the spec.
Proposal propose_converging(const Planned& planned);
Proposal propose(Change& change, const intent::Apply& wanted);
Proposal propose(Change& change, const intent::Rollback& wanted);
Proposal propose(Change& change, const intent::BareMachines& wanted);
// restore.cpp
Proposal propose(Change& change, const intent::Restore& wanted);
Proposal propose(Change& change, const intent::Recover& wanted);
// `refusal` says why an apply will not do.
Proposal propose_rollback_by_restore(Change& change, const std::string& refusal);
// rotate.cpp
Proposal propose(Change& change, const intent::Rotate& wanted);
// reboot.cpp
Proposal propose(Change& change, const intent::Roll& wanted);
Proposal propose(Change& change, const intent::Reboot& wanted);
Proposal propose_reboot(const Change& change, Request request, const std::string& node);
// nodes.cpp
Proposal propose(Change& change, const intent::Drain& wanted);
Proposal propose(Change& change, const intent::Uncordon& wanted);
Proposal propose(Change& change, const intent::RemoveNode& wanted);
Proposal propose(Change& change, const intent::ReplaceNode& wanted);
Proposal propose(Change& change, const intent::ResetHost& wanted);
// repair.cpp
Proposal propose(Change& change, const intent::Repair& wanted);
// resize.cpp
Proposal propose(Change& change, const intent::Autoscale& wanted);
Proposal propose(Change& change, const intent::Resize& wanted);
// power.cpp
Proposal propose(Change& change, const intent::Start& wanted);
Proposal propose(Change& change, const intent::Stop& wanted);
// Returns once the node works, or warns of why it cannot yet.
void await_started(Operation& operation, const std::string& node, bool needs_dns);
// destroy.cpp
Proposal propose(Change& change, const intent::Destroy& wanted);
// takeover.cpp
Proposal propose(Change& change, const intent::Unlock& wanted);
Proposal propose(Change& change, const intent::Reconnect& wanted);

}  // namespace slipway::engine
