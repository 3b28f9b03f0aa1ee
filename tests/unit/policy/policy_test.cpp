// Whether policies allow the right traffic is tested on real pods, in tests/e2e/policy.
#include <gmock/gmock.h>

#include "base/json.h"
#include "core/policy/admission.h"
#include "core/policy/nft_script.h"
#include "core/policy/resolve.h"

namespace slipway::policy {
namespace {

using testing::HasSubstr;
using testing::Not;

IpAddress address(const std::string& text) { return IpAddress::parse(text).value(); }

std::string block(const std::string& whole, const Strings& except) {
  std::vector<Cidr> holes;
  for (const std::string& hole : except) holes.push_back(Cidr::parse(hole).value());
  return AddressSet::of_block(Cidr::parse(whole).value(), holes).str();
}

TEST(AddressSet, takes_holes_out_of_a_block_up_to_both_its_ends) {
  EXPECT_EQ(block("0.0.0.0/0", {}), "0.0.0.0-255.255.255.255");
  EXPECT_EQ(block("0.0.0.0/0", {"255.0.0.0/8", "0.0.0.0/8"}), "1.0.0.0-254.255.255.255");
  EXPECT_EQ(block("10.0.0.7/24", {"10.0.0.8/30", "10.0.0.9/32", "10.0.0.12/32"}),
            "10.0.0.0-10.0.0.7 10.0.0.13-10.0.0.255");
  EXPECT_EQ(block("10.0.0.0/24", {"10.0.0.0/25", "10.0.0.128/25"}), "");
  EXPECT_EQ(block("fd00::/64", {"fd00::1:0/112"}), "fd00::-fd00::ffff fd00::2:0-fd00::ffff:ffff:ffff:ffff");
}

TEST(AddressSet, merges_neighbours_and_keeps_the_families_apart) {
  const AddressSet set = AddressSet::parse(":: 10.0.0.2 255.255.255.255 10.0.0.1 10.0.0.2-10.0.0.4").value();
  EXPECT_EQ(set.str(), "10.0.0.1-10.0.0.4 255.255.255.255 ::");
  EXPECT_TRUE(set.contains(address("10.0.0.4")));
  EXPECT_FALSE(set.contains(address("10.0.0.5")));
  EXPECT_FALSE(AddressSet::parse("10.0.0.2-10.0.0.1"));
  EXPECT_FALSE(AddressSet::parse("10.0.0.1 }; flush ruleset"));
}

class Resolving : public testing::Test {
 protected:
  void add_pod(const std::string& name, const std::string& node, const std::string& ip, const Json& patch = {}) {
    Json pod = {{"metadata", {{"namespace", "shop"}, {"uid", name + "-uid"}, {"labels", {{"app", name}}}}},
                {"spec", {{"nodeName", node}}},
                {"status", {{"podIPs", Json::array({{{"ip", ip}}})}}}};
    if (!patch.is_null()) pod.merge_patch(patch);
    pods["shop/" + name] = read_pod(pod);
  }

  void add_policy(const std::string& name, const std::string& ingress) {
    Json policy =
        parse_json(R"({"spec": {"podSelector": {"matchLabels": {"app": "db"}}, "policyTypes": ["Ingress"]}})");
    policy["metadata"] = {{"namespace", "shop"}, {"uid", name}, {"generation", 1}};
    policy["spec"]["ingress"] = parse_json(ingress);
    policies["shop/" + name] = read_policy(policy);
  }

  NodeRules rules_for(const std::string& node) const {
    ClusterRules all = resolve({policies, pods, namespaces});
    return all.for_pods(all.nodes[node]);
  }

  std::string peers_of_db() const { return rules_for("a").sets.begin()->second.str(); }

  static Json reported(const std::string& addresses) {
    return {{"status", {{"conditions", Json::array({{{"type", kAddressesCondition}, {"message", addresses}}})}}}};
  }

  void SetUp() override {
    add_pod("db", "a", "10.0.1.2");
    add_pod("web", "b", "10.0.2.2");
    add_policy("own", R"([{"from": [{"podSelector": {}}]}])");
  }

