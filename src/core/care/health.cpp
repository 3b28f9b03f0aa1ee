#include "core/care/health.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/care/health_checks.h"
#include "core/model/addons.h"
#include "core/plan/planner.h"

namespace slipway::care {
namespace {

void check_revision(HealthCheckup& checkup) {
  const Cluster& cluster = checkup.cluster;
  if (!cluster.created) {
    checkup.fault(Subject::cluster, "", "the cluster has never been ready",
                  {kApplyCommand, "the command that was making it resumes"});
    return;
  }
  const Outcome outcome = cluster.history.empty() ? Outcome::applied : cluster.history.back().outcome;
  if (outcome == Outcome::applied) return;
  const std::string cause =
      fmt::format("revision {} is not applied in full ({})", cluster.revision, outcome_name(outcome));
  if (cluster.restore_to_finish() != nullptr && !checkup.seen.lock_holder) {
    checkup.fault(Subject::revision, "", cause,
                  {cluster.finishing->command, "finishes it, and keeps what has been written since"});
  } else if (outcome == Outcome::partial) {
    checkup.notice(Subject::revision, "", cause, HealthCheckup::apply("without --only or --skip does the rest"));
  } else if (outcome == Outcome::failed || !checkup.seen.lock_holder) {
    Remedy remedy = HealthCheckup::apply(outcome == Outcome::failed ? "tries again" : "resumes it");
    if (cluster.last_good() != nullptr) remedy.advice += ", and " + checkup.run("rollback", "goes back").advice;
    checkup.fault(Subject::revision, "", cause, remedy);
  }
}

void check_unfinished_changes(HealthCheckup& checkup) {
  const Cluster& cluster = checkup.cluster;
  const std::optional<std::string>& holder = checkup.seen.lock_holder;
  if (holder) checkup.notice(Subject::lock, "", *holder + " holds the cluster's lock now");
  if (cluster.rescue) {
    const std::string& command = cluster.rescue->command;
    const std::string cause =
        holder ? fmt::format("`{}` has not finished", command) : plan::unfinished(*cluster.rescue);
    checkup.fault(Subject::restore, "", cause, {command}).stops_repairs = true;
  } else {
    check_revision(checkup);
  }
  if (const auto& rotation = cluster.keys.rotation) {
    const std::string effect = "goes on with it";
    const std::string arguments = plan::command_for(*rotation).substr(std::string_view("slipway ").size());
    checkup.notice(Subject::keys, "",
                   fmt::format("the rotation of {} is not finished", describe_subjects(rotation->subjects)),
                   rotation->by_spec ? HealthCheckup::apply(effect) : checkup.run(arguments, effect));
  }
}

void check_api(HealthCheckup& checkup) {
  if (checkup.seen.api_error.empty()) return;
  const std::vector<RosterEntry> controllers = checkup.cluster.controllers();
  const auto answering = std::ranges::find_if(
      controllers, [&](const RosterEntry& node) { return checkup.seen.nodes.at(node.name).status.has_value(); });
  // Otherwise the findings on the controllers and on etcd say what to run.
  const Remedy remedy = answering != controllers.end() && checkup.has_quorum()
                            ? checkup.read_log(answering->name, component::kApiserver)
                            : Remedy{};
  checkup.fault(Subject::api, "", checkup.seen.api_error, remedy).stops_repairs = true;
}

void check_workload(HealthCheckup& checkup, const UnreadyWorkload& workload) {
  // A new node, or a new replica, is no fault while the add-on's other pods serve.
  if (workload.is_starting && workload.ready > 0) return;
  const std::string cause = fmt::format("add-on {} is not ready: {} {}/{} has {}/{} pods ready{}", workload.addon,
                                        workload.kind, workload.space, workload.name, workload.ready, workload.wanted,
                                        workload.reason.empty() ? "" : " (" + workload.reason + ")");
  const std::string object = workload.pod.empty() ? lower(workload.kind) + " " + workload.name : "pod " + workload.pod;
  Finding& finding =
      checkup.fault(Subject::addon, "", cause,
                    checkup.kubectl(fmt::format("describe -n {} {}", workload.space, object), "shows why"));
  finding.may_pass = true;
  // One dead node takes only one of the network's pods with it.
  finding.stops_repairs = workload.addon == network_addon(checkup.spec) && workload.kind == "DaemonSet" &&
                          workload.ready == 0 && workload.wanted > 1;
}

void check_addons(HealthCheckup& checkup) {
  const AddonObservations& addons = checkup.seen.addons;
  if (!addons.error.empty()) {
    checkup.fault(Subject::addon, "", "the add-ons cannot be listed: " + addons.error,
                  HealthCheckup::apply("puts back the access and the records that this needs"));
  }
  if (addons.lacks_dns_record) {
    checkup.fault(
        Subject::addon, "",
        "CoreDNS's record in slipway-system is gone, and an add-on with no record is neither checked nor repaired",
        HealthCheckup::apply("writes the records again"));
  }
  if (addons.lacks_access) {
    checkup.notice(Subject::addon, "", "the add-ons' readiness is not checked, since observers may not read it",
                   HealthCheckup::apply("lets them"));
  }
  if (!addons.pause.empty()) checkup.notice(Subject::addon, "", addons.pause, checkup.run("resume", "ends that"));
  for (const std::string& name : addons.failed) {
    checkup.fault(Subject::addon, "", fmt::format("add-on {} has failed, and is not repaired meanwhile", name),
                  HealthCheckup::apply("tries again"));
  }
  for (const std::string& name : addons.changing) {
    Finding& finding = checkup.notice(Subject::addon, "", fmt::format("add-on {} is part way through a change", name));
    if (checkup.seen.lock_holder) continue;
    finding.severity = Severity::fault;
    finding.remedy = HealthCheckup::apply("finishes it");
  }
  for (const UnreadyWorkload& workload : addons.unready) check_workload(checkup, workload);
}

void check_network_policies(HealthCheckup& checkup) {
  if (!checkup.seen.has_unenforced_policy) return;
  if (checkup.spec.network.plugin == NetworkPlugin::builtin) {
    checkup.notice(Subject::cluster, "", "a NetworkPolicy exists, and this cluster does not enforce any yet",
                   HealthCheckup::apply("with --upgrade-agents lists the policies, and starts to enforce them"));
  } else {
    checkup.notice(Subject::cluster, "", "a NetworkPolicy exists, and Flannel enforces none");
  }
}

void check_machines(HealthCheckup& checkup) {
  if (!checkup.seen.network_running) {
    if (!checkup.cluster.site) return;
    checkup.fault(Subject::cluster, "", "the cluster is stopped", checkup.run("start", "starts it")).stops_repairs =
        true;
    return;
  }
  check_api(checkup);
  check_nodes(checkup);
  check_etcd(checkup);
  check_probes(checkup);
  check_vitals(checkup);
}

}  // namespace

std::string_view subject_name(Subject subject) {
  return std::array{"cluster", "restore",   "revision", "lock", "api",   "etcd",   "node",
                    "agent",   "component", "services", "dns",  "addon", "backup", "keys"}
      .at(static_cast<size_t>(subject));
}

bool Observations::is_ready(const std::string& node) const {
  const NodeObservation& own = nodes.at(node);
  const auto object = snapshot.nodes.find(node);
  return own.machine == MachineState::running && object != snapshot.nodes.end() && object->second.is_ready() &&
         (!own.status || own.status->boot_id == object->second.boot_id);
}

Finding& HealthCheckup::fault(Subject subject, std::string node, std::string cause, Remedy remedy) {
  return findings.emplace_back(Finding{Severity::fault, subject, std::move(node), std::move(cause), std::move(remedy)});
}

Finding& HealthCheckup::notice(Subject subject, std::string node, std::string cause, Remedy remedy) {
  return findings.emplace_back(
      Finding{Severity::notice, subject, std::move(node), std::move(cause), std::move(remedy)});
}

Remedy HealthCheckup::run(const std::string& arguments, const std::string& effect) const {
  const std::string command = "slipway " + arguments + (seen.shares_store ? " -c " + cluster.name : "");
  return {command, fmt::format("`{}` {}", command, effect)};
}

Remedy HealthCheckup::kubectl(const std::string& arguments, const std::string& effect) const {
  const std::string command = run("kubectl", "").command + " -- " + arguments;
  return {command, fmt::format("`{}` {}", command, effect)};
}

Remedy HealthCheckup::read_log(const std::string& node, const std::string& component) const {
  return run(fmt::format("node logs {} {}", node, component), "shows its log");
}

Remedy HealthCheckup::apply(const std::string& effect) { return {kApplyCommand, "`slipway apply` " + effect}; }

bool HealthVerdict::is_healthy() const { return std::ranges::none_of(findings, &Finding::is_fault); }

bool HealthVerdict::may_improve() const {
  return std::ranges::any_of(findings, &Finding::may_pass) &&
         std::ranges::all_of(findings, [](const Finding& each) { return each.may_pass || !each.is_fault(); });
}

Strings HealthVerdict::shared_faults() const {
  Strings causes;
  for (const Finding& finding : findings) {
    if (finding.stops_repairs) causes.push_back(finding.cause);
  }
  return causes;
}

HealthVerdict judge_health(const Spec& spec, const Cluster& cluster, const Observations& seen) {
  HealthCheckup checkup{spec, cluster, seen};
  check_unfinished_changes(checkup);
  if (!cluster.existing) {
    check_machines(checkup);
  } else if (!seen.api_error.empty()) {
    checkup.fault(Subject::api, "", seen.api_error, checkup.kubectl("version", "tries the same kubeconfig"));
  }
  check_addons(checkup);
  check_network_policies(checkup);
  std::ranges::stable_sort(checkup.findings, {}, &Finding::severity);
  return {std::move(checkup.findings)};
}

}  // namespace slipway::care
