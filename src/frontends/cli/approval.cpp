#include "frontends/cli/approval.h"

#include "adapters/os/user.h"
#include "base/json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

constexpr size_t kLongestMessage = 1000;

Strings names_in(const Arguments& arguments, const std::string& option) {
  Strings names;
  for (const std::string& list : arguments.all(option)) {
    for (const std::string& name : split(list, ',')) names.push_back(lower(trim(name)));
  }
  return names;
}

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
    const std::string how =
        cluster.restore_to_finish() != nullptr
            ? fmt::format("Once every node is back, `{}` finishes it, and keeps what has been written since.",
                          cluster.finishing->command)
            : "Apply it again, with no node left out, to finish.";
    return print_result(arguments, result,
                        fmt::format("Revision {} of cluster {} is applied in part. {}\n", cluster.revision,
                                    cluster.name, printable(how)));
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
  request.options.skip = names_in(arguments, "skip");
  request.options.delete_volumes = names_in(arguments, "delete-volume");
  request.options.upgrade_agents = arguments.has("upgrade-agents");
  return request;
}

engine::Request whole_request_from(const Arguments& arguments, Spec spec) {
  engine::Request request = request_from(arguments, std::move(spec));
  request.options.addons = true;
  request.options.purge = names_in(arguments, "purge");
  return request;
}

engine::Consent CommandLine::consent() const {
  return {.unattended = arguments_.has("yes") || arguments_.has("plan"),
          .allow_delete = arguments_.has("allow-delete"),
          .discard_writes = arguments_.has("discard-writes")};
}

void CommandLine::review(const engine::Operation&, const Plan& plan) {
  target_.progress.finish();
  if (shows_ == Shows::plan) return print_note(plan_text(target_.workspace.name, plan));
  for (const std::string& warning : plan.warnings) target_.progress.warn(warning);
}

void CommandLine::confirm(const std::string& question) { cli::confirm(arguments_, printable(question)); }

std::optional<bool> CommandLine::ask(const std::string& question) {
  target_.progress.finish();
  return cli::ask(printable(question));
}

std::string CommandLine::how_to_allow(const Deletions& deletions) const {
  if (std::ranges::count(deletions, Deletion::Kind::writes, &Deletion::kind) > 0) return "add --discard-writes";
  return is_one_of(arguments_.command, {"apply", "rollback"})
             ? "add --allow-delete"
             : "run it in a terminal without --yes, or let `slipway apply --allow-delete` do that first";
}

void CommandLine::approved() { app::stop_gently_on_signals(); }

engine::ChangeResult change(const Arguments& arguments, Target& target, const engine::Intent& intent,
                            engine::Request request, CommandLine::Shows shows) {
  CommandLine approver(arguments, target, shows);
  engine::ChangeResult result =
      engine::change(target.workspace, arguments.command, intent, std::move(request), approver);
  target.progress.finish();
  return result;
}

engine::ChangeResult change(const Arguments& arguments, Target& target, const engine::Intent& intent,
                            CommandLine::Shows shows) {
  return change(arguments, target, intent, request_from(arguments, {}), shows);
}

}  // namespace slipway::cli
