#include "core/care/care.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/yaml.h"

namespace slipway::care {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kZone = "topology.kubernetes.io/zone";

// A controller, and a group of workers with two CPUs each.
class Care : public testing::Test {
 protected:
  void begin(int workers) {
    spec.provider.kind = ProviderKind::ssh;
    spec.node_groups = {
        {.name = "control", .role = Role::controller},
        {.name = "workers", .count = 0, .autoscale = {.max = 9, .shrink_after = 1min}, .auto_heal = {.enabled = true}}};
    spec.headcount.numbers["workers"] = resized({}, workers);
    for (const auto& [name, group] : wanted_nodes(spec)) {
      cluster.roster.push_back({name, "id-of-" + name, group->name, group->role});
      snapshot.nodes[name] = {name,
                              {{"kubernetes.io/hostname", name}},
                              {},
                              {{"cpu", "2"}, {"memory", "4Gi"}, {"pods", "110"}},
                              {{"Ready", "True"}}};
    }
    snapshot.nodes["control-1"].taints = {{"control", "", "NoSchedule"}};
  }

  // With no node, it is unschedulable. `more` is merged over it.
  void pod(const std::string& name, const std::string& node, const std::string& cpu, const std::string& more = "{}") {
    Json object = parse_yaml(fmt::format(
        R"({{metadata: {{name: {}, namespace: ns, labels: {{app: web}}, ownerReferences: [{{kind: ReplicaSet, controller: true}}]}},
      spec: {{nodeName: "{}", containers: [{{resources: {{requests: {{cpu: "{}"}}}}}}]}}, status: {{conditions: [{{type: PodScheduled, reason: Unschedulable}}]}}}})",
        name, node, cpu))[0];
    object.merge_patch(parse_yaml(more)[0]);
    snapshot.add_pod(object);
  }

  Verdict look(Duration later = 0s) {
    return decide({spec, cluster, snapshot, record, now += later, zones, shared_faults}, watch);
  }
  Verdict look_after(Duration wait) { return look(), look(wait); }
  static std::string told(const Verdict& verdict) {
    return verdict.task ? verdict.task->kind + " " + join(verdict.task->nodes, " ") : "";
  }
  static std::string holds(const Verdict& verdict) { return join(verdict.holds, "\n"); }
  void end(const Verdict& verdict, TaskResult ending, const Strings& failed_nodes = {}) {
    record.add(verdict.task.value(), ending, failed_nodes, now);
  }
  void set_ready(const std::string& node, bool ready) {
    snapshot.nodes.at(node).conditions["Ready"] = ready ? "True" : "Unknown";
  }

  // Whether a group with one full node grows for a pod with these fields.
  bool grows_for(const std::string& more) {
    snapshot.pods.clear();
    pod("filler", "workers-1", "2");
    pod("new", "", "1", more);
    return look().task.has_value();
  }

  Spec spec;
  Cluster cluster;
  ClusterSnapshot snapshot;
  CareRecord record;
  Watch watch;
  std::map<std::string, Strings> zones;
  Strings shared_faults;
  Duration now = 1000h;
};

TEST_F(Care, a_repair_waits_for_the_threshold_and_each_failure_leads_to_the_next) {
  begin(3);
  spec.node_groups[1].autoscale.min = 3;
  set_ready("workers-2", false);
  EXPECT_EQ(told(look_after(299s)), "");
  now += 1s;
  for (const char* expected : {"restart workers-2", "reboot workers-2", "replace workers-2"}) {
    const Verdict verdict = look();
    EXPECT_EQ(told(verdict), expected);
    end(verdict, TaskResult::failed);
  }
  EXPECT_THAT(holds(look(9min)), HasSubstr("backs off for 10m"));
  end(look(1min), TaskResult::failed);
  EXPECT_THAT(holds(look(19min)), HasSubstr("backs off for 20m"));
  end(look(1min), TaskResult::failed);
  EXPECT_THAT(holds(look(50min)), HasSubstr("3 replacements in 24 hours"));
}

TEST_F(Care, a_relapse_escalates_but_an_illness_on_another_day_or_a_refusal_does_not) {
  begin(3);
  spec.node_groups[1].autoscale.min = 3;
  const auto fall_ill = [&](Duration later) {
    set_ready("workers-1", true);
    look(later);
    set_ready("workers-1", false);
    return look_after(5min);
  };
  end(fall_ill(0s), TaskResult::succeeded);
  EXPECT_EQ(told(fall_ill(10min)), "reboot workers-1");
  const Verdict later = fall_ill(5h);
  EXPECT_EQ(told(later), "restart workers-1");
  end(later, TaskResult::refused);
  EXPECT_EQ(told(look(1min)), "");
  EXPECT_EQ(told(look(4min)), "restart workers-1");
}

