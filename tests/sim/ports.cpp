#include "ports.h"

#include "core/model/layout.h"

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
  Site create_network(const Spec&) override { return {Endpoint{IpAddress::loopback(), 16443}}; }
  std::string run(const std::string&, const Strings&, Duration) override { return ""; }
  std::string public_key(const std::string& name) override { return reach(name).key; }
  Machine describe(const std::string& name) override {
    return {name, {world_.hosts.at(name).address}, world_.hosts.at(name).on};
  }

  Observed observe() override {
    Observed observed{true, world_.api_backends};
    for (const auto& [name, host] : world_.hosts) {
      Machine& machine = observed.nodes[name].machine.emplace(describe(name));
      const NodeGroup* group = group_of(*world_.aim, name);
      if (group != nullptr && group->machine.image != host.image) machine.outdated = "another image";
    }
    return observed;
  }

  void expose_api(const std::vector<Endpoint>& backends) override {
    act("expose " + join(as_strings(backends), " "), [&] { world_.api_backends = backends; });
  }

  // The lowest free address, so that new machines often take those of old ones.
  void create(const Spec& spec, const std::string& name) override {
    act("create " + name, [&] {
      IpAddress address = *IpAddress::parse("10.0.0.1");
      while (std::ranges::any_of(world_.hosts, [&](const auto& entry) { return entry.second.address == address; }))
        address = address.plus(1);
      world_.hosts.try_emplace(name, Host{.address = address,
                                          .key = fmt::format("key {}", ++world_.serial),
                                          .image = group_of(spec, name)->machine.image});
    });
  }

  void start(const std::string& name) override {
    act("start " + name, [&] { world_.boot(name); });
  }
  void reboot(const std::string& name) override {
    act("stop " + name, [&] { world_.hosts.at(name).on = false; });
    start(name);
  }
  void enrol(const Enrolment& enrolment) override {
    act("enrol " + enrolment.node, [&] { reach(enrolment.node).enrolled = true; });
  }

  void destroy(const std::string& name) override {
    act("power off " + name, [&] {
      if (!world_.hosts.contains(name)) return;
      const Host& host = world_.hosts.at(name);
      world_.require(std::ranges::count(world_.members, host.etcd_data, &EtcdMember::id) == 0,
                     name + " was deleted with a member's data");
      const bool busy =
          world_.serves(host, component::kKubelet) && world_.objects.contains(name) && world_.objects[name].pods > 0;
      world_.require(!busy, name + " was deleted undrained");
      world_.hosts[name] = {.address = host.address, .on = false};
    });
    act("delete " + name, [&] { world_.hosts.erase(name); });
  }

  void stage(const std::string& name, const std::vector<ports::StagedFile>& files) override {
    for (const ports::StagedFile& file : files) reach(name).staged.insert(layout::asset(file.sha256, file.name));
  }

 private:
  Host& reach(const std::string& name) {
    const auto found = world_.hosts.find(name);
    if (found == world_.hosts.end() || !found->second.on || found->second.cut_off)
      throw Error(ErrorKind::unavailable, "no route to it");
    return found->second;
  }

  // The provider's own channel loses nothing.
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
  }

  World& world_;
};

class Store : public ports::Store {
 public:
  explicit Store(World& world) : world_(world) {}

  std::optional<Cluster> cluster() override { return world_.record; }
  Spec spec(int revision) override { return world_.revisions.at(revision); }
  std::optional<ClusterKeys> keys() override { return world_.keys; }
  std::optional<Access> observer() override { return {}; }
  StringMap secret_stamps() override { return {}; }
  Secret secret(const std::string&) override { return {}; }
  Fence fence() override { return {1, "token"}; }
  void raise_fence_above(int64_t) override {}

  void save(const Cluster& cluster) override { world_.write(), world_.record = cluster; }
  void save(int revision, const Spec& spec) override { world_.write(), world_.revisions[revision] = spec; }
  void save(const Access&) override { world_.write(); }

  void save(const ClusterKeys& keys) override {
    world_.write();
    world_.require(!world_.record || keys.generation == world_.keys->generation + 1,
                   "a cluster's keys were made again");
    world_.keys = keys;
  }

  void journal(std::string_view event, std::string_view action, std::string_view target) override {
    world_.write();
    world_.note(fmt::format("-- {} {} {}", event, action, target));
    if (event == "begin" && world_.chaos.before_each_step) world_.chaos.before_each_step();
  }

