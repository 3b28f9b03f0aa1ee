// list, status, check and support-bundle.
#include "app/status/status.h"

#include <fmt/core.h>

#include "adapters/store/move.h"
#include "app/status/check.h"
#include "app/status/reports.h"
#include "app/status/support.h"
#include "base/json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

int list(const Arguments& arguments) {
  Json clusters = Json::array();
  std::vector<Strings> rows = {{"NAME", "KUBERNETES", "NODES", "STATE", "API"}};
  const store::Location root = store_root(arguments);
  for (const std::string& name : store::cluster_names(root)) {
    ProgressView progress;
    app::Workspace workspace(root, name, progress);
    const app::Summary row = app::cluster_summary(workspace);
    rows.push_back({row.name, row.kubernetes, std::to_string(row.nodes), row.state, row.api});
    clusters.push_back({{"name", row.name},
                        {"kubernetes", row.kubernetes},
                        {"nodes", row.nodes},
                        {"state", row.state},
                        {"api", row.api}});
  }
  if (clusters.empty() && !arguments.has("output")) store::refuse_if_any_moved(root);
  print_result(arguments, clusters, clusters.empty() ? "" : table(rows));
  if (clusters.empty() && !arguments.has("output"))
    print_note(fmt::format("No clusters in {}. `slipway up` makes one.\n", root.str()));
  return 0;
}

Strings status_row(const app::StatusReport& report, const app::NodeReport& node) {
  std::string version = "-";
  int running = 0;
  int restarts = 0;
  for (const ComponentStatus& part : node.components) {
    if (part.name == "kubelet") version = part.version;
    running += part.state == ComponentState::running ? 1 : 0;
    restarts += part.restarts;
  }
  const auto member = std::ranges::find(report.etcd, node.name, &EtcdMember::name);
  const char* etcd = member == report.etcd.end() ? "-"
                     : !member->healthy          ? "unhealthy"
                     : member->leader            ? "leader"
                     : member->learner           ? "learner"
                                                 : "follower";
  const std::string state = !node.running ? "stopped" : node.ready ? "Ready" : "NotReady";
  return {node.name,
          std::string(role_name(node.role)),
          node.address,
          node.cordoned ? state + ",cordoned" : state,
          version,
          node.components.empty() ? "-" : fmt::format("{}/{}", running, node.components.size()),
          std::to_string(restarts),
          etcd};
}

// One line for each taint, since a group's nodes share theirs.
std::string taint_lines(const app::StatusReport& report) {
  constexpr size_t kMostNamed = 6;
  std::map<std::string, Strings> nodes;
  for (const app::NodeReport& node : report.nodes) {
    for (const Taint& taint : node.taints) nodes[app::taint_text(taint)].push_back(node.name);
  }
  std::string text;
  for (const auto& [taint, names] : nodes) {
    text += fmt::format("taint: {} on {}\n", printable(taint),
                        names.size() > kMostNamed ? count_of(names.size(), "node") : join(names, ", "));
  }
  return text;
}

std::string backup_line(const app::StatusReport& report) {
  if (!report.last_backup) return "";
  const auto age = std::chrono::floor<std::chrono::minutes>(WallClock::now() - *report.last_backup);
  return fmt::format("last backup: {} ago\n", age < 1min ? "less than a minute" : format_duration(age));
}

std::string finding_lines(const app::StatusReport& report) {
  std::string text;
  bool needs_spec = false;
  for (const care::Finding& finding : report.verdict.findings) {
    text += fmt::format("{}: {}\n", finding.is_fault() ? "fault" : "warning", printable(finding.text()));
    needs_spec = needs_spec || finding.remedy.command == care::kApplyCommand;
  }
  if (needs_spec) {
    text += fmt::format(
        "note: `{}` takes the cluster's spec; `slipway history {} -c {} > FILE` writes it, if you have no file\n",
        care::kApplyCommand, report.revision, report.name);
  }
  return text;
}

int status(const Arguments& arguments) {
  Target target(arguments);
  const app::StatusReport report =
      app::cluster_status(target.workspace, {.shares_store = store::cluster_names(store_root(arguments)).size() > 1});
  const bool healthy = report.verdict.is_healthy();
  std::vector<Strings> rows = {{"NODE", "ROLE", "ADDRESS", "STATUS", "VERSION", "COMPONENTS", "RESTARTS", "ETCD"}};
  for (const app::NodeReport& node : report.nodes) rows.push_back(status_row(report, node));
  std::string text = fmt::format(
      "Cluster {} is {}. Revision {}{}\n{}", report.name, healthy ? "healthy" : "not healthy", report.revision,
      report.api.empty() ? "" : ", API at " + report.api, target.workspace.is_existing() ? "" : "\n" + table(rows));
  for (const std::string& lines : {backup_line(report) + taint_lines(report), finding_lines(report)}) {
    if (!lines.empty()) text += "\n" + lines;
  }
  print_result(arguments, app::status_json(report), text);
  return healthy ? 0 : 1;
}

int check(const Arguments& arguments) {
  Target target(arguments);
  const auto results = app::check_cluster(target.workspace, arguments.duration("timeout", 2min));
  target.progress.update(target.workspace.name, "checked");
  target.progress.finish();
  const bool ok = std::ranges::all_of(results, &app::CheckResult::ok);
  Json checks = Json::array();
  std::vector<Strings> rows;
  for (const app::CheckResult& result : results) {
    checks.push_back({{"name", result.name}, {"ok", result.ok}, {"detail", result.detail}});
    rows.push_back({result.ok ? "ok" : "FAILED", result.name, result.detail});
  }
  print_result(arguments, {{"name", target.workspace.name}, {"ok", ok}, {"checks", checks}}, table(rows));
  return ok ? 0 : 1;
}

int support_bundle(const Arguments& arguments) {
  Target target(arguments);
  const std::string file = arguments.text(
      "to", fmt::format("slipway-support-{}-{}.tar", target.workspace.name, compact_timestamp(WallClock::now())));
  const Strings missing = app::write_support_bundle(
      target.workspace, [&] { return pretty(app::status_json(app::cluster_status(target.workspace))); }, file);
  for (const std::string& failure : missing) target.progress.warn("not collected: " + failure);
  target.progress.finish();
  print_result(
      arguments, {{"file", file}, {"missing", missing}},
      fmt::format("Wrote {}. It has the cluster's names, addresses and logs: look through it before you share it.\n",
                  file));
  return 0;
}

}  // namespace

std::vector<Command> status_commands() {
  return {{"list", "List the store's clusters", {}, list},
          {"status", "Show nodes, components and etcd; exit 1 unless healthy", {}, status},
          {"check",
           "Prove the cluster with real traffic",
           {{"--timeout", "How long its pods, and then its Service, may take (default: 2m)"}},
           check},
          {"support-bundle",
           "Collect status, configs and logs, with secrets removed",
           {{"--to", "The tar file to write (default: one named by the cluster and the time)", Takes::file}},
           support_bundle}};
}

}  // namespace slipway::cli
