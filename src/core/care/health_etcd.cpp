// The part of the health verdict that concerns etcd's members and its quorum.
#include <fmt/core.h>

#include <algorithm>

#include "core/care/health_checks.h"

namespace slipway::care {
namespace {

// Every controller that could be asked refuses the store's CAs.
bool is_old_store(const HealthCheckup& checkup) {
  bool distrusted = false;
  for (const RosterEntry& node : checkup.cluster.controllers()) {
    const NodeObservation& own = checkup.seen.nodes.at(node.name);
    if (own.status) return false;
    distrusted = distrusted || own.distrusted;
  }
  return distrusted;
}

void report_lost_quorum(HealthCheckup& checkup) {
  const Cluster& cluster = checkup.cluster;
  Strings stopped;
  Strings with_data;  // they answer, and their etcd is not crashing
  size_t unconfigured = 0;
  for (const auto& [name, own] : checkup.seen.nodes) {
    if (!cluster.etcd_members.contains(name)) continue;
    if (own.machine == MachineState::stopped) stopped.push_back(name);
    if (own.status && own.status->components.empty()) ++unconfigured;
    const ComponentStatus* etcd = own.status ? own.status->find(component::kEtcd) : nullptr;
    if (etcd != nullptr && etcd->failures < 2 && own.vitals && own.vitals->has_etcd_data) with_data.push_back(name);
  }
  // Their data may well be whole, and each has a finding that says how it gets its config back.
  if (unconfigured > 0 && 2 * (with_data.size() + stopped.size() + unconfigured) > cluster.etcd_members.size()) return;
  // These two discard data, so they always name the cluster.
  Remedy remedy;
  if (with_data.empty()) {
    remedy.command = "slipway restore BACKUP -c " + cluster.name;
    remedy.advice = fmt::format("`{}` puts a backup back; `slipway backup list` shows them", remedy.command);
  } else {
    remedy.command = fmt::format("slipway recover {} -c {}", with_data.front(), cluster.name);
    remedy.advice = fmt::format("`{}` founds it anew from that controller's data", remedy.command);
  }
  std::string cause = "etcd has no quorum";
  if (2 * with_data.size() > cluster.etcd_members.size()) {
    cause += ", though most members run";
    remedy = {checkup.read_log(with_data.front(), component::kEtcd).command,
              "check the network between them. If it does not return, " + remedy.advice};
  } else if (2 * (with_data.size() + stopped.size()) > cluster.etcd_members.size()) {
    remedy = {checkup.run("node start " + stopped.front(), "").command,
              fmt::format("start {} to bring it back with no loss. If that cannot be done, {}", join(stopped, " and "),
                          remedy.advice)};
  } else {
    remedy.advice = "if its members cannot be brought back, " + remedy.advice;
  }
  checkup.fault(Subject::etcd, "", cause, remedy).stops_repairs = true;
}

}  // namespace

std::vector<EtcdMember> etcd_members(const Cluster& cluster, const Observations& seen) {
  std::map<std::string, EtcdMember> by_id;
  for (const auto& [name, id] : cluster.etcd_members) {
    if (!id.empty()) by_id[id] = {id, name};
  }
  for (const auto& [name, own] : seen.nodes) {
    if (!own.etcd) continue;
    for (const EtcdMember& member : own.etcd->members) {
      if (member.healthy || !by_id.contains(member.id)) by_id[member.id] = member;
      by_id[member.id].leader &= by_id[member.id].healthy;
    }
  }
  std::vector<EtcdMember> members;
  members.reserve(by_id.size());
  for (const auto& [id, member] : by_id) members.push_back(member);
  std::ranges::sort(members, {}, &EtcdMember::name);
  return members;
}

// A member is healthy only if it can serve a quorum read, so one is enough.
bool HealthCheckup::has_quorum() const {
  return std::ranges::any_of(etcd_members(cluster, seen), &EtcdMember::healthy);
}

void check_etcd(HealthCheckup& checkup) {
  const Cluster& cluster = checkup.cluster;
  const Observations& seen = checkup.seen;
  if (is_old_store(checkup)) {
    checkup
        .fault(Subject::keys, "", "this store seems to be an old copy",
               {"slipway state recover -f FILE", "use the current one, or make it again with `slipway state recover`"})
        .stops_repairs = true;
    return;
  }
  for (const EtcdMember& member : etcd_members(cluster, seen)) {
    if (member.healthy) continue;
    const auto own = seen.nodes.find(member.name);
    if (own == seen.nodes.end()) {
      checkup.fault(Subject::etcd, "",
                    fmt::format("etcd's member {} belongs to no node, and is not healthy", member.id),
                    HealthCheckup::apply("finishes the join or the removal that left it"));
      continue;
    }
    // A silent agent, or a process that is down, has its own finding.
    const std::optional<NodeStatus>& status = own->second.status;
    if (!status || status->components.empty()) continue;
    if (status->find(component::kEtcd) == nullptr) {
      checkup.fault(Subject::etcd, member.name, member.name + " is a member of etcd, and does not run it",
                    HealthCheckup::apply("finishes its join or its removal"));
    } else if (status->runs(component::kEtcd)) {
      checkup
          .fault(Subject::etcd, member.name, "etcd on " + member.name + " is not healthy",
                 checkup.read_log(member.name, component::kEtcd))
          .may_pass = true;
    }
  }
  // Silent agents say nothing of a quorum that the API shows to be there.
  const bool was_asked = std::ranges::any_of(cluster.etcd_members, [&](const auto& member) {
    return seen.nodes.contains(member.first) && seen.nodes.at(member.first).status;
  });
  if (cluster.created && !cluster.rescue && !checkup.has_quorum() && (was_asked || !checkup.api_is_up()))
    report_lost_quorum(checkup);
}

}  // namespace slipway::care
