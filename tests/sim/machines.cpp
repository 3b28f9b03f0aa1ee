// machines_of() and pools_of() of ports.h: local machines, a pool's hosts or a cloud's, as the spec has it.
#include "core/model/layout.h"
#include "ports.h"

namespace slipway::sim {
namespace {

class Machines : public ports::Machines {
 public:
  explicit Machines(World& world) : world_(world) {}

  void preflight(const Spec&) override {}
  Survey survey(const Spec&, const Strings&) override { return {}; }
  void equip(const Spec&, const std::string&) override {}
  void start_network() override {}
  void set_agent(const ports::StagedFile&) override {}
  bool controls_power() const override { return is_local(); }
  std::string public_key(const std::string& name) override { return reach(name).key; }
  bool has_lost_disk(const std::string& name) override { return is_local() && !world_.hosts.at(name).enrolled; }

  Site create_network(const Spec&) override {
    if (is_local()) return {Endpoint{IpAddress::loopback(), 16443}};
    return {.api_host = world_.aim->in_cloud() ? "192.0.2.1" : ""};
  }

  std::string run(const std::string& name, const Strings& argv, Duration) override {
    reach(name);
    if (argv != Strings{"true"}) act("run " + join(argv, " ") + " on " + name, [] {});
    return "";
  }

  // A host that is off cannot be told from one that is cut off.
  Machine describe(const std::string& name) override {
    const Host& host = world_.hosts.at(name);
    return {name, {host.address}, is_local() ? host.on : host.installed};
  }

  Observed observe() override {
    Observed observed{true, is_local() || !world_.record ? world_.api_backends : world_.record->api_backends};
    for (const auto& [name, host] : world_.hosts) {
      // A host that was given up while it was silent is no longer reached by its node's name.
      if (world_.aim->lists_hosts() && world_.record && world_.record->find_node(name) == nullptr &&
          is_one_of(node_id(host.key), world_.record->tombstones))
        continue;
      Machine& machine = observed.nodes[name].machine.emplace(describe(name));
      const NodeGroup* group = group_of(*world_.aim, name);
      if (group != nullptr && group->machine.image != host.image) machine.outdated = "another image";
    }
    return observed;
  }

  void expose_api(const std::vector<Endpoint>& backends) override {
    act("expose " + join(as_strings(backends), " "), [&] { world_.api_backends = backends; });
  }

  void change_cloud(const Strings& names) override {
    for (const std::string& name : names) {
      act("order " + name, [&] {
        if (world_.hosts.contains(name) && !world_.hosts.at(name).enrolled) world_.hosts.erase(name);
        make(name).installed = false;
      });
    }
  }

  void create(const Spec& spec, const std::string& name) override {
    act("create " + name, [&] {
      const auto is_its = [&](const auto& host) { return host.second.node == name && !host.second.unwiped; };
      world_.require(!spec.draws_hosts() || std::ranges::any_of(world_.pool, is_its),
                     name + " was put on a host that was not leased and wiped");
      world_.require(!spec.in_cloud() || world_.hosts.contains(name), name + " was never ordered");
      make(name).installed = true;
    });
  }

  void start(const std::string& name) override {
    act("start " + name, [&] {
      if (!world_.hosts.at(name).on) world_.boot(name);
    });
  }

  void stop(const std::string& name) override {
    act("stop " + name, [&] { world_.hosts.at(name).on = false; });
  }

  // A host comes back by itself, whatever becomes of the command.
  void reboot(const std::string& name) override {
    if (is_local()) stop(name);
    act("reboot " + name, [&] {
      if (!is_local()) reach(name);
      world_.boot(name);
    });
  }

  void enrol(const Enrolment& enrolment) override {
    act("enrol " + enrolment.node, [&] {
      Host& host = reach(enrolment.node);
      // Only a cloud's machine has an image that outlasts its disk, and the planner orders that one anew.
      if (!host.enrolled && !world_.aim->in_cloud()) host.image = group_of(*world_.aim, enrolment.node)->machine.image;
      host.enrolled = true;
    });
  }

  void destroy(const std::string& name) override {
    act("power off " + name, [&] {
      if (!world_.hosts.contains(name)) return;
      if (world_.aim->lists_hosts()) reach(name);
      check_deletion(name);
      world_.hosts[name] = {.address = world_.hosts[name].address, .on = false};
      if (world_.aim->lists_hosts()) world_.hosts.erase(name);
    });
    act("delete " + name, [&] { world_.hosts.erase(name); });
  }

  Strings destroy_all(const Strings&, const std::function<void(const std::string&)>&) override {
    while (!world_.hosts.empty()) {
      const std::string name = world_.hosts.begin()->first;
      world_.require(world_.agreement.destroys, name + " was destroyed with no approval");
      act("destroy " + name, [&] { world_.hosts.erase(name); });
    }
    return {};
  }

  void stage(const std::string& name, const std::vector<ports::StagedFile>& files) override {
    for (const ports::StagedFile& file : files) reach(name).staged.insert(layout::asset(file.sha256, file.name));
  }

 private:
  bool is_local() const { return !world_.aim->on_hosts(); }

  // The lowest free address, so that new machines often take those of old ones.
  Host& make(const std::string& name) {
    IpAddress address = *IpAddress::parse("10.0.0.1");
    while (std::ranges::any_of(world_.hosts, [&](const auto& entry) { return entry.second.address == address; }))
      address = address.plus(1);
    const Host blank{.address = address,
                     .key = fmt::format("key {}", ++world_.serial),
                     .image = group_of(*world_.aim, name)->machine.image};
    return world_.hosts.try_emplace(name, blank).first->second;
  }

