// plan_timing NODES: prints the seconds that it takes to plan a minor upgrade of that many simulated nodes.
#include "base/error.h"
#include "core/plan/planner.h"
#include "support/clusters.h"

using namespace slipway;

int main(int argc, char** argv) {
  const int64_t nodes = parse_integer(argc == 2 ? argv[1] : "").value();
  const auto spec_at = [&](const char* version) {
    return spec_with(
        fmt::format("{{kubernetes: {{version: {}}}, network: {{podCIDRs: [10.128.0.0/9]}}, provider: {{local: "
                    "{{nodeCIDRs: [172.29.0.0/16]}}}}, "
                    "nodeGroups: [{{name: workers, count: {}}}]}}",
                    version, nodes - 3));
  };
  const Spec from = spec_at("1.33.4");
  const Spec to = spec_at("1.34.3");
  Cluster cluster = running_cluster(from);
  const Observed observed = as_recorded(from, cluster);
  cluster.assets = cluster_from(to).assets;

  const auto began = SteadyClock::now();
  const Plan plan = plan::make_plan({to, cluster, observed, {}, plan::changes(from, to)});
  const std::chrono::duration<double> taken = SteadyClock::now() - began;
  if (std::ranges::count(plan.steps, true, &Step::disruptive) != nodes) return 1;
  fmt::print("{}\n", taken.count());
}
