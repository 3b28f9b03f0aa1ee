// What the server keeps in the store, under service/.
#pragma once

#include "core/model/care.h"
#include "core/model/pools.h"

namespace slipway::server {

// Each may do all that the one before may.
enum class Rank { reader, member, admin };
const Strings& rank_names();

struct Project {
  std::string created;
};

struct Token {
  std::string hash;
  std::string project;
  Rank rank = Rank::reader;
  std::string name;
  std::string created;
  std::string expires;  // empty for never
};

struct Quota {
  std::string project;
  int clusters = 0;
  int id = 0;
  std::string created;
  std::string updated;
};

// One of Magnum's.
struct Template {
  std::string fields;  // JSON, with no password in it
};

namespace kind {
inline const std::string kCreate = "create";
inline const std::string kApply = "apply";
inline const std::string kResize = "resize";
inline const std::string kDelete = "delete";
inline const std::string kRotate = "rotate";
inline const std::string kBackup = "backup";
// These two are answered at once, and leave no record.
inline const std::string kPlan = "plan";
inline const std::string kJoin = "join";
}  // namespace kind

// All that `slipway operate` is told. Carrying it out a second time does no harm.
struct Order {
  std::string kind;        // of those above, or of a task
  std::string cluster;     // its name in the store
  std::string cluster_id;  // empty if it has none yet
  std::string project;
  int revision = 0;  // that it was decided on
  std::string who;
  std::string reason;
  Strings specs;             // frozen; a resize may have a second, to fall back on
  std::string sealed_specs;  // the same under the server's key, if it has one; `specs` then have placeholders
  std::optional<Headcount> headcount;
  Strings nodes;  // that a resize makes or removes
  std::string only;
  bool allow_delete = false;  // any node or add-on that its plan names
  Strings may_delete;         // or only these, by Deletion::key()
  Strings options;            // for the command that carries it out
  std::optional<Task> task;
};

// Before it is stored. It does nothing if the server has no key, or the specs have no secret part.
void seal_specs(Order& order);
// The first, with placeholders if it is sealed.
Spec spec_to_show(const Order& order);
// In full, whether they are sealed or not.
std::vector<Spec> specs_of(const Order& order);

namespace state {
inline const std::string kQueued = "queued";
inline const std::string kRunning = "running";
inline const std::string kSucceeded = "succeeded";
inline const std::string kFailed = "failed";
inline const std::string kRefused = "refused";
inline const std::string kCancelled = "cancelled";
}  // namespace state

struct Operation {
  std::string id;
  std::string kind;
  std::string who;
  std::string reason;
  std::string state = state::kQueued;
  std::string error;
  std::string next;
  std::string created;
  std::string ended;
  std::string left;  // the cluster's revision and its outcome afterwards

  bool is_active() const { return state == state::kQueued || state == state::kRunning; }
};

struct Event {
  std::string time;
  std::string level;  // progress, note, warning or error
  std::string subject;
  std::string text;
};

// It outlasts its cluster.
struct OperationLog {
  Operation operation;
  std::string project;
  std::string cluster;  // its name in the store
  std::string cluster_id;
  std::string cluster_name;
  std::vector<Event> events;
  std::string result;  // JSON
};

// Whose a cluster is, and what is being done to it. A cluster that has none is the operator's.
struct Tenancy {
  std::string id;  // a UUID
  std::string project;
  std::string name;  // as its project knows it
  std::string user;
  std::string created;
  std::string cluster_id;             // once it has one; with any other, the name has been used again
  std::vector<Operation> operations;  // the latest few, oldest first; only the last can be active
  std::optional<Order> order;         // the last one's, while that is active or the cluster has no record
  StringMap claim;                    // of the server that is carrying an order out
  int attempts = 0;
  std::string magnum;  // JSON: what only Magnum's API shows
  CareRecord care;

  const Operation* active() const {
    return !operations.empty() && operations.back().is_active() ? &operations.back() : nullptr;
  }
  std::string last_id() const { return operations.empty() ? "" : operations.back().id; }
};

// To the second.
std::string timestamp();
// Since 1970.
Duration time_now();
// Of version 4, from the first of these hex digits.
std::string uuid_from(const std::string& hex);
std::string new_uuid();

}  // namespace slipway::server