TEST_F(Care, the_last_node_back_from_a_mass_failure_gets_the_whole_threshold) {
  begin(2);
  spec.node_groups[1].autoscale.min = 2;
  set_ready("workers-1", false);
  set_ready("workers-2", false);
  pod("homeless", "", "1");
  EXPECT_EQ(told(look_after(1h)), "");
  snapshot.pods.clear();
  set_ready("workers-1", true);
  EXPECT_EQ(told(look_after(4min)), "");
  EXPECT_EQ(told(look(1min)), "restart workers-2");
}

TEST_F(Care, no_node_is_blamed_while_something_shared_is_down_and_its_wait_then_begins_again) {
  begin(1);
  set_ready("workers-1", false);
  look();
  shared_faults = {"no node reaches the API"};
  const Verdict held = look(1h);
  EXPECT_EQ(told(held), "");
  EXPECT_THAT(holds(held), HasSubstr("paused: no node reaches the API"));
  shared_faults.clear();
  EXPECT_EQ(told(look_after(4min)), "");
  EXPECT_EQ(told(look(1min)), "restart workers-1");
}

TEST_F(Care, one_node_in_each_role_is_not_repaired_while_neither_is_ready) {
  begin(1);
  set_ready("control-1", false);
  set_ready("workers-1", false);
  const Verdict verdict = look_after(1h);
  EXPECT_EQ(told(verdict), "");
  EXPECT_THAT(holds(verdict), HasSubstr("no node is Ready"));
}

TEST_F(Care, an_unfinished_restore_holds_off_healing_and_scaling) {
  begin(1);
  set_ready("workers-1", false);
  pod("homeless", "", "1");
  cluster.rescue.emplace().command = "slipway restore b1";
  const Verdict verdict = look_after(1h);
  EXPECT_EQ(told(verdict), "");
  EXPECT_THAT(holds(verdict), HasSubstr("`slipway restore b1` has not finished"));
}

TEST_F(Care, a_node_that_someone_has_cordoned_is_left_alone) {
  begin(1);
  set_ready("workers-1", false);
  snapshot.nodes["workers-1"].held = true;
  EXPECT_THAT(holds(look_after(1h)), HasSubstr("cordoned"));
}

TEST_F(Care, pods_are_packed_onto_as_few_new_nodes_as_their_daemons_leave_room_for) {
  begin(1);
  pod("daemon", "workers-1", "500m", "{metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}}");
  for (const char* name : {"a", "b", "c", "d", "e", "f", "g"}) pod(name, "", "0.5");
  EXPECT_EQ(told(look()), "grow workers-2 workers-3");
}

TEST_F(Care, only_a_pod_that_a_new_node_would_suit_makes_one) {
  begin(1);
  spec.node_groups[1].labels = {{"disk", "ssd"}, {"cores", "8"}};
  const auto needing = [](const std::string& rule) {
    return "{spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
           "[{matchExpressions: [" +
           rule + "]}]}}}}}";
  };
  EXPECT_TRUE(grows_for("{spec: {nodeSelector: {disk: ssd}}}"));
  EXPECT_FALSE(grows_for("{spec: {nodeSelector: {disk: tape}}}"));
  EXPECT_TRUE(grows_for(needing("{key: cores, operator: Gt, values: ['4']}")));
  EXPECT_FALSE(grows_for(needing("{key: disk, operator: NotIn, values: [ssd]}")));
  EXPECT_FALSE(grows_for("{spec: {initContainers: [{resources: {requests: {memory: 5Gi}}}]}}"));
  EXPECT_TRUE(grows_for("{spec: {initContainers: [{resources: {requests: {cpu: 1500m}}}]}}"));
  EXPECT_FALSE(grows_for("{spec: {initContainers: [{restartPolicy: Always, resources: {requests: {cpu: 1500m}}}]}}"));
  EXPECT_FALSE(grows_for("{spec: {priority: -100}}"));
  EXPECT_FALSE(grows_for("{status: {conditions: [{type: PodScheduled, reason: SchedulingGated}]}}"));
  EXPECT_FALSE(
      grows_for("{spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "
                "kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}}}"));

  const std::string gpu = "{spec: {containers: [{resources: {requests: {example.com/gpu: '1'}}}]}}";
  EXPECT_FALSE(grows_for(gpu));
  spec.node_groups[1].autoscale.capacity = {{"example.com/gpu", "1"}};
  EXPECT_TRUE(grows_for(gpu));
  spec.node_groups[1].taints = {{"special", "yes", "NoSchedule"}};
  EXPECT_FALSE(grows_for("{spec: {tolerations: [{key: special, value: other}]}}"));
  EXPECT_TRUE(grows_for("{spec: {tolerations: [{key: special, operator: Exists}]}}"));
}

