// up, plan and apply.
#include "app/access/kubeconfig.h"
#include "app/files/saved_plan.h"
#include "app/files/spec_files.h"
#include "base/json.h"
#include "core/plan/changes.h"
#include "core/spec/starter.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

// With none of its flags, `up` takes an existing cluster as it is. It shows no plan, so it never changes one.
Spec spec_for_up(const Arguments& arguments, app::Workspace& workspace) {
  const bool shaped = std::ranges::any_of(Strings{"controllers", "workers", "kubernetes", "sealed"},
                                          [&](const std::string& flag) { return arguments.has(flag); });
  const bool exists = workspace.store.cluster().has_value();
  if (!shaped && exists) return workspace.spec();
  Spec spec = spec::local_spec(workspace.name, arguments.number("controllers", 1), arguments.number("workers", 0),
                               arguments.text("kubernetes", kDefaultKubernetes.str()), arguments.has("sealed"));
  if (!exists || spec == workspace.spec()) return spec;
  Strings fields;
  for (const plan::Change& change : plan::changes(workspace.spec(), spec)) fields.push_back("spec." + change.field);
  throw Error(ErrorKind::invalid, "cluster {} exists, and these flags would change its {}", spec.name,
              join(fields, ", "))
      .next(fmt::format("`slipway history -c {} {} > cluster.yaml` writes its spec, for you to edit and apply",
                        spec.name, workspace.cluster().revision));
}

int up(const Arguments& arguments) {
  if (!store_root(arguments).folder()) {
    throw Error(ErrorKind::invalid,
                "`slipway up` keeps a cluster of this machine's, which has no place in the shared store {}",
                store_root(arguments).str())
        .next("give --state a folder");
  }
  Target target(arguments, arguments.text("NAME", arguments.text("cluster", "dev")));
  engine::Request request = request_from(arguments, {});
  request.decided_on = target.workspace.store.cluster().value_or(Cluster{}).revision;
  request.spec = spec_for_up(arguments, target.workspace);
  if (request.spec.provider.kind != ProviderKind::local)
    throw Error(ErrorKind::invalid, "cluster {} {}, and `slipway up` is for local clusters", request.spec.name,
                request.spec.in_cloud()   ? "runs in a cloud"
                : request.spec.on_hosts() ? "runs on hosts"
                                          : "was built elsewhere")
        .next("choose another name");
  change(arguments, target, engine::intent::Start{}, request, CommandLine::Shows::warnings);

  const std::string context = app::context_name(request.spec.name);
  try {
    const os::Path file = app::add_context(target.workspace);
    print_ready(
        arguments, target, {{"context", context}, {"kubeconfig", file}},
        fmt::format("Context {} is current in {}. Try `kubectl get nodes`, or `slipway kubectl -- get nodes`.\n",
                    context, file.native()));
  } catch (const Error& error) {
    throw Error(ErrorKind::failed, "cluster {} is ready, but its context was not added: {}", request.spec.name,
                error.what())
        .next("mend that and run `slipway up` again, or use `slipway kubeconfig`");
  }
  return 0;
}

int plan(const Arguments& arguments) {
  const engine::Request request = whole_request_from(arguments, app::load_spec(arguments.all("file")));
  Target target(arguments, request.spec.name);
  Plan steps;
  engine::preview(target.workspace, request, [&](const engine::Operation& operation, const Plan& plan) {
    steps = plan;
    if (arguments.has("out") && plan.blockers.empty()) app::save_plan(arguments.text("out"), operation, plan);
  });
  if (target.workspace.store.has_withheld())
    target.progress.warn(
        "without the store's key, edits to hooks, and to other encrypted parts of the spec that leave "
        "every node's config as it is, are not in this plan");
  target.progress.finish();
  print_result(arguments, plan_json(steps), plan_text(request.spec.name, steps));
  if (!steps.blockers.empty()) return 2;
  return arguments.has("exit-code") && !steps.steps.empty() ? 4 : 0;
}

// Whoever saved the plan has approved it, and no other.
class SavedApproval : public CommandLine {
 public:
  SavedApproval(const Arguments& arguments, Target& target, const std::optional<app::SavedPlan>& saved)
      : CommandLine(arguments, target), saved_(saved) {}

  void review(const engine::Operation& operation, const Plan& plan) override {
    if (saved_) app::refuse_if_stale(*saved_, operation, plan);
    CommandLine::review(operation, plan);
  }

 private:
  const std::optional<app::SavedPlan>& saved_;
};

std::optional<app::SavedPlan> saved_plan(const Arguments& arguments) {
  if (!arguments.has("plan") && !arguments.has("file"))
    throw Error(ErrorKind::invalid, "--file or --plan is required").next("see `slipway apply --help`");
  if (!arguments.has("plan")) return std::nullopt;
  for (const char* option : {"file", "only", "skip", "upgrade-agents", "purge", "delete-volume"}) {
    if (arguments.has(option))
      throw Error(ErrorKind::invalid, "--{} cannot go with --plan", option)
          .next("give it to the `slipway plan` that saves the plan");
  }
  return app::read_plan(arguments.text("plan"));
}

int apply(const Arguments& arguments) {
  const std::optional<app::SavedPlan> saved = saved_plan(arguments);
  engine::Request request = whole_request_from(arguments, saved ? saved->spec : app::load_spec(arguments.all("file")));
  if (saved) request.options = saved->options;
  Target target(arguments, request.spec.name);
  SavedApproval approver(arguments, target, saved);
  const engine::ChangeResult result =
      engine::change(target.workspace, "apply", engine::intent::Apply{}, request, approver);
  target.progress.finish();
  print_ready(
      arguments, target, plan_json(result.plan),
      result.is_new && !request.spec.is_existing()
          ? fmt::format("Try `slipway kubectl -c {0} -- get nodes`. `slipway kubeconfig -c {0}` prints credentials.\n",
                        request.spec.name)
          : "");
  return 0;
}

}  // namespace

std::vector<Command> apply_commands() {
  const Option only = {"--only", "Change the control plane and this group, and leave other workers for later"};
  const Option agents = {"--upgrade-agents", "Also replace the nodes' agents with this Slipway", Takes::nothing};
  const Option purge = {"--purge",
                        "Also delete what this add-on has kept: volumes, namespaces, definitions; may be repeated",
                        Takes::text, false, true};
  Option optional_file = file_option();
  optional_file.required = false;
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
           {file_option(),
            {"--out", "Save the plan, for `apply --plan`", Takes::file},
            {"--exit-code", "Exit 4 when there are steps", Takes::nothing},
            only,
            skip_option(),
            delete_volume_option(),
            purge,
            agents},
           plan},
          {"apply",
           "Make or change a cluster to match a spec",
           {optional_file,
            {"--plan", "A saved plan, in place of -f", Takes::file},
            only,
            skip_option(),
            allow_delete_option(),
            delete_volume_option(),
            purge,
            agents,
            message_option(),
            timeout_option()},
           apply}};
}

}  // namespace slipway::cli
