#include "app/status/status.h"

#include <algorithm>

#include "adapters/os/user.h"
#include "app/status/gather.h"
#include "base/error.h"
#include "core/care/log_sentence.h"

namespace slipway::app {
namespace {

bool is_running(const Observed& observed, const std::string& node) {
  const auto found = observed.nodes.find(node);
  return observed.network_running && found != observed.nodes.end() && found->second.machine->running;
}

NodeReport node_report(const RosterEntry& node, const care::Observations& seen) {
  const care::NodeObservation& own = seen.nodes.at(node.name);
  NodeReport row{node.name,
                 node.group,
                 node.role,
                 node.addresses.front().str(),
                 own.machine == care::MachineState::running,
                 seen.is_ready(node.name)};
  if (own.status) row.components = own.status->components;
  for (ComponentStatus& part : row.components) part.detail = care::log_sentence(part.detail);
  if (const auto object = seen.snapshot.nodes.find(node.name); object != seen.snapshot.nodes.end()) {
    row.cordoned = object->second.cordoned;
    row.taints = object->second.taints;
  }
  return row;
}

}  // namespace

StatusReport cluster_status(Workspace& workspace, const StatusOptions& options) {
  if (!workspace.is_existing()) workspace.joined();
  const Cluster cluster = workspace.cluster();
  const Spec spec = workspace.spec();
  StatusReport report{cluster.name, cluster.revision,
                      cluster.existing ? cluster.existing->api : api_url(spec, cluster)};
  care::Observations seen;
  const Deadline patience = options.patience;
  do {
    seen = gather_observations(workspace, spec, cluster);
    seen.shares_store = options.shares_store;
    report.verdict = care::judge_health(spec, cluster, seen);
  } while (report.verdict.may_improve() && !seen.lock_holder && !patience.passed() && sleep_for(500ms));

  for (const RosterEntry& node : cluster.roster) report.nodes.push_back(node_report(node, seen));
  for (const auto& [name, own] : seen.nodes) {
    if (own.vitals && own.vitals->last_backup > 0)
      report.last_backup = std::max(report.last_backup, std::optional(WallClock::from_time_t(own.vitals->last_backup)));
  }
  report.etcd = care::etcd_members(cluster, seen);
  report.paused = !seen.addons.pause.empty();
  report.lock_holder = seen.lock_holder;
  report.api_error = seen.network_running ? seen.api_error : "the cluster is stopped";
  return report;
}

Summary cluster_summary(Workspace& workspace) {
  Summary summary{.name = workspace.name, .state = "unknown"};
  try {
    const Cluster cluster = workspace.cluster();
    const Spec spec = workspace.spec();
    summary.kubernetes = spec.kubernetes.version.str();
    summary.nodes = cluster.created ? cluster.roster.size() : wanted_nodes(spec).size();
    summary.api = api_url(spec, cluster);
    if (!cluster.created) {
      summary.state = "incomplete";
    } else if (os::is_root() && spec.provider.kind == ProviderKind::local) {
      const Observed observed = workspace.machines().observe();
      const size_t running = std::ranges::count_if(
          cluster.roster, [&](const RosterEntry& node) { return is_running(observed, node.name); });
      summary.state = running == 0 ? "stopped" : running == summary.nodes ? "running" : "degraded";
    }
  } catch (const Error& error) {
    workspace.progress.warn(error.what());
    summary.state = "damaged";
  }
  return summary;
}

}  // namespace slipway::app