TEST_F(Care, pods_that_repel_each_other_or_share_a_port_get_a_node_each) {
  begin(1);
  for (const char* more : {"{spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                           "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}}}",
                           "{spec: {containers: [{ports: [{hostPort: 80, protocol: TCP}]}]}}"}) {
    snapshot.pods.clear();
    for (const char* name : {"a", "b", "c"}) pod(name, "", "1m", more);
    EXPECT_EQ(told(look()), "grow workers-2 workers-3");
  }
}

TEST_F(Care, a_group_of_unknown_size_gets_one_node_and_is_then_remembered) {
  begin(0);
  for (const char* name : {"a", "b"}) pod(name, "", "3");
  EXPECT_EQ(told(look()), "grow workers-1");
  record.capacities["workers"] = {{"cpu", "2"}};
  EXPECT_EQ(told(look()), "");
}

TEST_F(Care, nodes_go_to_the_zone_of_a_pods_volume_and_away_from_one_that_has_failed) {
  begin(1);
  zones["workers"] = {"a", "b", "c"};
  snapshot.nodes["workers-1"].labels[kZone] = "a";
  pod("filler", "workers-1", "2");
  for (const char* name : {"one", "two"}) pod(name, "", "2");
  const Verdict first = look();
  EXPECT_EQ(first.task.value().after.zones, (StringMap{{"workers-2", "b"}, {"workers-3", "c"}}));
  end(first, TaskResult::failed, {"workers-2"});
  const StringMap second = look().task.value().after.zones;
  EXPECT_EQ(second.at("workers-2"), "c");
  EXPECT_NE(second.at("workers-3"), "b");

  snapshot.volumes = {
      {"pv", "ns/data", parse_yaml("[{matchExpressions: [{key: " + kZone + ", operator: In, values: [b]}]}]")[0]}};
  EXPECT_FALSE(grows_for("{spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}"));
  EXPECT_THAT(holds(look()), HasSubstr("backs off after a failure in b"));
  EXPECT_EQ(look(5min).task.value().after.zones.at("workers-2"), "b");
}

TEST_F(Care, empty_nodes_go_together_down_to_the_floor_and_not_soon_after_growing) {
  begin(4);
  spec.node_groups[1].autoscale.min = 2;
  pod("small", "workers-4", "100m");
  record.add({task::kGrow, "workers"}, TaskResult::succeeded, {}, now + 30s);
  EXPECT_EQ(told(look_after(61s)), "");
  const Verdict verdict = look(30s);
  EXPECT_EQ(told(verdict), "shrink workers-3 workers-2");
  EXPECT_THAT(verdict.task.value().after.numbers.at("workers"), ElementsAre(1, 4));
}

TEST_F(Care, a_node_stays_for_what_would_be_lost_with_it) {
  begin(2);
  const auto obstacle = [&](const std::string& more) {
    snapshot.pods.clear();
    pod("own", "workers-2", "100m", more);
    return obstacle_to_removal(snapshot, "workers-2");
  };
  EXPECT_EQ(obstacle("{}"), "");
  EXPECT_THAT(obstacle("{metadata: {ownerReferences: null}}"), HasSubstr("no controller"));
  EXPECT_THAT(obstacle("{spec: {volumes: [{name: cache, emptyDir: {}}]}}"), HasSubstr("in cache"));
  EXPECT_EQ(obstacle("{metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}}, spec: "
                     "{volumes: [{emptyDir: {}}]}}"),
            "");
  EXPECT_THAT(obstacle("{spec: {nodeSelector: {kubernetes.io/hostname: workers-2}}}"), HasSubstr("fits no other node"));
  snapshot.volumes = {
      {"pv", "/",
       parse_yaml("[{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [workers-2]}]}]")[0]}};
  EXPECT_THAT(obstacle("{}"), HasSubstr("volume pv is on its disk"));
}

}  // namespace
}  // namespace slipway::care
