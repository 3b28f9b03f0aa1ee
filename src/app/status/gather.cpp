#include "app/status/gather.h"

#include "adapters/pki/age.h"
#include "app/access/issued.h"
#include "app/backups/afterlife.h"
#include "app/status/addon_health.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/plan/moves.h"

namespace slipway::app {
namespace {

// An agent from a release without the probe can still ask DNS through its Service, and knows what HAProxy reaches.
ProbeResult probe_older_agent(protocol::AgentsClient& agents, const RosterEntry& node, Vitals vitals) {
  ProbeResult result;
  if (vitals.reachable["api"] == 0) result.api = "its HAProxy has no apiserver that passes its checks";
  try {
    agents.check_dns(node);
  } catch (const Error& error) {
    result.dns = error.what();
  }
  return result;
}

void ask_agent(protocol::AgentsClient& agents, const Cluster& cluster, const RosterEntry& node,
               care::NodeObservation& own) {
  try {
    own.status = agents.status(node);
    own.vitals = agents.vitals(node);
    own.probe = agents.probe(node);
    if (!own.probe) own.probe = probe_older_agent(agents, node, *own.vitals);
  } catch (const Error& error) {
    own.agent_error = error.what();
    own.distrusted = !own.status && error.cause() == Cause::unknown_ca;
  }
  if (!own.vitals || node.role != Role::controller) return;
  try {
    if (EtcdView view = agents.etcd(node); view.era == cluster.era) own.etcd = std::move(view);
  } catch (const Error&) {
    // Its member then counts as unhealthy.
  }
}

void ask_address(protocol::AgentsClient& agents, const Spec& spec, const RosterEntry& node,
                 care::NodeObservation& own) {
  try {
    const RosterEntry now = plan::where_it_is(spec, node, {.state = agents.state(node)});
    if (now != node) own.new_address = now.addresses.front();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::invalid) own.address_error = error.what();
  }
}

void ask_api(Workspace& workspace, const Spec& spec, const Cluster& cluster, care::Observations& seen) {
  // The first request may go to an apiserver that has just failed, which says nothing of the others.
  for (int tries = cluster.controllers().size() > 1 ? 2 : 1; tries > 0; --tries) {
    try {
      const auto api = workspace.api(cluster);
      api->client().list("/api/v1/nodes", [&](const Json& item) { seen.snapshot.add_node(item); });
      seen.has_unenforced_policy = ignores_policies(spec, cluster) && !api->network_policies().empty();
      seen.api_error.clear();
      if (cluster.created) seen.addons = observe_addons(workspace, api->client());
      return;
    } catch (const Error& error) {
      if (error.cause() == Cause::no_cluster) throw;
      seen.api_error = error.what();
    }
  }
}

void observe_nodes(Workspace& workspace, const Spec& spec, const Cluster& cluster, care::Observations& seen) {
  const Observed machines = workspace.machines().observe();
  seen.network_running = machines.network_running;
  for (const RosterEntry& node : cluster.roster) {
    const auto found = machines.nodes.find(node.name);
    seen.nodes[node.name].machine = found == machines.nodes.end() ? care::MachineState::missing
                                    : machines.network_running && found->second.machine->running
                                        ? care::MachineState::running
                                        : care::MachineState::stopped;
  }
  if (!machines.network_running || !cluster.site) return;
  protocol::AgentsClient& agents = workspace.shared_agents();
  parallel_for(cluster.roster.size() + 1, [&](size_t i) {
    if (i == 0) return ask_api(workspace, spec, cluster, seen);
    const RosterEntry& node = cluster.roster[i - 1];
    care::NodeObservation& own = seen.nodes.at(node.name);
    if (own.machine == care::MachineState::running) ask_agent(agents, cluster, node, own);
  });
  parallel_for(cluster.roster.size(), [&](size_t i) {
    const RosterEntry& node = cluster.roster[i];
    care::NodeObservation& own = seen.nodes.at(node.name);
    const bool is_cut_off = !seen.is_ready(node.name) || (own.probe && !own.probe->api.empty());
    if (own.status && is_cut_off) ask_address(agents, spec, node, own);
  });
}

void observe_credentials(Workspace& workspace, const Cluster& cluster, care::Observations& seen) {
  try {
    for (const Issued& issued : recorded_kubeconfigs(workspace)) {
      if (state_of(issued, cluster) == "revoking") seen.unfinished_revocations.push_back(issued.id);
    }
    // The agents that have this trait are also the first that encrypt to SSH keys.
    const auto is_current = [](const RosterEntry& node) { return node.traits.guards_metadata; };
    const bool ssh_key_opens = !pki::ssh_recipients(workspace.spec().provider.cloud.authorized_keys).empty() &&
                               std::ranges::all_of(cluster.controllers(), is_current);
    seen.is_backup_key_exported =
        ssh_key_opens || backup_key_record(workspace).is_exported(cluster.keys.backup_recipient);
  } catch (const Error& error) {
    // The rest of the report is still worth having.
    workspace.progress.warn(error.what());
  }
}

}  // namespace

care::Observations gather_observations(Workspace& workspace, const Spec& spec, const Cluster& cluster) {
  care::Observations seen{.time = WallClock::now(), .lock_holder = workspace.store.lock_holder()};
  if (!cluster.existing) {
    observe_nodes(workspace, spec, cluster, seen);
    observe_credentials(workspace, cluster, seen);
    return seen;
  }
  try {
    seen.addons = observe_addons(workspace, workspace.elsewhere().client());
  } catch (const Error& error) {
    if (error.cause() == Cause::no_cluster) throw;
    seen.api_error = error.what();
  }
  return seen;
}

}  // namespace slipway::app