  void check_deletion(const std::string& name) {
    const Host& host = world_.hosts.at(name);
    const Strings& approved = world_.agreement.deletions;
    world_.require(std::ranges::count(world_.members, host.etcd_data, &EtcdMember::id) == 0,
                   name + " was deleted with a member's data");
    const bool busy =
        world_.serves(host, component::kKubelet) && world_.objects.contains(name) && world_.objects[name].pods > 0;
    world_.require(!busy, name + " was deleted undrained");
    world_.require(!host.enrolled || is_one_of("node/" + name, approved) || is_one_of(name, world_.record->surge),
                   name + " was deleted with no approval");
    for (const auto& [volume, node] : world_.volumes)
      world_.require(node != name || !host.enrolled || is_one_of("volume/" + volume, approved),
                     "volume " + volume + " was lost with no approval");
  }

  Host& reach(const std::string& name) {
    const auto found = world_.hosts.find(name);
    if (found == world_.hosts.end() || !found->second.on || found->second.cut_off)
      throw Error(ErrorKind::unavailable, "no route to it");
    return found->second;
  }

  // The provider's own channel loses nothing, unless the chaos says so.
  void act(const std::string& what, const std::function<void()>& effect) {
    for (bool done = false; !done;) {
      bool reached = false;
      try {
        world_.act(what, [&] {
          reached = true;
          effect();
          done = true;
        });
      } catch (const Error&) {
        if (reached && !done) throw;
      }
    }
    if (world_.chaos.provider_loses_replies && world_.clock.chance(15))
      throw Error(ErrorKind::outcome_unknown, "the provider's reply was lost");
  }

  World& world_;
};

class Pools : public ports::Pools {
 public:
  explicit Pools(World& world) : world_(world) {}

  void choose_hosts(Spec& spec) override {
    chosen_.clear();
    stale_.clear();
    for (const auto& [name, host] : world_.pool) {
      if (!host.node.empty() && !is_in_use(host.node)) stale_.insert(host.node);
    }
    std::set<std::string> taken;
    for (const WantedNode& node : spec.draws_hosts() ? wanted_nodes(spec) : std::vector<WantedNode>{}) {
      std::string host = stale_.contains(node.name) ? "" : host_of(node.name);
      for (auto other = world_.pool.begin(); host.empty(); ++other) {
        const bool is_free = other->second.node.empty() ||
                             (stale_.contains(other->second.node) && !world_.hosts.contains(other->second.node));
        if (is_free && taken.insert(other->first).second) host = chosen_[node.name] = other->first;
      }
      spec.headcount.hosts[node.name] = {node.name, host};
    }
  }

  PoolChanges changes() override {
    PoolChanges found;
    for (const auto& [name, host] : world_.pool) {
      if (!host.node.empty())
        (stale_.contains(host.node) ? found.stale : found.held).push_back({host.node, "metal", name, host.unwiped});
    }
    for (const auto& [node, host] : chosen_)
      found.chosen.push_back({node, "metal", host, world_.pool.at(host).unwiped});
    return found;
  }

  void lease(const std::string& node) override {
    write("lease for " + node, [&] {
      PoolHost& host = world_.pool.at(chosen_.at(node));
      world_.require(host.node.empty() && host_of(node).empty(), "a host, or a node, has two leases");
      host.node = node;
      chosen_.erase(node);
    });
  }

  void wipe(const std::string& node) override {
    write("wipe for " + node, [&] { world_.pool.at(host_of(node)).unwiped = false; });
  }

  bool give_back(const std::string& node) override {
    stale_.erase(node);
    if (is_in_use(node)) return false;
    if (host_of(node).empty()) return true;
    write("give back for " + node, [&] {
      // What is left on it is the pool's to wipe, and no longer a machine of the cluster's.
      PoolHost& host = world_.pool.at(host_of(node));
      host = {.unwiped = world_.hosts.erase(node) > 0 || host.unwiped};
    });
    return true;
  }

  void give_all_back(const Strings&) override {
    write("give all back", [&] {
      world_.require(world_.hosts.empty(), "a host was given back with its node on it");
      for (auto& [name, host] : world_.pool) host.node.clear();
    });
  }

  void note_nodes() override {}
  bool has_leases() override { return !changes().held.empty(); }
  Strings silent_nodes() override { return {}; }
  bool has_spare_host(const NodeGroup&) override { return !host_of("").empty(); }

 private:
  std::string host_of(const std::string& node) const {
    const auto found = std::ranges::find(world_.pool, node, [](const auto& host) { return host.second.node; });
    return found == world_.pool.end() ? "" : found->first;
  }

  // It is a node, or is on its way in.
  bool is_in_use(const std::string& node) const {
    if (!world_.record) return false;
    const auto host = world_.hosts.find(node);
    return world_.record->find_node(node) != nullptr ||
           (host != world_.hosts.end() && !is_one_of(node_id(host->second.key), world_.record->tombstones));
  }

  void write(const std::string& what, const std::function<void()>& effect) {
    world_.write();
    world_.require(world_.agreement.is_given, "before any approval: " + what);
    world_.note(what);
    effect();
  }

  World& world_;
  StringMap chosen_;
  std::set<std::string> stale_;
};

}  // namespace

std::unique_ptr<ports::Machines> machines_of(World& world) { return std::make_unique<Machines>(world); }

std::unique_ptr<ports::Pools> pools_of(World& world) { return std::make_unique<Pools>(world); }

}  // namespace slipway::sim
