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
  explicit Agents(World& world) : world_(world) {}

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
  Fence fence(const RosterEntry&) override { return {1, "token"}; }
  void rehearse(const NodeConfig& config) override { ask(config.node); }
  void load_image(const RosterEntry&, const std::string&) override {}

  Vitals vitals(const RosterEntry& node) override { return ask(node), Vitals{}; }

  std::string snapshot_etcd(const RosterEntry& node, int) override {
    need(world_.serves(ask(node), kEtcd), "etcd is down");
    return "a snapshot";
  }

  void configure(const NodeConfig& config, const std::vector<SecretFile>& secrets, Trial trial) override {
    Strings running;
    for (const Component& entry : config.components) running.push_back(entry.name + " " + entry.version);
    change(config.node, "configure with " + join(running, ", "), [&](Host& host) {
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
    EtcdView view{world_.members};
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
    world_.act(node.name + ": " + what, [&] {
      effect(reach(node));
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
    return status;
  }

  World& world_;
};

}  // namespace

std::unique_ptr<ports::Agents> agents_of(World& world) { return std::make_unique<Agents>(world); }

}  // namespace slipway::sim
