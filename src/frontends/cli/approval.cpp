#include "frontends/cli/approval.h"

#include "adapters/os/user.h"
#include "base/json.h"
#include "engine/engine.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

constexpr size_t kLongestMessage = 1000;

}  // namespace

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
