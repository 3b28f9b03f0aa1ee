// The parts of judge_health(), each of which adds its findings.
#pragma once

#include "core/care/health.h"

namespace slipway::care {

struct HealthCheckup {
  const Spec& spec;
  const Cluster& cluster;
  const Observations& seen;
  std::vector<Finding> findings;

  // Each returns the new finding, which stays valid until the next is added.
  Finding& fault(Subject subject, std::string node, std::string cause, Remedy remedy);
  Finding& notice(Subject subject, std::string node, std::string cause, Remedy remedy = {});

  // "`slipway ARGUMENTS` EFFECT", with -c if the store has other clusters.
  Remedy run(const std::string& arguments, const std::string& effect) const;
  Remedy kubectl(const std::string& arguments, const std::string& effect) const;
  Remedy read_log(const std::string& node, const std::string& component) const;
  static Remedy apply(const std::string& effect);

  bool api_is_up() const { return seen.network_running && seen.api_error.empty(); }
  bool has_quorum() const;
};

void check_etcd(HealthCheckup& checkup);
void check_nodes(HealthCheckup& checkup);
// After the two above, since it leaves out what their faults explain.
void check_probes(HealthCheckup& checkup);
void check_vitals(HealthCheckup& checkup);

}  // namespace slipway::care
