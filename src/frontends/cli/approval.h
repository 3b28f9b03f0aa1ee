// Showing a plan, and getting leave to carry it out.
#pragma once

#include "engine/change.h"
#include "frontends/cli/command.h"
#include "frontends/cli/plan_view.h"
#include "frontends/cli/target.h"

#include "base/json_fwd.h"

namespace slipway::cli {

// From --only, --skip, --delete-volume, --upgrade-agents, --timeout and --message, where the command has them.
engine::Request request_from(const Arguments& arguments, Spec spec);

// The same for a command that covers add-ons, with --purge.
engine::Request whole_request_from(const Arguments& arguments, Spec spec);

// The operator at a terminal, or a script.
class CommandLine : public engine::Approver {
 public:
  // A command whose plan holds no surprise shows only its warnings.
  enum class Shows { plan, warnings };

  CommandLine(const Arguments& arguments, Target& target, Shows shows = Shows::plan)
      : arguments_(arguments), target_(target), shows_(shows) {}

  engine::Consent consent() const override;
  void review(const engine::Operation& operation, const Plan& plan) override;
  void confirm(const std::string& question) override;
  std::optional<bool> ask(const std::string& question) override;
  std::string how_to_allow(const Deletions& deletions) const override;
  // Ctrl-C is gentle from here on.
  void approved() override;

 private:
  const Arguments& arguments_;
  Target& target_;
  const Shows shows_;
};

// Runs the command's intent, with the operator as its approver.
engine::ChangeResult change(const Arguments& arguments, Target& target, const engine::Intent& intent,
                            engine::Request request, CommandLine::Shows shows = CommandLine::Shows::plan);
// The same, from the cluster's own spec and the command's flags.
engine::ChangeResult change(const Arguments& arguments, Target& target, const engine::Intent& intent,
                            CommandLine::Shows shows = CommandLine::Shows::plan);

// The result of a command that has brought a cluster to a spec.
void print_ready(const Arguments& arguments, Target& target, const Json& more, const std::string& advice);

inline Option skip_option() { return {"--skip", "Leave a node for later; may be repeated", Takes::node, false, true}; }
inline Option message_option() { return {"-m,--message", "Why, for the history"}; }
inline Option allow_delete_option() {
  return {"--allow-delete", "With --yes or --plan, let it remove nodes and add-ons", Takes::nothing};
}
inline Option delete_volume_option() {
  return {"--delete-volume", "Let it delete a node that holds this PersistentVolume's data; may be repeated",
          Takes::text, false, true};
}

}  // namespace slipway::cli
