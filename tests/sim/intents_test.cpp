// Every intent but Apply, on each kind of provider, killed at each write, overtaken by a second writer at each step,
// and with a provider that loses replies.
#include <gmock/gmock.h>

#include "driver.h"

namespace slipway::sim {
namespace {

namespace intent = engine::intent;

struct Scenario {
  const char* name;
  // Brings a healthy cluster of 3 + 1 nodes into trouble, and returns the command for it. It may edit the spec.
  std::function<Command(World&, Spec&)> prepare;
  // Whether the command has done its work, which is when an operator stops running it again.
  std::function<bool(const World& before, const World& now)> is_done;
};

std::string id_of(const World& world, const std::string& node) {
  const RosterEntry* entry = world.record->find_node(node);
  return entry == nullptr ? "" : entry->id;
}

Command repair(World& world, const std::string& kind, const std::string& node) {
  let_clients_write(world);
  return {intent::Repair{{kind, world.record->find_node(node)->group, {node}, id_of(world, node)}}};
}

void break_kubelet(World& world, const std::string& node) {
  world.hosts.at(node).processes.at(component::kKubelet).crashes = true;
}

Command back_up(World& world) {
  Command command{intent::Restore{world.make_backup(backup_kind::kManual, world.record->revision)}};
  let_clients_write(world);
  return command;
}

bool is_restored(const World& before, const World& now) {
  return now.record && now.era != before.era && !now.record->rescue && !now.record->finishing;
}

bool is_ready(const World& world, const std::string& node) {
  return world.objects.contains(node) && world.serves(world.hosts.at(node), component::kKubelet) &&
         !world.hosts.at(node).previous;
}

auto is_replaced(const std::string& node) {
  return [node](const World& before, const World& now) {
    return !is_one_of(id_of(now, node), {"", id_of(before, node)});
  };
}

auto has_nodes(size_t count) {
  return [count](const World&, const World& now) { return now.record->roster.size() == count; };
}

const std::vector<Scenario> kScenarios = {
    {"restore", [](World& world, Spec&) { return back_up(world); }, is_restored},
    {"restore_with_lost_machines",
     [](World& world, Spec&) {
       Command command = back_up(world);
       for (const char* name : {"control-2", "control-3", "workers-1"}) world.hosts.erase(name);
       return command;
     },
     is_restored},
    {"restore_as_a_new_cluster",
     [](World& world, Spec& spec) {
       Command command = back_up(world);
       command.request.spec = spec;
       State rest;
       rest.backups = world.backups;
       rest.snapshots = world.snapshots;
       rest.serial = world.serial;
       static_cast<State&>(world) = rest;
       return command;
     },
     is_restored},
    {"recover",
     [](World& world, Spec&) {
       for (const char* name : {"control-2", "control-3"}) world.hosts.erase(name);
       return Command{intent::Recover{"control-1"}};
     },
     is_restored},
    {"rollback_across_a_minor",
     [](World& world, Spec& spec) {
       Spec newer = spec;
       newer.kubernetes.version = {1, 33, 4};
       newer.etcd.version = {3, 5, 26};
       finish(world, newer);
       return Command{intent::Rollback{}};
     },
     [](const World& before, const World& now) {
       return now.era != before.era && now.record->history.back().outcome == Outcome::applied;
     }},
    {"repair_by_restart",
     [](World& world, Spec&) {
       break_kubelet(world, "workers-1");
       return repair(world, task::kRestart, "workers-1");
     },
     [](const World&, const World& now) { return is_ready(now, "workers-1"); }},
    {"repair_of_a_controller_by_reboot",
     [](World& world, Spec&) {
       break_kubelet(world, "control-1");
       return repair(world, task::kReboot, "control-1");
     },
     [](const World&, const World& now) { return is_ready(now, "control-1") && !now.hosts.at("control-1").previous; }},
    {"repair_of_a_dead_controller_by_replacing",
     [](World& world, Spec&) {
       world.hosts.at("control-2").on = false;
       return repair(world, task::kReplace, "control-2");
     },
     is_replaced("control-2")},
    {"replace", [](World&, Spec&) { return Command{intent::ReplaceNode{"workers-1"}}; }, is_replaced("workers-1")},
    {"reboot", [](World&, Spec&) { return Command{intent::Reboot{"control-1"}}; },
     [](const World& before, const World& now) {
       return now.hosts.at("control-1").boots > before.hosts.at("control-1").boots && is_ready(now, "control-1") &&
              !now.hosts.at("control-1").previous;
     }},
    {"roll", [](World&, Spec&) { return Command{intent::Roll{{"patch"}}}; },
     [](const World&, const World& now) { return !now.record->history.back().rolls.empty() && !now.record->roll; }},
    {"resize_away_a_dead_node",
     [](World& world, Spec& spec) {
       world.hosts.at("workers-1").on = false;
       spec.node_groups.back().count = 0;
       return Command{intent::Resize{{"workers-1"}}, {spec}};
     },
     [](const World&, const World& now) { return now.record->roster.size() == 3 && now.record->revision > 1; }},
    {"autoscale",
     [](World& world, Spec& spec) {
       spec.node_groups.back().autoscale = {.min = 1, .max = 3};
       finish(world, spec);
       return Command{intent::Autoscale{{.kind = task::kGrow,
                                         .group = "workers",
                                         .nodes = {"workers-2"},
                                         .after = {{{"workers", {1, 2}}}},
                                         .before = {{{"workers", {1}}}}}}};
     },
     has_nodes(5)},
    {"destroy", [](World&, Spec&) { return Command{intent::Destroy{}}; },
     [](const World&, const World& now) { return !now.record; }},
};

class Intents : public testing::TestWithParam<std::tuple<size_t, ProviderKind>> {
 protected:
  void SetUp() override {
    spec_.hooks.clear();
    finish(before_, spec_);
    command_ = scenario_.prepare(before_, spec_);
    command_.keeps_eras_after = before_.era;
    ASSERT_TRUE(before_.violations.empty()) << story(before_);
  }

