#include "frontends/cli/approval.h"

#include "adapters/os/user.h"
#include "base/json.h"
#include "engine/engine.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

constexpr size_t kLongestMessage = 1000;
constexpr size_t kMostAdded = 20;

Strings notes_of(const Plan& plan) {
  Strings notes = plan.blockers;
  notes.insert(notes.end(), plan.warnings.begin(), plan.warnings.end());
  return notes;
}

// Only a long run of an add-on's new objects is cut short.
std::string details_text(const Step& step) {
  std::string text;
  size_t added = 0;
  for (const std::string& line : step.details) {
    if (!step.is_for_addon() || !line.starts_with('+') || ++added <= kMostAdded)
      text += "      " + printable(line) + "\n";
  }
  return text + (added > kMostAdded ? fmt::format("      + and {} more\n", added - kMostAdded) : "");
}

std::string steps_text(const Plan& plan, const std::vector<Strings>& rows) {
  const Strings lines = split(table(rows), '\n');
  std::string text;
  for (size_t i = 0; i < plan.steps.size(); ++i) text += lines[i] + "\n" + details_text(plan.steps[i]);
  return text;
}

}  // namespace

Json plan_json(const Plan& plan) {
  Json steps = Json::array();
  for (const Step& step : plan.steps) {
    steps.push_back({{"action", action_name(step.action)},
                     {"target", step.target},
                     {"reason", step.reason},
                     {"disruptive", step.disruptive}});
    if (step.is_for_addon() || !step.details.empty()) steps.back()["changes"] = step.details;
  }
  return {{"steps", steps}, {"warnings", notes_of(plan)}};
}

std::string plan_text(const std::string& cluster, const Plan& plan) {
  std::vector<Strings> rows;
  for (const Step& step : plan.steps) {
    rows.push_back({"", std::string(action_name(step.action)), step.target,
                    step.reason + (step.disruptive ? " (disrupts pods)" : "")});
  }
  std::string text =
      rows.empty()
          ? fmt::format("Cluster {} {}: no steps.\n", cluster,
                        plan.left_alone.empty() && plan.blockers.empty() ? "matches its spec"
                                                                         : "has nothing that can be done now")
          : fmt::format("{} for cluster {}:\n{}", count_of(rows.size(), "step"), cluster, steps_text(plan, rows));
  for (const std::string& warning : notes_of(plan)) text += "warning: " + printable(warning) + "\n";
  return text;
}

void print_ready(const Arguments& arguments, Target& target, const Json& more, const std::string& advice) {
  const Cluster cluster = target.workspace.cluster();
  const std::string api = api_url(target.workspace.spec(), cluster);
  const std::string version =
      (cluster.existing ? target.workspace.elsewhere().version() : cluster.assets->program("kubelet").version).str();
  const bool whole = cluster.history.back().outcome == Outcome::applied;
  Json result = {{"name", cluster.name},
                 {"revision", cluster.revision},
                 {"kubernetes", version},
                 {"nodes", cluster.roster.size()},
                 {"api", api},
                 {"complete", whole}};
  result.update(more);
  if (!whole) {
    return print_result(
        arguments, result,
        fmt::format("Revision {} of cluster {} is applied in part. Apply it again, with no node left out, to finish.\n",
                    cluster.revision, cluster.name));
  }
  print_result(arguments, result,
               fmt::format("Cluster {} is ready after {}: Kubernetes {}{}, at {}\n{}", cluster.name,
                           seconds(target.progress.elapsed()), version,
                           cluster.existing ? "" : " on " + count_of(cluster.roster.size(), "node"), api, advice));
}

engine::Request request_from(const Arguments& arguments, Spec spec) {
  engine::Request request{.spec = std::move(spec),
                          .patience = patience(arguments),
                          .who = os::invoking_identity(),
                          .message = arguments.text("message")};
  if (request.message.size() > kLongestMessage)
    throw Error(ErrorKind::invalid, "--message takes at most {} bytes", kLongestMessage);
  request.options.only = lower(trim(arguments.text("only", arguments.text("group"))));
  if (request.options.only.empty() && (arguments.has("only") || arguments.has("group")))
    throw Error(ErrorKind::invalid, "the group's name is empty");
  for (const std::string& list : arguments.all("skip")) {
    for (const std::string& node : split(list, ',')) request.options.skip.push_back(lower(trim(node)));
  }
  request.options.upgrade_agents = arguments.has("upgrade-agents");
  return request;
}

engine::Request whole_request_from(const Arguments& arguments, Spec spec) {
  engine::Request request = request_from(arguments, std::move(spec));
  request.options.addons = true;
  for (const std::string& list : arguments.all("purge")) {
    for (const std::string& name : split(list, ',')) request.options.purge.push_back(lower(trim(name)));
  }
  return request;
}

void approve_notes(const Arguments& arguments, Target& target, const Strings& notes, const std::string& question) {
  target.progress.finish();
  for (const std::string& note : notes) print_note("note: " + printable(note) + "\n");
  confirm(arguments, printable(question));
  app::stop_gently_on_signals();
}

void approve(const Arguments& arguments, Target& target, const Plan& plan, Consent consent) {
  target.progress.finish();
  engine::refuse_blockers(plan);
  print_note(plan_text(target.workspace.name, plan));
  Strings deleted;
  for (const Step& step : plan.steps) {
    if (step.deletes) deleted.push_back(step.target);
  }
  const bool unasked = consent == Consent::saved_plan || (consent == Consent::ask && arguments.has("yes"));
  if (!deleted.empty() && unasked && !arguments.has("allow-delete")) {
    throw Error(ErrorKind::invalid, "this would delete {}, with all that is on {}", join(deleted, ", "),
                deleted.size() == 1 ? "its disk" : "their disks")
        .next("add --allow-delete");
  }
  if (!plan.steps.empty() && consent != Consent::saved_plan) {
    confirm(arguments, deleted.empty() ? "Apply these steps?"
                                       : fmt::format("Apply these steps, and delete {}?", join(deleted, ", ")));
  }
  app::stop_gently_on_signals();
}

}  // namespace slipway::cli