  std::map<std::string, Policy> policies;
  std::map<std::string, Pod> pods;
  std::map<std::string, StringMap> namespaces = {{"shop", {}}};
  const Attachment db{"shop/db", "db-uid", "veth1", "02:00:00:00:00:01", {address("10.0.1.2")}};
};

TEST_F(Resolving, tells_a_node_only_of_its_own_pods_and_their_peers) {
  const NodeRules unselected = rules_for("b");
  EXPECT_EQ(unselected.pods.size(), 1U);
  EXPECT_TRUE(unselected.sets.empty());
  const NodeRules selected = rules_for("a");
  add_pod("cache", "c", "10.0.3.2");
  EXPECT_EQ(rules_for("b").pods, unselected.pods);
  EXPECT_NE(rules_for("a").pods, selected.pods);
}

TEST_F(Resolving, leaves_out_the_addresses_of_finished_pods_and_of_hosts) {
  add_pod("job", "b", "10.0.2.9", {{"status", {{"phase", "Succeeded"}}}});
  add_pod("daemon", "b", "192.0.2.1", {{"spec", {{"hostNetwork", true}}}});
  EXPECT_EQ(peers_of_db(), "10.0.1.2 10.0.2.2");
}

TEST_F(Resolving, believes_the_agent_before_the_kubelet) {
  add_pod("web", "b", "10.0.2.2", reported("10.0.2.7"));
  EXPECT_EQ(peers_of_db(), "10.0.1.2 10.0.2.7");
  EXPECT_EQ(rules_for("b").pods.at("shop/web").stamp, stamp_of({"own/1"}));
  add_pod("web", "b", "10.0.2.2", reported(""));
  EXPECT_EQ(peers_of_db(), "10.0.1.2");
}

TEST_F(Resolving, allows_nothing_for_a_block_that_could_be_read_in_two_ways) {
  add_policy("own", R"([{"from": [{"ipBlock": {"cidr": "0.0.0.0/0", "except": ["010.0.0.0/8"]}}]}])");
  EXPECT_EQ(peers_of_db(), "");
  EXPECT_THAT(nft_script(rules_for("a"), {db}, {}), HasSubstr("chain pod-0 {\n    drop\n"));
}

TEST_F(Resolving, merges_the_peers_of_many_policies_into_one_lookup) {
  policies.clear();
  for (int n = 0; n < 50; ++n) {
    add_policy(std::to_string(n), R"([{"from": [{"ipBlock": {"cidr": "10.9.)" + std::to_string(n) + R"(.0/24"}}]}])");
  }
  const std::string script = nft_script(rules_for("a"), {db}, {});
  EXPECT_THAT(script, HasSubstr("{ 10.9.0.0-10.9.49.255 }"));
  EXPECT_THAT(script, Not(HasSubstr("peers-2")));
}

TEST_F(Resolving, cuts_off_a_pod_whose_name_another_has_taken) {
  Attachment former = db;
  former.sandbox_uid = "former";
  const NodeRules rules = rules_for("a");
  EXPECT_THAT(nft_script(rules, {former}, {}), HasSubstr("10.0.1.2 : drop"));
  EXPECT_TRUE(standings(rules, {former}, {}).at("veth1").is_contested);
  EXPECT_TRUE(address_corrections(rules, {former}).at("shop/db").empty());
  EXPECT_TRUE(address_corrections(rules, {db}).empty());
}

TEST(Admission, waits_for_rules_that_follow_from_the_policies_that_the_pod_has_seen) {
  Arrival arrival{Standing{.is_listed = true, .is_published = true, .stamp = "old"}, {"new"}, true};
  EXPECT_EQ(awaited_by(arrival), "its rules have not reached this node");
  arrival.standing->stamp = "new";
  EXPECT_EQ(awaited_by(arrival), "");
  arrival.standing->is_contested = true;
  EXPECT_THAT(awaited_by(arrival), HasSubstr("another pod's"));
}

TEST(Admission, starts_without_the_api_only_a_pod_that_has_run_here_before) {
  Arrival arrival{.standing = Standing{.is_listed = true}, .is_late = true};
  EXPECT_EQ(awaited_by(arrival), "its namespace's policies could not be read");
  arrival.is_known = true;
  EXPECT_EQ(awaited_by(arrival), "");
}

}  // namespace
}  // namespace slipway::policy
