#include "node/steward/duties.h"

#include <gtest/gtest.h>

namespace slipway::steward {
namespace {

Nodes nodes(int count, int available) {
  Nodes made;
  for (int n = 0; n < count; ++n) {
    const NodeRoute route{{IpAddress::loopback().plus(n)}, {{IpAddress::parse("10.0.0.0")->plus(256L * n), 24}}};
    made["node-" + std::to_string(n)] = {route, {}, n < available};
  }
  return made;
}

TEST(DnsReplicas, follow_the_size_of_the_cluster) {
  EXPECT_EQ(dns_replicas(nodes(1, 1), 2), 1);
  EXPECT_EQ(dns_replicas(nodes(5, 5), 1), 2);
  EXPECT_EQ(dns_replicas(nodes(100, 100), 2), 8);
}

TEST(DnsReplicas, wait_for_nodes_to_be_available_and_do_not_fall_in_an_outage) {
  EXPECT_EQ(dns_replicas(nodes(5, 1), 1), 1);
  EXPECT_EQ(dns_replicas(nodes(100, 3), 8), 8);
}

TEST(RouteTable, is_spread_over_small_shards_whose_rows_read_back) {
  const Nodes all = nodes(5000, 5000);
  size_t rows = 0;
  for (const auto& [name, shard] : route_shards(all)) {
    EXPECT_LT(shard.size(), 250U) << name;
    for (const auto& [node, row] : shard) rows += NodeRoute::parse(row) == all.at(node).route ? 1 : 0;
  }
  EXPECT_EQ(rows, all.size());
}

TEST(RouteTable, leaves_out_a_node_with_no_pod_range_yet) {
  Nodes one = nodes(1, 1);
  one.begin()->second.route.pod_cidrs.clear();
  EXPECT_TRUE(route_shards(one).empty());
}

}  // namespace
}  // namespace slipway::steward
