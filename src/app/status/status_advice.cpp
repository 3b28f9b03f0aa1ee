#include "app/status/status_advice.h"

#include <fmt/core.h>

namespace slipway::app {
namespace {

constexpr int64_t kAuthorityNotice = 24h * 180 / 1s;

std::string roughly(int64_t seconds) {
  const auto in = [&](int64_t unit, const char* name) { return count_of(seconds / unit, name); };
  return seconds >= 172800 ? in(86400, "day")
         : seconds >= 7200 ? in(3600, "hour")
         : seconds >= 120  ? in(60, "minute")
                           : in(1, "second");
}

std::string expiry(int64_t left) { return left > 0 ? "expires in " + roughly(left) : "has expired"; }

std::string backup_warning(const Spec& spec, const Cluster& cluster, const std::map<std::string, Vitals>& vitals) {
  if (spec.backup.every == 0s) return "";
  const Duration overdue = 2 * spec.backup.every + 1min;
  std::optional<int64_t> age;
  for (const auto& [node, own] : vitals) {
    if (own.last_backup > 0) age = std::min(age.value_or(own.now), own.now - own.last_backup);
  }
  if (age)
    return *age * 1s <= overdue ? ""
                                : fmt::format("the last backup is {} old, and one is due every {}", roughly(*age),
                                              format_duration(spec.backup.every));
  const bool has_had_time = cluster.history.back().time < format_timestamp(WallClock::now() - overdue);
  return has_had_time && !vitals.empty() ? "no controller that answers has kept a backup yet" : "";
}

}  // namespace

Strings vitals_warnings(const Spec& spec, const Cluster& cluster, const std::map<std::string, Vitals>& vitals) {
  Strings warnings;
  std::map<std::string, int64_t> authorities;
  for (const auto& [node, own] : vitals) {
    // Renewal begins with a third left at the latest.
    const auto first = std::ranges::min_element(own.certificates, {}, [](const auto& entry) { return entry.second; });
    if (first != own.certificates.end() && first->second > 0 &&
        (first->second - own.now) * 1s < spec.security.certificate_lifetime / 6)
      warnings.push_back(fmt::format("the {} certificate of {} {}, and was not renewed", first->first, node,
                                     expiry(first->second - own.now)));
    for (const auto& [name, end] : own.authorities) {
      if (end > 0) authorities[name] = end - own.now;
    }
    if (own.etcd && !own.etcd->full && own.etcd->size > own.etcd->quota / 5 * 4) {
      warnings.push_back(
          fmt::format("etcd on {} takes {} of its quota of {}, with {} in use; at the quota it refuses writes", node,
                      format_size(own.etcd->size), format_size(own.etcd->quota), format_size(own.etcd->in_use)));
    }
  }
  for (const auto& [name, left] : authorities) {
    if (left < kAuthorityNotice)
      warnings.push_back(fmt::format("the {} authority {}; `slipway rotate ca` replaces it", name, expiry(left)));
  }
  if (std::string warning = backup_warning(spec, cluster, vitals); !warning.empty())
    warnings.push_back(std::move(warning));
  return warnings;
}

std::string advice_without_quorum(const std::string& cluster, const Members& members) {
  const std::string last_resort =
      members.with_data.empty()
          ? fmt::format("`slipway restore BACKUP -c {}` puts a backup back; `slipway backup list` shows them", cluster)
          : fmt::format("`slipway recover {} -c {}` founds it anew from that controller's data",
                        members.with_data.front(), cluster);
  if (2 * members.with_data.size() > members.all)
    return "etcd has no quorum, though most members run: check the network between them. If it does not return, " +
           last_resort;
  if (2 * (members.with_data.size() + members.stopped.size()) > members.all)
    return fmt::format("etcd has no quorum: start {} to bring it back with no loss. If that cannot be done, {}",
                       join(members.stopped, " and "), last_resort);
  return "etcd has no quorum. If its members cannot be brought back, " + last_resort;
}

}  // namespace slipway::app
