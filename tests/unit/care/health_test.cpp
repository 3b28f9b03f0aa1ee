#include "core/care/health.h"

#include <gmock/gmock.h>

#include "base/yaml.h"
#include "core/care/log_sentence.h"
#include "core/care/workloads.h"

namespace slipway::care {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Three controllers and two workers, with nothing wrong.
class Health : public testing::Test {
 protected:
  Health() {
    spec.provider.kind = ProviderKind::local;
    spec.backup.every = 0s;
    cluster.name = "prod";
    cluster.created = true;
    cluster.revision = 2;
    cluster.site.emplace();
    cluster.history = {{.number = 1, .outcome = Outcome::applied}, {.number = 2, .outcome = Outcome::applied}};
    for (const std::string name : {"c1", "c2", "c3", "w1", "w2"}) {
      const Role role = name.starts_with('c') ? Role::controller : Role::worker;
      cluster.roster.push_back({.name = name, .role = role});
      NodeObservation& own = seen.nodes[name];
      own.status = NodeStatus{{{component::kKubeProxy, "", ComponentState::running}}};
      own.vitals = Vitals{.now = 1'000'000, .has_etcd_data = true};
      own.probe.emplace();
      seen.snapshot.nodes[name] = {.name = name, .conditions = {{"Ready", "True"}}};
      if (role == Role::worker) continue;
      cluster.etcd_members[name] = "id-" + name;
      for (const std::string& part : component::kApiAndItsClients)
        own.status->components.push_back({part, "", ComponentState::running});
      own.status->components.push_back({component::kEtcd, "", ComponentState::running});
      own.etcd = EtcdView{{{.id = "id-" + name, .name = name, .healthy = true}}};
    }
  }

  HealthVerdict verdict() const { return judge_health(spec, cluster, seen); }
  // Each as "CAUSE -> COMMAND".
  Strings told(Severity severity) const {
    Strings lines;
    for (const Finding& finding : verdict().findings) {
      if (finding.severity == severity) lines.push_back(finding.cause + " -> " + finding.remedy.command);
    }
    return lines;
  }
  Strings faults() const { return told(Severity::fault); }
  Strings notices() const { return told(Severity::notice); }
  void fail_everywhere(std::string ProbeResult::*check) {
    for (auto& [name, own] : seen.nodes) (*own.probe).*check = "timed out";
  }
  void crash_etcd(const std::string& node) {
    seen.nodes[node].etcd.reset();
    seen.nodes[node].status->components.back() = {.name = component::kEtcd,
                                                  .state = ComponentState::crashing,
                                                  .failures = 5,
                                                  .detail = R"({"level":"fatal","msg":"no WAL","error":"bad crc"})"};
  }