 private:
  World& world_;
};

class Surroundings : public ports::Clock,
                     public ports::Progress,
                     public ports::Assets,
                     public ports::Pki,
                     public ports::Connector,
                     public ports::Addons,
                     public ports::Hooks {
 public:
  explicit Surroundings(World& world) : world_(world) {}

  Duration now() override { return world_.clock.now(); }
  std::string timestamp() override { return "now"; }
  std::vector<RosterEntry> joined() override { return {}; }
  Existing existing() override { throw std::logic_error("every simulated cluster has nodes"); }
  ports::Addons& addons() override { return *this; }
  Plan plan(const Spec&, const Cluster&, const PlanOptions&) override { throw std::logic_error("no spec has add-ons"); }
  void perform(const Step&, const ports::Pacing&) override { throw std::logic_error("no spec has add-ons"); }
  void put_dns(const Cluster&, const Strings& manifests, const ports::Pacing& pacing) override {
    for (const std::string& manifest : manifests)
      pacing.wait_for("the API", [&] { return kubernetes_of(world_)->apply(manifest), std::string(); });
  }
  std::vector<ports::StagedFile> loaded(const Image&) override { return {}; }
  bool interrupted() override {
    return world_.chaos.interrupt_at_call >= 0 && world_.calls > world_.chaos.interrupt_at_call;
  }
  void in_parallel(size_t count, size_t limit, const std::function<void(size_t)>& work) override {
    world_.clock.in_parallel(count, limit, work);
  }
  // Longer than asked, since nothing is learnt from more polls.
  void sleep(Duration duration) override { world_.clock.sleep(duration + 400ms); }

  void update(const std::string&, const std::string&) override {}
  void warn(const std::string& warning) override { world_.note("warning: " + warning); }
  void relay(const std::string&, const std::string&) override {}

  std::string source(const Spec&) override { return "nowhere"; }
  Strings warnings(const Spec&) override { return {}; }
  AssetSet update(const Spec&, const AssetSet&, const Spec& to) override { return resolve(to); }
  ports::StagedFile agent() override { return {"slipway", "second build"}; }

  AssetSet resolve(const Spec& spec) override {
    AssetSet assets;
    const auto add = [&](const std::string& name, const Version& version) {
      assets.programs.push_back({name, version, version.str()});
    };
    for (const std::string& name : words("kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy"))
      add(name, spec.kubernetes.version);
    add("etcd", spec.etcd.version.value());
    add("containerd", spec.containerd.version.value());
    for (const std::string& name : words("pause coredns probe")) assets.images.push_back({name, name, name});
    return assets;
  }

  std::vector<ports::StagedFile> files(const Spec&, const AssetSet& assets,
                                       const std::optional<std::set<std::string>>&) override {
    std::vector<ports::StagedFile> all;
    for (const Program& program : assets.programs) all.push_back({program.name, program.sha256});
    return all;
  }

  ClusterKeys create_keys(const std::string&) override {
    const std::string serial = std::to_string(++world_.serial);
    ClusterKeys keys{.service_account_key = Secret("signer " + serial), .encryption_key = Secret("key " + serial)};
    for (const std::string& name : words("kubernetes front-proxy etcd agents operators"))
      keys.authorities[name] = {fmt::format("-----BEGIN {} {}\n", name, serial)};
    return keys;
  }
  std::string bridge(const KeyPair&, const KeyPair&) override { return "a bridge"; }
  Strings copy_store() override { return {}; }
  Access observer(const ClusterKeys&) override { return {}; }
  std::string issue(const ClusterKeys&, const CertificateProfile&, const std::string&) override {
    return "a certificate";
  }

  std::unique_ptr<ports::Agents> agents(const Cluster&) override { return agents_of(world_); }
  std::unique_ptr<ports::Kubernetes> kubernetes(const Cluster&) override { return kubernetes_of(world_); }

  void run(const Hook& hook, const StringMap& environment) override {
    world_.act("hook " + hook.name + " " + environment.at("SLIPWAY_NODE"), [] {});
  }

 private:
  World& world_;
};

}  // namespace

void with_ports(World& world, const std::function<void(const ports::World&)>& use) {
  Surroundings all(world);
  Store store(world);
  Machines machines(world);
  use({all, all, store, machines, all, all, all, all});
}

}  // namespace slipway::sim
