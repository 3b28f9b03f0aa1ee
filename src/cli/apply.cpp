// up, plan and apply.
#include "app/kubeconfig.h"
#include "app/spec_files.h"
#include "base/error.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/target.h"
#include "engine/engine.h"
#include "spec/starter.h"

namespace slipway::cli {
namespace {

Json plan_json(const Plan& plan) {
  Json steps = Json::array();
  for (const Step& step : plan.steps) {
    steps.push_back({{"action", action_name(step.action)},
                     {"target", step.target},
                     {"reason", step.reason},
                     {"disruptive", step.disruptive}});
  }
  return {{"steps", steps}, {"warnings", plan.warnings}};
}

std::string plan_text(const std::string& cluster, const Plan& plan) {
  std::vector<Strings> rows;
  for (const Step& step : plan.steps) {
    rows.push_back({"", std::string(action_name(step.action)), step.target,
                    step.reason + (step.disruptive ? " (disrupts pods)" : "")});
  }
  std::string text = rows.empty()
                         ? fmt::format("Cluster {} matches its spec: no steps.\n", cluster)
                         : fmt::format("{} for cluster {}:\n{}", count_of(rows.size(), "step"), cluster, table(rows));
  for (const std::string& warning : plan.warnings) text += "warning: " + printable(warning) + "\n";
  return text;
}

void print_ready(const Arguments& arguments, Target& target, const Json& more, const std::string& advice) {
  const Cluster cluster = target.workspace.cluster();
  const std::string api = "https://" + app::site_of(cluster).api.str();
  const std::string version = cluster.assets->program("kubelet").version.str();
  Json result = {{"name", cluster.name},
                 {"revision", cluster.revision},
                 {"kubernetes", version},
                 {"nodes", cluster.roster.size()},
                 {"api", api}};
  result.update(more);
  print_result(
      arguments, result,
      fmt::format("Cluster {} is ready after {}: Kubernetes {} on {}, at {}\n{}", cluster.name,
                  seconds(target.progress.elapsed()), version, count_of(cluster.roster.size(), "node"), api, advice));
}

// With none of its flags, `up` takes an existing cluster as it is.
Spec spec_for_up(const Arguments& arguments, app::Workspace& workspace) {
  const bool shaped = std::ranges::any_of(Strings{"controllers", "workers", "kubernetes", "sealed"},
                                          [&](const std::string& flag) { return arguments.has(flag); });
  if (!shaped && workspace.store.cluster()) return workspace.spec();
  return spec::local_spec(workspace.name, arguments.number("controllers", 1), arguments.number("workers", 0),
                          arguments.text("kubernetes", kDefaultKubernetes.str()), arguments.has("sealed"));
}

int up(const Arguments& arguments) {
  Target target(arguments, arguments.text("NAME", arguments.text("cluster", "dev")));
  const Spec spec = spec_for_up(arguments, target.workspace);
  const Duration limit = patience(arguments);
  target.workspace.lock("up");
  const auto operation = engine::begin(target.workspace.world(), spec, limit);
  const Plan plan = engine::make_plan(*operation);
  for (const std::string& warning : plan.warnings) target.progress.warn(warning);
  engine::apply(*operation, plan);
  target.progress.finish();

  const std::string context = app::context_name(spec.name);
  try {
    const os::Path file = app::add_context(target.workspace);
    print_ready(
        arguments, target, {{"context", context}, {"kubeconfig", file}},
        fmt::format("Context {} is current in {}. Try `kubectl get nodes`, or `slipway kubectl -- get nodes`.\n",
                    context, file.native()));
  } catch (const Error& error) {
    throw Error(ErrorKind::failed, "cluster {} is ready, but its context was not added: {}", spec.name, error.what())
        .next("mend that and run `slipway up` again, or use `slipway kubeconfig`");
  }
  return 0;
}

int plan(const Arguments& arguments) {
  const Spec spec = app::load_spec(arguments.all("file"));
  Target target(arguments, spec.name);
  const Plan steps = engine::make_plan(*engine::begin(target.workspace.world(), spec, 1min));
  print_result(arguments, plan_json(steps), plan_text(spec.name, steps));
  return arguments.has("exit-code") && !steps.steps.empty() ? 4 : 0;
}

int apply(const Arguments& arguments) {
  const Spec spec = app::load_spec(arguments.all("file"));
  const Duration limit = patience(arguments);
  Target target(arguments, spec.name);
  target.workspace.lock("apply");
  const auto operation = engine::begin(target.workspace.world(), spec, limit);
  const Plan steps = engine::make_plan(*operation);
  print_note(plan_text(spec.name, steps));
  if (!steps.steps.empty()) confirm(arguments, "Apply these steps?");
  engine::apply(*operation, steps);
  target.progress.finish();
  print_ready(
      arguments, target, plan_json(steps),
      steps.steps.empty()
          ? ""
          : fmt::format("Try `slipway kubectl -c {0} -- get nodes`. `slipway kubeconfig -c {0}` prints credentials.\n",
                        spec.name));
  return 0;
}

}  // namespace

std::vector<Command> apply_commands() {
  return {{"up",
           "Make a local cluster with no file, and add its context to the kubeconfig",
           {{"NAME", "The cluster's name (default: dev)", Takes::cluster},
            {"--controllers", "1, 3 or 5 (default: 1)"},
            {"--workers", "How many (default: 0, and pods run on the controllers)"},
            {"--kubernetes", "The release (default: " + kDefaultKubernetes.str() + ")"},
            {"--sealed", "Give the cluster no route off this machine", Takes::nothing},
            timeout_option()},
           up},
          {"plan",
           "Show what apply would do",
           {file_option(), {"--exit-code", "Exit 4 when there are steps", Takes::nothing}},
           plan},
          {"apply", "Make the cluster that a spec describes", {file_option(), timeout_option()}, apply}};
}

}  // namespace slipway::cli
