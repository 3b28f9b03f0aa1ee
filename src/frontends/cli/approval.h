// Showing a plan, and getting leave to carry it out.
#pragma once

#include "engine/operation.h"
#include "frontends/cli/command.h"
#include "frontends/cli/plan_view.h"
#include "frontends/cli/target.h"

#include "base/json_fwd.h"

namespace slipway::cli {

// From --only, --skip, --upgrade-agents, --timeout and --message, where the command has them.
engine::Request request_from(const Arguments& arguments, Spec spec);

// The same for a command that covers add-ons, with --purge.
engine::Request whole_request_from(const Arguments& arguments, Spec spec);

enum class Consent {
  ask,         // with --yes, a plan that deletes a node also needs --allow-delete
  saved_plan,  // nothing is asked, but --allow-delete is needed
  named_node,  // the command names what it deletes, so --yes is enough
};

// Prints the plan, and throws unless it can be applied and the operator agrees. Ctrl-C is gentle from then on.
void approve(const Arguments& arguments, Target& target, const Plan& plan, Consent consent);

// The same for a command that has no plan to show.
void approve_notes(const Arguments& arguments, Target& target, const Strings& notes, const std::string& question);

// The result of a command that has brought a cluster to a spec.
void print_ready(const Arguments& arguments, Target& target, const Json& more, const std::string& advice);

inline Option skip_option() { return {"--skip", "Leave a node for later; may be repeated", Takes::node, false, true}; }
inline Option message_option() { return {"-m,--message", "Why, for the history"}; }
inline Option allow_delete_option() {
  return {"--allow-delete", "With --yes or --plan, let it remove nodes", Takes::nothing};
}

}  // namespace slipway::cli
