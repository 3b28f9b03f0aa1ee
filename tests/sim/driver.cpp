#include "driver.h"

#include "core/model/layout.h"
#include "core/render/manifests.h"
#include "core/render/node.h"
#include "ports.h"

namespace slipway::sim {
namespace {

void toggle(ExtraArgs& flags, const std::string& name) {
  if (flags.erase(name) == 0) flags[name] = {"true"};
}

std::vector<ExtraArgs*> flags_of(Spec& spec) {
  return {&spec.api_server.extra_args, &spec.etcd.extra_args, &spec.kubelet.extra_args, &spec.scheduler.extra_args};
}

std::string any_host(World& world) {
  return std::next(world.hosts.begin(), world.clock.below(world.hosts.size()))->first;
}

void fail_a_host(World& world) {
  if (world.hosts.empty()) return;
  const std::string name = any_host(world);
  const bool dies = world.clock.chance(50);
  world.note(name + (dies ? " DIES" : " IS CUT OFF"));
  (dies ? world.hosts[name].on : world.hosts[name].cut_off) = !dies;
}

// Only where the rest can do without it: losing etcd's majority is for a restore to mend.
void lose_a_disk(World& world) {
  const std::string name = any_host(world);
  if (!world.hosts[name].etcd_data.empty() && world.voters() < 3) return;
  world.note(name + " LOSES ITS DISK");
  world.hosts[name] = {world.hosts[name].address, fmt::format("key {}", ++world.serial)};
  if (world.clock.chance(50)) world.hosts.erase(name);
}

Chaos random_chaos(World& world) {
  Scheduler& dice = world.clock;
  Chaos chaos{.lost_percent = dice.chance(40) ? 4 : 0, .peer_ports_blocked = dice.chance(8)};
  const int kind = dice.below(10);
  if (kind < 3) chaos.crash_at_write = dice.below(60);
  if (kind >= 3 && kind < 7) chaos.crash_at_call = dice.below(350);
  if (kind == 7) chaos.interrupt_at_call = dice.below(350);
  if (dice.chance(35)) {
    chaos.before_each_step = [&world] {
      if (world.clock.chance(10)) fail_a_host(world);
    };
  }
  return chaos;
}

engine::Request random_request(World& world, const Spec& spec) {
  engine::Request request{spec};
  if (!world.record || !world.record->created) return request;
  request.options.skip_unreachable = world.clock.chance(60);
  request.options.upgrade_agents = world.clock.chance(10);
  if (world.clock.chance(10)) request.options.only = spec.node_groups.front().name;
  if (world.clock.chance(8)) request.options.skip = {world.record->roster.front().name};
  return request;
}

void remove_a_node(World& world) {
  const std::vector<RosterEntry>& roster = world.record->roster;
  const Command removal{engine::intent::RemoveNode{roster[world.clock.below(roster.size())].name}};
  if (world.clock.chance(50)) {
    run(world, removal, random_chaos(world));
  } else {
    world.require(run(world, removal) != Result::failed, "a calm removal failed");
  }
}

// With faults, and then again, as an operator would, until it is done.
void restore_a_backup(World& world) {
  Command restore{engine::intent::Restore{world.make_backup(backup_kind::kManual, world.record->revision)}};
  restore.keeps_eras_after = world.record->era;
  let_clients_write(world);
  const auto is_over = [&] {
    return world.record->era != restore.keeps_eras_after && !world.record->rescue && !world.record->finishing;
  };
  run(world, restore, random_chaos(world));
  if (!is_over()) run(world, restore, random_chaos(world));
  mend_hosts(world);
  if (!is_over()) world.require(run(world, restore) == Result::done, "a calm restore did not finish");
}

// It knows only what it is shown.
class Operator : public engine::Approver {
 public:
  Operator(World& world, const Command& command) : world_(world), command_(command) {}

  engine::Consent consent() const override { return command_.consent; }
  void review(const engine::Operation&, const Plan& plan) override { shown_ = plan; }
  void confirm(const std::string&) override { throw Error(ErrorKind::cancelled, "not confirmed"); }
  std::string how_to_allow(const Deletions&) const override { return "say so"; }

  void approved() override {
    Agreement& agreement = world_.agreement = {.is_given = true, .keeps_eras_after = command_.keeps_eras_after};
    for (const Deletion& deletion : shown_.deletions()) {
      agreement.deletions.push_back(deletion.key());
      agreement.discards_writes |= deletion.kind == Deletion::Kind::writes;
      agreement.destroys |= deletion.kind == Deletion::Kind::cluster;
    }
    // The nodes that an autoscaler fails to make are its own to take away again.
    if (const auto* scaling = std::get_if<engine::intent::Autoscale>(&command_.intent)) {
      for (const std::string& node : scaling->task.nodes) agreement.deletions.push_back("node/" + node);
    }
  }

