// agents_of() of ports.h.
#include "base/json.h"
#include "base/yaml.h"
#include "ports.h"

namespace slipway::sim {
namespace {

using namespace component;

Strings ciphers_in(const std::string& config) {
  Strings names;
  const Json document = parse_yaml(config).at(0);
  for (const Json& provider : document.at("resources").at(0).at("providers"))
    names.push_back(provider.contains("identity") ? "identity" : dig_text(provider.front().at("keys").at(0), "/name"));
  return names;
}

class Agents : public ports::Agents {
 public:
  Agents(World& world, int64_t epoch) : world_(world), epoch_(epoch) {}

  NodeStatus status(const RosterEntry& node) override { return status_of(ask(node)); }

  NodeState state(const RosterEntry& node) override {
    const Host& host = ask(node);
    return {host.config, host.previous, {}, status_of(host), std::string(slipway_version()), host.agent};
  }

  void check_health(const RosterEntry& node, const Strings& components) override {
    const Host& host = ask(node);
    for (const std::string& name : components) {
      need(world_.serves(host, name), name + " is not up");
      need((name != kEtcd && name != kApiserver) || world_.has_quorum(), "there is no quorum");
    }
  }

  void check_dns(const RosterEntry& node) override { need(world_.serves(ask(node), kKubeProxy), "no answer"); }
  StringMap doomed_apis(const RosterEntry&) override { return {}; }
  Fence fence(const RosterEntry& node) override {
    Host& host = ask(node);
    host.fence = std::max(host.fence, epoch_);
    return {host.fence, "token"};
  }
  void rehearse(const NodeConfig& config) override { ask(config.node); }
  void load_image(const RosterEntry&, const std::string&) override {}

  Vitals vitals(const RosterEntry& node) override { return {.has_etcd_data = !ask(node).etcd_data.empty()}; }

  std::string snapshot_etcd(const RosterEntry& node, int revision) override {
    need(world_.serves(ask(node), kEtcd), "etcd is down");
    return world_.make_backup(backup_kind::kBeforeUpgrade, revision);
  }

  void restart(const RosterEntry& node, const Strings& components) override {
    change(node, "restart " + join(components, ", "), [&](Host& host) {
      for (const std::string& name : components) host.processes.erase(name);
    });
  }

  void prepare(const RosterEntry& node, const EtcdRestore& order, const std::filesystem::path&) override {
    change(node, "prepare " + order.sha256, [&](Host& host) { host.prepared = order; });
  }

  void halt(const RosterEntry& node, int64_t era) override {
    change(node, "halt", [&](Host& host) { host.latest_era = std::max(host.latest_era, era); });
  }

  std::string salvage(const RosterEntry& node, const std::filesystem::path&) override {
    const Host& host = ask(node);
    world_.require(!host.processes.contains(kEtcd), "a database was copied while its member ran");
    std::string digest = fmt::format("salvaged {}", ++world_.serial);
    world_.snapshots[digest] = world_.take_snapshot(host.writes);
    return digest;
  }

  void adopt(const RosterEntry& node, int64_t era) override {
    change(node, "adopt", [&](Host& host) {
      if (host.data_era == era) return;
      world_.require(!host.processes.contains(kEtcd), "the data of a running member was replaced");
      if (!host.prepared || host.prepared->era != era)
        throw Error(ErrorKind::conflict, "it has not been sent the snapshot");
      world_.adopt(node.name);
    });
  }

  void hand_over_backups(const RosterEntry&, const std::vector<RosterEntry>&) override {}
  void forget(const RosterEntry& node, const Strings&) override {
    change(node, "forget leases", [&](Host&) { need(world_.has_quorum(), "there is no quorum"); });
  }

  void configure(const NodeConfig& config, const std::vector<SecretFile>& secrets, Trial trial) override {
    Strings running;
    for (const Component& entry : config.components) running.push_back(entry.name + " " + entry.version);
    change(config.node, "configure with " + join(running, ", "), [&](Host& host) {
      world_.require(!host.config || config.era >= host.config->era, "a config of an earlier era was sent");
      host.latest_era = std::max(host.latest_era, config.era);
      if (trial == Trial::yes && !host.previous) host.previous = host.config;
      host.config = config;
      for (const SecretFile& file : secrets) {
        if (file.path.ends_with("/encryption.yaml")) host.ciphers = ciphers_in(file.content.reveal());
      }
    });
  }

  void keep_config(const RosterEntry& node) override {
    change(node, "keep", [](Host& host) { host.previous.reset(); });
  }

  void revert_config(const RosterEntry& node) override {
    change(node, "revert", [](Host& host) {
      if (host.previous) host.config = std::exchange(host.previous, std::nullopt);
    });
  }

