// The part of the health verdict that concerns what the nodes' own probes reach.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/care/health_checks.h"
#include "core/model/addons.h"

namespace slipway::care {
namespace {

using Probes = std::map<std::string, const ProbeResult*>;

// A failure that two or more nodes all have lies in what they share.
bool all_fail(const Probes& probes, std::string ProbeResult::*check) {
  return probes.size() > 1 &&
         std::ranges::none_of(probes, [&](const auto& probe) { return (probe.second->*check).empty(); });
}

// Returns whether every node fails.
bool check_api_reach(HealthCheckup& checkup, const Probes& probes) {
  if (all_fail(probes, &ProbeResult::api)) {
    const auto& [node, probe] = *probes.begin();
    Finding& finding =
        checkup.fault(Subject::api, "", fmt::format("no node reaches the API, though it answers here: {}", probe->api),
                      checkup.run("node logs " + node + " haproxy", "shows what one node's HAProxy meets"));
    finding.may_pass = true;
    finding.stops_repairs = true;
    return true;
  }
  for (const auto& [node, probe] : probes) {
    if (probe->api.empty()) continue;
    checkup
        .fault(Subject::api, node, fmt::format("{} does not reach the API: {}", node, probe->api),
               checkup.run("node logs " + node + " haproxy", "shows what its HAProxy meets"))
        .may_pass = true;
  }
  return false;
}

void check_services(HealthCheckup& checkup, const Probes& probes) {
  const bool dns_has_no_pods = std::ranges::any_of(checkup.seen.addons.unready, [](const UnreadyWorkload& workload) {
    return workload.addon == kDnsAddon && workload.ready == 0;
  });
  const Remedy see_dns = checkup.kubectl("describe -n kube-system pods -l k8s-app=kube-dns", "shows CoreDNS's pods");
  const bool dns_is_down = dns_has_no_pods || all_fail(probes, &ProbeResult::dns);
  if (all_fail(probes, &ProbeResult::service)) {
    const auto& [node, probe] = *probes.begin();
    const bool has_kube_proxy = checkup.seen.nodes.at(node).status->find(component::kKubeProxy) != nullptr;
    checkup
        .fault(Subject::services, "", "Services work on no node: " + probe->service,
               has_kube_proxy ? checkup.run("node logs " + node + " kube-proxy", "shows one kube-proxy's log")
                              : checkup.kubectl("get pods --all-namespaces", "lists the pods that replace kube-proxy"))
        .may_pass = true;
    return;
  }
  bool has_reported_dns = false;
  for (const auto& [node, probe] : probes) {
    const Remedy reboot =
        checkup.run("node reboot " + node, "rebuilds its rules and routes, unless a firewall is the cause");
    if (!probe->service.empty()) {
      checkup
          .fault(Subject::services, node, fmt::format("Services do not work on {}: {}", node, probe->service), reboot)
          .may_pass = true;
    } else if (!probe->dns.empty() && !dns_is_down) {
      checkup
          .fault(Subject::dns, node, fmt::format("{} does not reach DNS through its Service: {}", node, probe->dns),
                 reboot)
          .may_pass = true;
    } else if (!probe->dns.empty() && !std::exchange(has_reported_dns, true)) {
      checkup.fault(Subject::dns, "", "DNS answers no node: " + probe->dns, see_dns).may_pass = true;
    }
  }
}

void check_backends(HealthCheckup& checkup, const std::string& node, const Vitals& vitals) {
  for (const auto& [frontend, count] : vitals.backends) {
    const int64_t reachable = vitals.reachable.contains(frontend) ? vitals.reachable.at(frontend) : 0;
    if (reachable >= count || !is_one_of(frontend, {"api", "etcd"})) continue;
    checkup
        .notice(Subject::api, node,
                fmt::format("{} reaches {} of the {} servers of {}", node, reachable, count, frontend),
                checkup.run("node logs " + node + " haproxy", "shows which"))
        .may_pass = true;
  }
}

}  // namespace

void check_probes(HealthCheckup& checkup) {
  if (!checkup.api_is_up()) return;
  Probes probes;
  for (const auto& [name, own] : checkup.seen.nodes) {
    if (own.status && own.probe) probes[name] = &*own.probe;
  }
  if (check_api_reach(checkup, probes)) return;
  // A node that is not Ready may have no pod network yet, and one that has lost the API has stale rules.
  std::erase_if(probes,
                [&](const auto& probe) { return !checkup.seen.is_ready(probe.first) || !probe.second->api.empty(); });
  check_services(checkup, probes);
  // A controller that is down is missed by every node, and has its own finding.
  if (std::ranges::any_of(checkup.findings, &Finding::is_fault)) return;
  for (const auto& [name, own] : checkup.seen.nodes) {
    if (own.vitals) check_backends(checkup, name, *own.vitals);
  }
}

}  // namespace slipway::care
