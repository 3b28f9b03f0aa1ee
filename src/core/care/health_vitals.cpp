// The part of the health verdict that concerns what runs out or grows. It matches the rules in monitoring/alerts.yaml.
#include <fmt/core.h>

#include <algorithm>

#include "core/care/health_checks.h"

namespace slipway::care {
namespace {

constexpr int64_t kAuthorityNotice = 24h * 180 / 1s;

using VitalsByNode = std::map<std::string, const Vitals*>;

std::string roughly(int64_t seconds) {
  const auto in = [&](int64_t unit, const char* name) { return count_of(seconds / unit, name); };
  return seconds >= 172800 ? in(86400, "day")
         : seconds >= 7200 ? in(3600, "hour")
         : seconds >= 120  ? in(60, "minute")
                           : in(1, "second");
}

void report_expiry(HealthCheckup& checkup, const std::string& node, const std::string& what, int64_t left,
                   const Remedy& remedy) {
  if (left > 0) {
    checkup.notice(Subject::keys, node, fmt::format("{} expires in {}", what, roughly(left)), remedy);
  } else {
    checkup.fault(Subject::keys, node, what + " has expired", remedy);
  }
}

void check_certificates(HealthCheckup& checkup, const VitalsByNode& vitals) {
  std::map<std::string, int64_t> authorities;
  for (const auto& [node, own] : vitals) {
    // Renewal begins with a third left at the latest.
    const auto first = std::ranges::min_element(own->certificates, {}, [](const auto& entry) { return entry.second; });
    if (first != own->certificates.end() && first->second > 0 &&
        (first->second - own->now) * 1s < checkup.spec.security.certificate_lifetime / 6) {
      report_expiry(checkup, node, fmt::format("the {} certificate of {}", first->first, node),
                    first->second - own->now,
                    checkup.run("node logs " + node + " agent", "shows why it was not renewed"));
    }
    for (const auto& [name, end] : own->authorities) {
      if (end > 0) authorities[name] = end - own->now;
    }
  }
  for (const auto& [name, left] : authorities) {
    if (left < kAuthorityNotice)
      report_expiry(checkup, "", fmt::format("the {} authority", name), left, checkup.run("rotate ca", "replaces it"));
  }
}

void check_etcd_space(HealthCheckup& checkup, const VitalsByNode& vitals) {
  const Remedy raise{kApplyCommand, "raise etcd.extraArgs.quota-backend-bytes, and run `slipway apply`"};
  if (std::ranges::any_of(vitals, [](const auto& own) { return own.second->etcd && own.second->etcd->full; })) {
    // Kubelets cannot renew their leases either.
    checkup
        .fault(Subject::etcd, "", "etcd is at its quota, and refuses writes",
               {raise.command, "the agents are freeing what they can; if that is not enough, " + raise.advice})
        .stops_repairs = true;
    return;
  }
  for (const auto& [node, own] : vitals) {
    if (!own->etcd || own->etcd->size <= own->etcd->quota / 5 * 4) continue;
    checkup.notice(
        Subject::etcd, node,
        fmt::format("etcd on {} takes {} of its quota of {}, with {} in use, and at the quota it refuses writes", node,
                    format_size(own->etcd->size), format_size(own->etcd->quota), format_size(own->etcd->in_use)),
        raise);
  }
}

void check_backups(HealthCheckup& checkup, const VitalsByNode& vitals) {
  const Duration every = checkup.spec.backup.every;
  const std::vector<Revision>& history = checkup.cluster.history;
  if (every == 0s || vitals.empty() || history.empty()) return;
  const Duration overdue = 2 * every + 1min;
  std::optional<int64_t> age;
  for (const auto& [node, own] : vitals) {
    if (own->last_backup > 0) age = std::min(age.value_or(own->now), own->now - own->last_backup);
  }
  if (age ? *age * 1s <= overdue : history.back().time >= format_timestamp(checkup.seen.time - overdue)) return;
  const std::string cause =
      age ? fmt::format("the last backup is {} old, and one is due every {}", roughly(*age), format_duration(every))
          : "no controller that answers has kept a backup yet";
  checkup.fault(Subject::backup, "", cause, checkup.run("backup create", "makes one, or says why it cannot")).may_pass =
      true;
}

void check_backup_safety(HealthCheckup& checkup, const VitalsByNode& vitals) {
  for (const auto& [node, own] : vitals) {
    if (!own->unshared_backups.empty())
      checkup.notice(Subject::backup, node, "no other machine has all of its backups: " + own->unshared_backups);
  }
  if (checkup.cluster.created && !checkup.seen.is_backup_key_exported) {
    checkup.notice(Subject::keys, "", "only this store has the backup key, and no backup opens without it",
                   checkup.run("backup key", "prints it, for you to keep somewhere else"));
  }
}

void check_revocations(HealthCheckup& checkup) {
  for (const std::string& id : checkup.seen.unfinished_revocations) {
    checkup.fault(Subject::keys, "", fmt::format("kubeconfig {} was revoked, but still works", id),
                  checkup.run("kubeconfig revoke " + id, "deletes its binding"));
  }
}

}  // namespace

void check_vitals(HealthCheckup& checkup) {
  VitalsByNode vitals;
  for (const auto& [name, own] : checkup.seen.nodes) {
    if (own.vitals) vitals[name] = &*own.vitals;
  }
  check_etcd_space(checkup, vitals);
  check_certificates(checkup, vitals);
  check_backups(checkup, vitals);
  check_backup_safety(checkup, vitals);
  check_revocations(checkup);
}

}  // namespace slipway::care