  void upgrade(const RosterEntry& node, const std::string& sha256) override {
    change(node, "upgrade", [&](Host& host) { host.agent = sha256; });
  }

  void bootstrap_etcd(const RosterEntry& node, const EtcdBootstrap& bootstrap) override {
    change(node, "start etcd as " + (bootstrap.member.empty() ? "a founder" : bootstrap.member), [&](Host& host) {
      if (host.etcd_command == bootstrap) return;
      const auto own = std::ranges::find(world_.members, host.etcd_data, &EtcdMember::id);
      world_.require(own == world_.members.end(), "the data of a member was set aside");
      host.etcd_command = bootstrap;
      host.etcd_data.clear();
    });
  }

  EtcdView etcd(const RosterEntry& node) override {
    const std::string id = member_at(ask(node)).id;
    EtcdView view{world_.members, world_.era};
    for (EtcdMember& member : view.members) member.healthy = member.id == id && world_.has_quorum();
    return view;
  }

  void change_etcd(const RosterEntry& node, const EtcdChange& wanted) override {
    using enum EtcdChange::Kind;
    const char* verb =
        std::array{"add a learner", "promote", "remove", "make leader", "move"}.at(static_cast<size_t>(wanted.kind));
    change(node, fmt::format("{} {}", verb, wanted.member), [&](Host& host) {
      std::vector<EtcdMember>& members = world_.members;
      EtcdMember& asked = member_at(host);
      need(world_.has_quorum(), "there is no quorum");
      if (wanted.kind == add_learner) {
        need(std::ranges::none_of(
                 members, [&](const EtcdMember& member) { return member.learner || member.peer == wanted.peer; }),
             "it would be one too many");
        return members.push_back(
            {.id = fmt::format("member {}", ++world_.serial), .learner = true, .peer = wanted.peer});
      }
      const auto member = std::ranges::find(members, wanted.member, &EtcdMember::id);
      need(member != members.end(), "there is no such member");
      if (wanted.kind == remove) {
        world_.require(!member->leader, "the leader was removed");
        members.erase(member);
      } else if (wanted.kind == promote) {
        need(world_.is_alive(*member) && !world_.chaos.peer_ports_blocked, "it is not in sync");
        member->learner = false;
      } else {
        need(asked.leader && world_.is_alive(*member) && !member->learner, "leadership cannot move so");
        std::swap(asked.leader, member->leader);
      }
    });
  }

 private:
  static void need(bool holds, const std::string& otherwise) {
    if (!holds) throw Error(ErrorKind::unavailable, "{}", otherwise);
  }

  Host& reach(const RosterEntry& node) {
    const auto found = world_.hosts.find(node.name);
    need(found != world_.hosts.end() && found->second.on && !found->second.cut_off && found->second.enrolled &&
             found->second.key == node.public_key,
         "no route to it");
    return found->second;
  }

  Host& ask(const RosterEntry& node) {
    world_.travel();
    return reach(node);
  }

  void change(const RosterEntry& node, const std::string& what, const std::function<void(Host&)>& effect) {
    world_.maybe_pause();
    world_.act(node.name + ": " + what, [&] {
      Host& host = reach(node);
      if (host.fence > epoch_) throw Error(ErrorKind::locked, "the node has seen a later holder of the lock");
      host.fence = epoch_;
      effect(host);
      world_.reconcile(node.name);
    });
  }

  EtcdMember& member_at(const Host& host) {
    const auto own = std::ranges::find(world_.members, host.etcd_data, &EtcdMember::id);
    need(own != world_.members.end() && !own->learner && world_.serves(host, kEtcd), "etcd does not answer");
    return *own;
  }

  static NodeStatus status_of(const Host& host) {
    NodeStatus status{.boot_id = host.key + std::to_string(host.boots)};
    for (const auto& [name, process] : host.processes) {
      const bool waits = name == kEtcd && host.etcd_data.empty();
      const auto state = process.crashes ? ComponentState::crashing
                         : waits         ? ComponentState::waiting
                                         : ComponentState::running;
      status.components.push_back(
          {.name = name, .version = process.version.str(), .state = state, .failures = process.crashes ? 9 : 0});
    }
    for (const Component& wanted : host.config ? host.config->components : std::vector<Component>{}) {
      if (!host.processes.contains(wanted.name))
        status.components.push_back({.name = wanted.name, .version = wanted.version, .detail = "its era"});
    }
    return status;
  }

  World& world_;
  const int64_t epoch_;
};

}  // namespace

std::unique_ptr<ports::Agents> agents_of(World& world, int64_t epoch) { return std::make_unique<Agents>(world, epoch); }

}  // namespace slipway::sim