 private:
  World& world_;
  const Command& command_;
  Plan shown_;
};

void check_matches(World& world, const Spec& spec) {
  const Cluster& record = *world.record;
  Spec settled = spec;
  settled.headcount = record.headcount;
  const std::vector<WantedNode> wanted = wanted_nodes(settled);
  world.require(world.hosts.size() == wanted.size() && record.roster.size() == wanted.size(),
                "a machine is orphaned or missing");
  world.require(world.objects.size() == wanted.size(), "a Node is orphaned or missing");
  world.require(
      world.members.size() == record.controllers().size() &&
          std::ranges::all_of(world.members,
                              [&](const EtcdMember& member) { return !member.learner && world.is_alive(member); }),
      "etcd's members are not the controllers");
  world.require(world.api_backends.size() == world.members.size(), "clients are not sent to the controllers");
  world.require(world.manifests[render::identity_of(render::controllers_manifest(record))] ==
                    render::controllers_manifest(record),
                "agents are not sent to the controllers");
  world.require(record.history.back().outcome == Outcome::applied && record.surge.empty() && record.hooks_owed.empty(),
                "the record is not closed");
  world.require(!record.rescue, "a restore is still on record");
  const size_t leases = std::ranges::count_if(world.pool, [](const auto& host) { return !host.second.node.empty(); });
  world.require(leases == (spec.draws_hosts() ? wanted.size() : 0), "a pool's host is leaked or missing");
  world.require(
      !record.keys.rotation && record.keys.cipher == spec.security.encryption && world.ciphers_in_etcd.size() == 1,
      "Secrets are not all stored as the spec says");
  if (!world.violations.empty()) return;
  for (const auto& [name, group] : wanted) {
    const Host& host = world.hosts.at(name);
    world.require(host.image == group->machine.image, name + " has another image");
    world.require(!host.previous && host.config == render::node_config(settled, record, *record.find_node(name)),
                  name + " does not run the spec");
    NodeObject object = world.objects.at(name);
    object.state.labels.erase(layout::kVersionLabel);
    world.require(Marks{object.state.labels, object.taints} == render::marks(spec, *group),
                  name + " has other labels or taints");
    world.require(object.cordoned == world.cordoned_by_operator.contains(name),
                  name + " is not cordoned as the operator had it");
  }
}

}  // namespace

void mend_hosts(World& world) {
  for (auto& [name, host] : world.hosts) {
    host.cut_off = false;
    if (!host.on && !host.key.empty()) world.boot(name);
  }
  world.clock.sleep(5s);
}

void let_clients_write(World& world) {
  for (int i = 0; i < 3; ++i) {
    world.clock.sleep(1s);
    world.settle();
  }
}

int stride() {
  const char* chosen = std::getenv("STRIDE");
  return chosen != nullptr ? static_cast<int>(parse_integer(chosen).value()) : 1;
}

std::string story(const World& world) {
  const auto first =
      std::ranges::find_if(world.trace, [](const std::string& line) { return contains(line, "VIOLATION"); });
  return join(
      {first - std::min<ptrdiff_t>(first - world.trace.begin(), 40), first + (first == world.trace.end() ? 0 : 1)},
      "\n");
}

Spec first_spec(int controllers, int workers, ProviderKind provider) {
  Spec spec{.name = "sim", .kubernetes = {{1, 32, 3}}};
  spec.etcd.version = {3, 4, 23};
  spec.containerd.version = {1, 6, 20};
  spec.node_groups = {{"control", Role::controller, controllers}, {"workers", Role::worker, workers}};
  spec.provider.kind = provider;
  for (NodeGroup& group : spec.node_groups) group.pool = provider == ProviderKind::ssh ? "metal" : "";
  for (const std::string& point : hook_points())
    spec.hooks.push_back({lower(point), static_cast<HookPoint>(spec.hooks.size()), "", {"true"}});
  return spec;
}

void edit_at_random(Spec& spec, Scheduler& dice) {
  NodeGroup& controllers = spec.node_groups.front();
  NodeGroup& workers = spec.node_groups.back();
  const std::vector<std::function<void()>> edits = {
      [&] {
        controllers.count = std::array{1, 3, 3, 5}.at(dice.below(4));
      },
      [&] { controllers.count = controllers.count == 3 ? 1 : 3; },
      [&] { controllers.name = controllers.name == "control" ? "next" : "control"; },
      [&] { workers.count = dice.below(4); },
      [&] { controllers.machine.image += "+"; },
      [&] { workers.machine.image += "+"; },
      [&] { workers.name = workers.name == "workers" ? "pool" : "workers"; },
      [&] { ++spec.kubernetes.version.minor; },
      [&] { ++spec.kubernetes.version.minor; },
      [&] { ++spec.kubernetes.version.patch; },
      [&] {
        spec.etcd.version =
            spec.etcd.version->minor == 4 ? Version{3, 5, 26} : Version{3, 6, spec.etcd.version->patch + 1};
      },
      [&] { ++spec.containerd.version->patch; },
      [&] { spec.security.encryption = static_cast<Encryption>(dice.below(3)); },
      [&] { toggle(*flags_of(spec).at(dice.below(4)), "harmless"); },
      [&] { toggle(spec.etcd.extra_args, "harmless"); },
      [&] { toggle(*flags_of(spec).at(dice.below(4)), kFatalFlag); },
      [&] {
        workers.labels = {{"label" + std::to_string(dice.below(3)), std::to_string(dice.below(2))}};
      },
      [&] {
        spec.rollout = {1 + dice.below(2), dice.below(2)};
      },
  };
  edits.at(dice.below(edits.size()))();
}

Result run(World& world, engine::Request request, Chaos chaos) {
  return run(world, Command{engine::intent::Apply{}, std::move(request)}, std::move(chaos));
}

Result run(World& world, Command command, Chaos chaos) {
  // A second writer runs in the middle of the first.
  const Chaos outer_chaos = std::exchange(world.chaos, std::move(chaos));
  const Agreement outer_agreement = world.agreement;
  const Spec* const outer_aim = world.aim;
  world.writes = world.calls = world.pauses = 0;
  world.out_of_service.clear();
  world.most_out_of_service = 0;
  if (world.pool.empty()) {
    for (int i = 0; i < 12; ++i) world.pool[fmt::format("host {:02}", i)].unwiped = i % 3 == 1;
  }
  command.request.patience = 15s;
  Result result = Result::done;
  world.note(fmt::format("==== intent {}", command.intent.index()));
  const std::unique_ptr<ports::Environment> environment = environment_of(world);
  try {
    Operator person(world, command);
    engine::change(*environment, "a test", command.intent, command.request, person);
  } catch (const Error& error) {
    world.note(fmt::format("==== {}", error.what()));
    result = error.kind() == ErrorKind::invalid ? Result::refused : Result::failed;
  } catch (const Crash&) {
    world.note("==== CRASH");
    result = Result::crashed;
  }
  const RolloutSpec limits = world.aim != nullptr ? world.aim->rollout : RolloutSpec{};
  const bool restores = std::holds_alternative<engine::intent::Restore>(command.intent) ||
                        std::holds_alternative<engine::intent::Recover>(command.intent);
  if (restores) world.most_out_of_service = 0;
  world.chaos = outer_chaos;
  world.chaos.pause_at = -1;
  world.agreement = outer_agreement;
  world.aim = outer_aim;
  world.crashed = false;
  world.require(result != Result::done ||
                    std::cmp_less_equal(world.most_out_of_service, limits.max_unavailable + limits.max_surge),
                "too many nodes were drained at once");
  return result;
}

void finish(World& world, const Spec& spec) {
  mend_hosts(world);
  world.require(run(world, engine::Request{spec}) == Result::done, "a calm apply did not finish");
  if (!world.violations.empty()) return;
  engine::preview(*environment_of(world), {spec}, [&](const engine::Operation&, const Plan& plan) {
    world.require(plan.steps.empty(), "the next plan is not empty");
  });
  world.aim = nullptr;
  check_matches(world, spec);
}

void live(World& world) {
  Scheduler& dice = world.clock;
  Spec spec = first_spec(dice.chance(70) ? 3 : 1, dice.below(3));
  run(world, engine::Request{spec}, random_chaos(world));
  finish(world, spec);

  for (int round = 0; round < 3 && world.violations.empty(); ++round) {
    if (const std::string name = any_host(world); dice.chance(25)) {
      world.objects[name].cordoned = true;
      world.cordoned_by_operator.insert(name);
    }
    if (dice.chance(12)) restore_a_backup(world);
    if (dice.chance(20)) lose_a_disk(world);
    if (dice.chance(15)) remove_a_node(world);
    if (dice.chance(12)) run(world, Command{engine::intent::Roll{{"patch"}}}, random_chaos(world));
    for (int attempt = 0; attempt < 3; ++attempt) {
      for (int edits = attempt == 0 ? 1 + dice.below(3) : dice.below(2); edits > 0; --edits) edit_at_random(spec, dice);
      if (dice.chance(15)) fail_a_host(world);
      run(world, random_request(world, spec), random_chaos(world));
      // An edit that was refused is dropped.
      spec = world.revisions.at(world.record->revision);
      if (dice.chance(50)) mend_hosts(world);
    }
    for (ExtraArgs* flags : flags_of(spec)) flags->erase(kFatalFlag);
    finish(world, spec);
  }
}

}  // namespace slipway::sim