  // Runs the command until it is done, and then requires a cluster that matches its spec.
  void see_it_through(World& world, const Chaos& chaos = {}) {
    const auto is_done = [&] {
      let_clients_write(world);
      return scenario_.is_done(before_, world);
    };
    for (int runs = 0; chaos.provider_loses_replies && runs < 4 && !is_done(); ++runs) run(world, command_, chaos);
    if (!is_done()) world.require(run(world, command_) == Result::done && is_done(), "a calm run did not do it");
    if (!world.violations.empty()) return;
    if (world.record) return finish(world, spec_);
    world.require(world.hosts.empty() && !world.keys, "something of the cluster is left");
    for (const auto& [name, host] : world.pool) world.require(host.node.empty(), "a host is still lent");
  }

  const Scenario& scenario_ = kScenarios.at(std::get<0>(GetParam()));
  Spec spec_ = first_spec(3, 1, std::get<1>(GetParam()));
  World before_{1, {}};
  Command command_;
};

TEST_P(Intents, can_be_killed_at_any_write) {
  Result result = Result::crashed;
  for (int write = 0; result == Result::crashed; write += stride()) {
    World world(write, before_);
    world.clock.sleep(before_.clock.now());
    result = run(world, command_, {.crash_at_write = write});
    see_it_through(world);
    ASSERT_TRUE(world.violations.empty()) << "after a crash at write " << write << "\n" << story(world);
    ASSERT_TRUE(result == Result::crashed || (result == Result::done && write > 0)) << story(world);
  }
}

TEST_P(Intents, can_be_overtaken_by_a_second_writer_at_any_step) {
  bool was_overtaken = true;
  for (int pause = 0; was_overtaken; pause += stride()) {
    World world(pause, before_);
    world.clock.sleep(before_.clock.now());
    was_overtaken = false;
    const auto second_writer = [&] {
      was_overtaken = true;
      if (!scenario_.is_done(before_, world)) run(world, command_);
    };
    run(world, command_, {.pause_at = pause, .second_writer = second_writer});
    see_it_through(world);
    ASSERT_TRUE(world.violations.empty()) << "after a pause at " << pause << "\n" << story(world);
    ASSERT_TRUE(was_overtaken || pause > 0);
  }
}

TEST_P(Intents, survive_a_provider_that_loses_replies) {
  for (int seed = 0; seed < 8; seed += stride()) {
    World world(seed, before_);
    world.clock.sleep(before_.clock.now());
    see_it_through(world, {.lost_percent = 2, .provider_loses_replies = true});
    ASSERT_TRUE(world.violations.empty()) << "with seed " << seed << "\n" << story(world);
  }
}

std::string name_of(const testing::TestParamInfo<Intents::ParamType>& info) {
  const ProviderKind provider = std::get<1>(info.param);
  return fmt::format("{}_{}", kScenarios.at(std::get<0>(info.param)).name,
                     provider == ProviderKind::local ? "on_local_machines"
                     : provider == ProviderKind::ssh ? "on_hosts"
                                                     : "in_a_cloud");
}

INSTANTIATE_TEST_SUITE_P(Every, Intents,
                         testing::Combine(testing::Range<size_t>(0, kScenarios.size()),
                                          testing::Values(ProviderKind::local, ProviderKind::ssh, ProviderKind::cloud)),
                         name_of);

}  // namespace
}  // namespace slipway::sim
