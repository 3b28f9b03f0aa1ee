#include "core/render/cloud.h"

#include <gmock/gmock.h>

#include "base/json.h"
#include "core/spec/starter.h"
#include "support/clusters.h"
#include "support/golden.h"

namespace slipway::render {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

const CloudKeys kKeys{.login = {"ssh-ed25519 LOGIN", Secret("the login key")},
                      .first_boot = {{"control-1", {"ssh-ed25519 FIRST", Secret("the first host key\n")}}}};

Spec spec_on(const std::string& cloud, const std::string& overlay = "{}") {
  return spec::load({{"base", "/", spec::starter(cloud)}, {"overlay", "/", "spec: " + overlay}}, {});
}

CloudRecord ordered(const Spec& spec) {
  CloudRecord record;
  for (const std::string& name : words("bastion control-1 control-2 workers-1"))
    record.machines[name] = {order_for(spec, record, name)};
  return record;
}

bool lets_in(const Json& rules, const Strings& from, const std::string& role, const std::string& protocol, int port) {
  return std::any_of(rules.begin(), rules.end(), [&](const Json& rule) {
    return is_one_of(dig_text(rule, "/from"), from) && is_one_of(dig_text(rule, "/to"), {role, "node"}) &&
           rule["protocol"] == protocol && rule["first"] <= port && port <= rule["last"];
  });
}

TEST(Cloud, each_modules_variables_are_as_the_golden_file_says) {
  for (const std::string& cloud : cloud_names()) {
    const Spec spec = spec_on(cloud);
    Json variables = cloud_variables(spec, "0123456789ab", ordered(spec), kKeys);
    variables.erase("user_data");
    std::string text;
    for (const auto& [name, value] : variables.items()) {
      if (!is_one_of(name, words("rules machines volumes"))) {
        text += name + " " + compact(value) + "\n";
        continue;
      }
      for (const auto& entry : value.items())
        text += name + " " + entry.key() + (name == "rules" ? "" : " " + compact(entry.value())) + "\n";
    }
    expect_golden(cloud + ".txt", text);
  }
}

TEST(Cloud, user_data_is_as_the_golden_files_say) {
  for (const std::string format : {"cloud-init", "ignition"}) {
    const Spec spec = spec_on("aws", "{provider: {aws: {machine: {containerVolume: 30, userData: " + format + "}}}}");
    const Json variables = cloud_variables(spec, "0123456789ab", ordered(spec), kKeys);
    expect_golden(format + ".txt", dig_text(variables, "/user_data/control-1"));
    EXPECT_THAT(compact(variables), Not(HasSubstr("the login key")));
  }
}

TEST(Cloud, a_made_machine_keeps_its_order_and_a_lost_one_its_volumes) {
  CloudRecord record = ordered(spec_on("aws"));
  record.machines["control-1"].ready = true;
  record.machines["workers-1"].released = true;
  const Json variables = cloud_variables(spec_on("aws", "{provider: {aws: {machine: {type: other}}}}"), "id", record,
                                         kKeys, {"control-2"});
  EXPECT_EQ(dig_text(variables, "/machines/control-1/type"), "m6i.large");
  EXPECT_THAT(compact(variables), Not(HasSubstr("the first host key")));
  EXPECT_EQ(variables["machines"].size(), 2U);
  EXPECT_TRUE(variables["volumes"].contains("control-2/etcd"));
}

TEST(Firewall, etcd_is_open_to_controllers_alone_under_every_network) {
  for (const char* network : {"{}", "{encapsulation: none}", "{plugin: calico, encapsulation: ipipCrossSubnet}",
                              "{plugin: cilium}", "{plugin: amazon-vpc}", "{plugin: none}"}) {
    const Json rules = firewall_rules(
        spec_on("aws", std::string("{exposeMetrics: true, provider: {aws: {zones: [a]}}, network: ") + network + "}"));
    for (const int port : {2379, 2380}) {
      EXPECT_TRUE(lets_in(rules, {"controller"}, "controller", "tcp", port));
      EXPECT_FALSE(
          lets_in(rules, words("node worker bastion network 10.244.0.0/16 192.0.2.0/24"), "controller", "tcp", port))
          << network;
    }
    EXPECT_FALSE(lets_in(rules, {"192.0.2.0/24"}, "worker", "tcp", 22));
    EXPECT_LE(rules.size(), 40U);
  }
}

TEST(Cloud, each_kubelet_gets_its_own_place_and_each_apiserver_the_balancers_name) {
  const Spec spec = spec_on("aws", "{kubelet: {extraArgs: {node-labels: own=yes}}}");
  Cluster cluster = cluster_from(spec);
  cluster.site->api_host = "balancer.example";
  for (RosterEntry& node : cluster.roster) node.placement = {"aws:///a/" + node.name, "r", "a", "t"};
  Renderer renderer(spec, cluster);
  for (const RosterEntry& node : cluster.roster) {
    const NodeConfig config = renderer.config(node);
    EXPECT_TRUE(config == node_config(spec, cluster, node));
    EXPECT_THAT(config.find("kubelet")->argv,
                testing::AllOf(Contains("--provider-id=aws:///a/" + node.name), Contains("--node-labels=own=yes"),
                               Contains(HasSubstr("topology.kubernetes.io/zone=a"))));
  }
  EXPECT_THAT(issuing_policy(spec, cluster).api_names, Contains("balancer.example"));
}

}  // namespace
}  // namespace slipway::render