  Spec spec;
  Cluster cluster;
  Observations seen;
};

TEST_F(Health, a_sound_cluster_has_no_findings) {
  EXPECT_THAT(verdict().findings, IsEmpty());
  EXPECT_TRUE(verdict().is_healthy());
  EXPECT_FALSE(verdict().may_improve());
}

TEST_F(Health, a_stopped_cluster_has_one_fault_and_its_command_names_it_in_a_shared_store) {
  seen.network_running = false;
  seen.shares_store = true;
  EXPECT_THAT(faults(), ElementsAre("the cluster is stopped -> slipway start -c prod"));
}

TEST_F(Health, an_unfinished_revision_is_a_fault_only_once_nobody_works_on_it) {
  cluster.history.back().outcome = Outcome::unfinished;
  EXPECT_THAT(faults(), ElementsAre("revision 2 is not applied in full (unfinished) -> slipway apply -f FILE"));
  seen.lock_holder = "`slipway apply` by ann";
  EXPECT_THAT(faults(), IsEmpty());
  EXPECT_THAT(notices(), ElementsAre(HasSubstr("by ann")));
  cluster.history.back().outcome = Outcome::failed;
  EXPECT_THAT(faults(), ElementsAre(HasSubstr("(failed)")));
  cluster.history.back().outcome = Outcome::partial;
  EXPECT_THAT(faults(), IsEmpty());
}

TEST_F(Health, an_unfinished_restore_is_a_fault_that_stops_repairs) {
  cluster.rescue.emplace().command = "slipway restore b1";
  EXPECT_THAT(faults(), ElementsAre(testing::EndsWith("-> slipway restore b1")));
  EXPECT_EQ(verdict().shared_faults().size(), 1);
}

TEST_F(Health, a_controller_that_an_interrupted_change_left_incomplete_is_a_fault) {
  std::erase_if(seen.nodes["c1"].status->components,
                [](const auto& part) { return part.name == component::kApiserver; });
  cluster.etcd_members.erase("c2");
  EXPECT_THAT(faults(), ElementsAre("c1 does not run kube-apiserver -> slipway apply -f FILE",
                                    "c2 is not a member of etcd -> slipway apply -f FILE"));
  seen.lock_holder = "`slipway apply` by ann";
  EXPECT_THAT(faults(), IsEmpty());
}

TEST_F(Health, controllers_that_have_lost_only_their_config_are_not_told_to_discard_data) {
  for (const char* name : {"c1", "c2", "c3"}) seen.nodes[name] = {.status = NodeStatus{}};
  EXPECT_THAT(faults(), AllOf(Not(IsEmpty()), testing::Each(testing::EndsWith("-> slipway apply -f FILE"))));
}

TEST_F(Health, add_ons_whose_records_are_gone_are_not_taken_to_be_ready) {
  seen.addons.lacks_dns_record = true;
  EXPECT_THAT(faults(), ElementsAre(AllOf(HasSubstr("record"), testing::EndsWith("-> slipway apply -f FILE"))));
}

TEST_F(Health, a_cordon_is_shown_and_is_no_fault) {
  seen.snapshot.nodes["w1"].cordoned = seen.snapshot.nodes["w1"].held = true;
  EXPECT_TRUE(verdict().is_healthy());
  EXPECT_THAT(notices(), ElementsAre("w1 is cordoned -> slipway node uncordon w1"));
}

TEST_F(Health, a_node_that_was_ready_before_it_rebooted_is_not_ready) {
  seen.nodes["w1"].status->boot_id = "new";
  EXPECT_THAT(faults(), ElementsAre("w1 is not Ready -> slipway node logs w1 kubelet"));
}

TEST_F(Health, dead_services_are_one_nodes_fault_unless_every_node_has_them) {
  seen.nodes["w2"].probe = ProbeResult{.dns = "timed out", .service = "timed out"};
  EXPECT_THAT(faults(), ElementsAre("Services do not work on w2: timed out -> slipway node reboot w2"));
  EXPECT_TRUE(verdict().may_improve());
  fail_everywhere(&ProbeResult::service);
  EXPECT_THAT(faults(), ElementsAre(HasSubstr("Services work on no node")));
}

TEST_F(Health, a_dns_outage_blames_no_node_and_does_not_keep_a_dead_one_from_being_repaired) {
  fail_everywhere(&ProbeResult::dns);
  EXPECT_THAT(faults(), ElementsAre(AllOf(HasSubstr("DNS answers no node"), Not(HasSubstr("reboot")))));
  EXPECT_THAT(verdict().shared_faults(), IsEmpty());
}

TEST_F(Health, losing_the_api_is_shared_only_when_every_node_has_lost_it) {
  seen.nodes["w1"].probe->api = "refused";
  EXPECT_THAT(faults(), ElementsAre(HasSubstr("w1 does not reach the API: refused")));
  EXPECT_THAT(verdict().shared_faults(), IsEmpty());
  fail_everywhere(&ProbeResult::api);
  EXPECT_THAT(verdict().shared_faults(), ElementsAre(HasSubstr("no node reaches the API")));
  EXPECT_EQ(faults().size(), 1);
}

TEST_F(Health, a_node_that_awaits_the_operators_pod_network_is_not_also_blamed_for_dns) {
  spec.network.plugin = NetworkPlugin::none;
  seen.snapshot.nodes["w1"].conditions["Ready"] = "False";
  seen.nodes["w1"].probe->dns = "timed out";
  ASSERT_EQ(faults().size(), 1);
  EXPECT_THAT(verdict().findings[0].text(), HasSubstr("installed a pod network"));
}

TEST_F(Health, a_node_that_could_not_be_probed_is_not_taken_to_be_well) {
  seen.nodes["w1"].probe.reset();
  seen.nodes["w1"].agent_error = "timed out";
  EXPECT_THAT(faults(), ElementsAre(HasSubstr("cannot check its node: timed out")));
}

TEST_F(Health, a_crash_loop_is_a_fault_even_in_a_moment_when_the_process_runs) {
  ComponentStatus& proxy = seen.nodes["w1"].status->components[0];
  proxy.failures = 2;
  EXPECT_TRUE(verdict().is_healthy());
  proxy.failures = 3;
  EXPECT_THAT(faults(), ElementsAre(HasSubstr("kube-proxy on w1 is crashing")));
  EXPECT_FALSE(verdict().may_improve());
}

TEST_F(Health, a_component_that_hangs_and_an_agents_problem_are_faults) {
  seen.nodes["w1"].probe->components[component::kKubeProxy] = "timed out";
  seen.nodes["w2"].status->problems = {"node.key is damaged"};
  EXPECT_THAT(faults(), ElementsAre(HasSubstr("kube-proxy on w1 fails its health check"), HasSubstr("w2: node.key")));
}

TEST_F(Health, apply_mends_a_crashing_member_only_while_the_others_have_quorum) {
  crash_etcd("c3");
  EXPECT_THAT(faults(), ElementsAre("etcd on c3 is crashing: no WAL: bad crc -> slipway apply -f FILE"));
  crash_etcd("c2");
  seen.nodes["c1"].etcd->members[0].healthy = false;
  EXPECT_THAT(faults(), testing::Each(Not(HasSubstr("slipway apply"))));
  EXPECT_THAT(faults(), testing::Contains("etcd has no quorum -> slipway recover c1 -c prod"));
  EXPECT_THAT(verdict().shared_faults(), ElementsAre("etcd has no quorum"));
}

TEST_F(Health, a_member_whose_node_has_no_etcd_to_run_is_a_fault) {
  seen.nodes["c3"].etcd.reset();
  seen.nodes["c3"].status->components.pop_back();
  EXPECT_THAT(faults(), ElementsAre(HasSubstr("c3 is a member of etcd, and does not run it")));
}

TEST_F(Health, silent_agents_do_not_make_it_advise_a_restore_while_the_api_answers) {
  for (const char* name : {"c1", "c2", "c3"}) seen.nodes[name] = {.agent_error = "refused"};
  EXPECT_THAT(faults(), AllOf(testing::SizeIs(3), testing::Each(HasSubstr("does not answer"))));
}

TEST_F(Health, an_overdue_backup_is_a_fault) {
  spec.backup.every = 1h;
  seen.nodes["c2"].vitals->last_backup = 1'000'000 - 7200;
  EXPECT_THAT(faults(), IsEmpty());
  seen.nodes["c2"].vitals->last_backup -= 3600;
  EXPECT_THAT(faults(),
              ElementsAre("the last backup is 3 hours old, and one is due every 1h -> slipway backup create"));
}

TEST_F(Health, backups_on_one_machine_and_an_unexported_key_are_notices) {
  seen.nodes["c1"].vitals.value().unshared_backups = "c2: the disk is full";
  seen.is_backup_key_exported = false;
  EXPECT_THAT(verdict().findings, testing::SizeIs(2));
  EXPECT_THAT(faults(), IsEmpty());
}

TEST_F(Health, a_revoked_kubeconfig_that_still_works_is_a_fault) {
  seen.unfinished_revocations = {"3f"};
  EXPECT_THAT(faults(), ElementsAre("kubeconfig 3f was revoked, but still works -> slipway kubeconfig revoke 3f"));
}

TEST_F(Health, an_add_on_may_have_a_pod_starting_only_while_another_serves) {
  seen.addons.unready = {{"app", "Deployment", "shop", "web", 1, 2, "web-1", "", true}};
  EXPECT_THAT(verdict().findings, IsEmpty());
  seen.addons.unready[0].ready = 0;
  EXPECT_THAT(faults(), ElementsAre("add-on app is not ready: Deployment shop/web has 0/2 pods ready -> "
                                    "slipway kubectl -- describe -n shop pod web-1"));
}

TEST(Workloads, a_pod_is_starting_only_while_it_is_new_and_has_not_failed) {
  const auto explained = [](const std::string& created, const std::string& container) {
    const Json object = parse_yaml("{metadata: {name: web}, spec: {replicas: 2}, status: {readyReplicas: 1}}")[0];
    UnreadyWorkload workload = shortfall_of("app", "Deployment", object).value();
    explain_shortfall(workload,
                      parse_yaml("{metadata: {name: web-1, creationTimestamp: '" + created +
                                 "'}, status: {containerStatuses: [" + container + "]}}"),
                      WallClock::from_time_t(600));
    return workload.is_starting ? "starting" : "stuck " + workload.reason;
  };
  EXPECT_EQ(explained("1970-01-01T00:09:00Z", "{state: {waiting: {reason: ContainerCreating}}}"), "starting");
  EXPECT_EQ(explained("1970-01-01T00:05:00Z", "{state: {waiting: {reason: ContainerCreating}}}"), "stuck ");
  EXPECT_EQ(explained("1970-01-01T00:09:00Z", "{state: {waiting: {reason: ErrImagePull}}}"), "stuck ErrImagePull");
  EXPECT_FALSE(
      shortfall_of("app", "DaemonSet", parse_yaml("{status: {numberReady: 3, desiredNumberScheduled: 3}}")[0]));
}

TEST(LogSentence, keeps_the_message_and_the_error_of_each_format_even_if_the_line_was_cut) {
  EXPECT_EQ(
      log_sentence(R"({"level":"fatal","ts":"1","msg":"failed to open \"WAL\"","error":"bad\ncrc","stacktrace":"go.e)"),
      "failed to open \"WAL\": bad crc");
  EXPECT_EQ(log_sentence(R"(E1225 17:00:00.000001     412 run.go:72] "command failed" err="no port")"),
            "command failed: no port");
  EXPECT_EQ(log_sentence("F1225 17:00:00.000001     412 run.go:72] plain words"), "plain words");
  EXPECT_EQ(log_sentence(R"(time="1" level=fatal msg="no plugin" error="no disk")"), "no plugin: no disk");
  for (const char* line : {"", "killed by signal 9", "[ALERT] (1) : cannot bind"}) EXPECT_EQ(log_sentence(line), line);
}

}  // namespace
}  // namespace slipway::care
