#include "plan/planner.h"

#include <algorithm>

#include "base/error.h"
#include "render/manifests.h"
#include "render/node.h"

namespace slipway::plan {
namespace {

using enum Action;

class Planner {
 public:
  Planner(const Spec& spec, const Cluster& cluster, const Observed& observed)
      : spec_(spec), cluster_(cluster), observed_(observed), nodes_(wanted_nodes(spec)) {
    for (const RosterEntry& entry : cluster.roster) roster_[entry.name] = &entry;
  }

  Plan plan(const std::string& asset_source) && {
    foundations(asset_source);
    machines();
    configs();
    etcd();
    manifests();
    return std::move(plan_);
  }

 private:
  void add(Action action, const std::string& target, std::string reason, std::vector<Action> after) {
    plan_.steps.push_back({action, target, std::move(reason), false, std::move(after)});
  }

  const ObservedNode& seen(const std::string& name) const {
    static const ObservedNode nothing;
    const auto found = observed_.nodes.find(name);
    return found == observed_.nodes.end() ? nothing : found->second;
  }

  // Until every node is enrolled, what depends on the roster cannot be rendered, and is simply due.
  bool can_render() const { return cluster_.assets && cluster_.site && roster_.size() == nodes_.size(); }

  void foundations(const std::string& asset_source) {
    if (!cluster_.assets) {
      add(fetch_assets, spec_.name, fmt::format("Kubernetes {} from {}", spec_.kubernetes.version.str(), asset_source),
          {});
    }
    if (cluster_.authorities.empty())
      add(create_keys, spec_.name, "new certificate authorities and keys", {fetch_assets});
    if (!cluster_.site) {
      const char* egress = spec_.provider.local.egress ? "with egress by NAT" : "sealed";
      add(create_network, spec_.name,
          fmt::format("{}, {}", join(as_strings(spec_.provider.local.node_cidrs), " and "), egress), {create_keys});
    } else if (!observed_.network_running) {
      add(start_network, spec_.name, "it is stopped", {});
    }
  }

  void machines() {
    for (const auto& [name, group] : nodes_) {
      const std::optional<Machine>& machine = seen(name).machine;
      if (!machine && roster_.contains(name)) {
        // A blank machine under a known name could found a second cluster, or pass for the node whose data is lost.
        throw Error(ErrorKind::invalid, "the machine of node {} is gone, and this release cannot replace a node", name)
            .next(fmt::format("put its folder back, or start afresh with `slipway destroy {}`", spec_.name));
      }
      if (!machine) {
        add(create_machine, name, fmt::format("a {} in group {}", role_name(group->role), group->name),
            {create_network, start_network});
      } else if (!machine->running || !observed_.network_running) {
        add(start_machine, name, "it is stopped", {create_network, start_network});
      }
    }
    for (const auto& [name, group] : nodes_) {
      if (!roster_.contains(name))
        add(enroll_node, name, "record its key and install trust", {create_machine, start_machine});
    }
    if (!can_render() || observed_.api_backends != render::api_backends(spec_, cluster_)) {
      add(expose_api, spec_.name, "balance a loopback port over the controllers", {enroll_node, start_network});
    }
  }

  void configs() {
    for (const auto& [name, group] : nodes_) {
      const ObservedNode& node = seen(name);
      const bool stopped = node.machine && (!node.machine->running || !observed_.network_running);
      if (!node.unreachable.empty()) {
        plan_.warnings.push_back(fmt::format("the agent of {} does not answer: {}", name, node.unreachable));
      } else if (!can_render() || (!node.config && !stopped)) {
        add(configure_node, name,
            group->role == Role::controller ? "run etcd, the control plane and a kubelet" : "run a kubelet",
            {enroll_node, start_machine});
      } else if (node.config && *node.config != render::node_config(spec_, cluster_, *roster_.at(name))) {
        add(configure_node, name, "its config differs from the spec", {});
      }
    }
  }

  void etcd() {
    if (!cluster_.etcd_members.empty()) return;
    const auto members =
        std::ranges::count_if(nodes_, [](const WantedNode& node) { return node.group->role == Role::controller; });
    add(bootstrap_etcd, spec_.name, "found it with " + count_of(members, "member"), {configure_node, start_machine});
  }

  void manifests() {
    if (!can_render() || cluster_.manifests != render::manifests_digest(render::core_manifests(spec_, cluster_))) {
      add(apply_manifests, spec_.name, "access rules and CoreDNS",
          {expose_api, configure_node, start_machine, bootstrap_etcd});
    }
  }

  const Spec& spec_;
  const Cluster& cluster_;
  const Observed& observed_;
  const std::vector<WantedNode> nodes_;
  std::map<std::string, const RosterEntry*> roster_;
  Plan plan_;
};

}  // namespace

Plan make_plan(const Spec& spec, const Cluster& cluster, const Observed& observed, const std::string& asset_source) {
  return Planner(spec, cluster, observed).plan(asset_source);
}

}  // namespace slipway::plan
