// Getting leave to carry a plan out. An approval names what may be deleted, and covers nothing else.
#pragma once

#include <atomic>
#include <optional>

#include "core/model/plan.h"

namespace slipway::engine {

class Operation;

// What the operator has said before seeing the plan.
struct Consent {
  bool unattended = false;      // nobody is asked, so each deletion has to be covered by one of the others
  bool allow_delete = false;    // any node or add-on that the plan names
  bool discard_writes = false;  // those that a rollback's restore loses
  Strings named;                // by Deletion::key()
};

// A front end's part in an approval. It decides nothing.
class Approver {
 public:
  virtual ~Approver() = default;

  virtual Consent consent() const = 0;
  // Shows the plan. It may throw.
  virtual void review(const Operation& operation, const Plan& plan) = 0;
  // Throws unless a person says yes.
  virtual void confirm(const std::string& question) = 0;
  // Nothing if there is nobody to ask.
  virtual std::optional<bool> ask(const std::string& /*question*/) { return std::nullopt; }
  // What to add to the request, so that it covers these.
  virtual std::string how_to_allow(const Deletions& deletions) const = 0;
  // The change begins.
  virtual void approved() {}
};

struct Approval {
  bool is_given = false;
  Deletions deletions;
  std::atomic<bool> is_used = false;  // something may have changed

  // Throws an Error of kind `conflict` if the plan deletes anything else.
  void check(const Plan& plan) const;
};

// Whether an unattended change has to be told that it may take this step.
bool needs_consent(const Step& step);

// Throws unless each of the plan's deletions is one of those that the intent has `named`, or the operator agrees to it.
// An empty `question` asks nothing, unless there is such a deletion.
void seek_approval(Approver& approver, const Plan& plan, const std::string& question, const Deletions& named);

}  // namespace slipway::engine
