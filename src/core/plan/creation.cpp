// plan_creation() of core/plan/stages.h.
#include "base/error.h"
#include "core/plan/reasons.h"
#include "core/plan/stages.h"
#include "core/render/manifests.h"
#include "core/render/node.h"

namespace slipway::plan {
namespace {

using enum Action;

class Creation : Stages {
 public:
  explicit Creation(const Inputs& inputs)
      : spec_(inputs.spec), cluster_(inputs.cluster), observed_(inputs.observed), nodes_(wanted_nodes(spec_)) {
    for (const RosterEntry& entry : cluster_.roster) roster_[entry.name] = &entry;
    foundations(inputs.asset_source);
    machines();
    configs();
    kubernetes(inputs);
  }

  using Stages::plan;

 private:
  const ObservedNode& seen(const std::string& name) const {
    static const ObservedNode nothing;
    const auto found = observed_.nodes.find(name);
    return found == observed_.nodes.end() ? nothing : found->second;
  }

  bool is_unmade(const std::string& name) const {
    const std::optional<Machine>& machine = seen(name).machine;
    return !machine || (spec_.in_cloud() && !machine->running && !roster_.contains(name));
  }

  // Until every node is enrolled, what depends on the roster cannot be rendered, and is simply due.
  bool can_render() const { return cluster_.assets && cluster_.site && roster_.size() == nodes_.size(); }

  void foundations(const std::string& asset_source) {
    begin();
    if (!cluster_.assets) {
      add(fetch_assets, spec_.name, fmt::format("Kubernetes {} from {}", spec_.kubernetes.version.str(), asset_source));
    }
    if (cluster_.authorities.empty()) add(create_keys, spec_.name, "new certificate authorities and keys");
    Strings unmade;
    for (const auto& [name, group] : nodes_) {
      if (is_unmade(name)) unmade.push_back(name);
    }
    if (spec_.in_cloud() && !unmade.empty()) order_machines(spec_, unmade);
    if (!cluster_.site && spec_.on_hosts()) {
      const bool vxlan = spec_.network.uses_vxlan();
      add(create_network, spec_.name,
          vxlan ? fmt::format("VXLAN on UDP port {}", spec_.network.vxlan_port)
          : spec_.network.plugin == NetworkPlugin::builtin ? "plain routes"
                                                           : "its pods' routes are left to the plugin");
    } else if (!cluster_.site) {
      const char* egress = spec_.provider.local.egress ? "with egress by NAT" : "sealed";
      add(create_network, spec_.name,
          fmt::format("{}, {}", join(as_strings(spec_.provider.local.node_cidrs), " and "), egress));
    } else if (!observed_.network_running) {
      add(start_network, spec_.name, "it is stopped");
    }
  }

  void machines() {
    begin(kAllAtOnce);
    for (const auto& [name, group] : nodes_) {
      const std::optional<Machine>& machine = seen(name).machine;
      if ((!machine || seen(name).blank) && roster_.contains(name)) {
        // A blank machine under a known name could found a second cluster.
        throw Error(ErrorKind::invalid, "the machine of node {} is gone, and the cluster was never ready", name)
            .next(fmt::format("start afresh with `slipway destroy {}`", spec_.name));
      }
      if (is_unmade(name)) {
        add(create_machine, name, fmt::format("a {} in group {}", role_name(group->role), group->name));
      } else if (!machine->running || !observed_.network_running) {
        add(start_machine, name, spec_.on_hosts() ? "its installation did not finish" : "it is stopped");
      }
    }
    begin(kAllAtOnce);
    for (const auto& [name, group] : nodes_) {
      if (!roster_.contains(name)) add(enroll_node, name, "record its key and install trust");
    }
  }

  void configs() {
    begin(kAllAtOnce);
    if (!can_render() || observed_.api_backends != render::api_backends(spec_, cluster_)) {
      add(expose_api, spec_.name,
          spec_.on_hosts() ? "note which controllers serve it" : "balance a loopback port over the controllers");
    }
    render::Renderer renderer(spec_, cluster_);
    for (const auto& [name, group] : nodes_) {
      const ObservedNode& node = seen(name);
      const bool stopped = node.machine && (!node.machine->running || !observed_.network_running);
      Strings all = component::kOfEveryNode;
      const bool has_proxy =
          node.state && node.state->config && node.state->config->find(component::kKubeProxy) != nullptr;
      if (spec_.network.service_proxy == ServiceProxy::none && !has_proxy) std::erase(all, component::kKubeProxy);
      if (group->role == Role::controller) {
        all.insert(all.end(), component::kApiAndItsClients.begin(), component::kApiAndItsClients.end());
        all.push_back(component::kEtcd);
      }
      if (!node.unreachable.empty()) {
        plan.blockers.push_back(fmt::format("the agent of {} does not answer: {}", name, node.unreachable));
      } else if (!can_render() || stopped || !node.state->config) {
        add(configure_node, name,
            group->role == Role::controller ? "run etcd, the control plane and a kubelet" : "run a kubelet", all);
      } else if (*node.state->config != renderer.config(*roster_.at(name))) {
        add(configure_node, name, "its config differs from the spec", all);
      }
    }
  }

  void kubernetes(const Inputs& inputs) {
    begin();
    if (cluster_.etcd_members.empty()) {
      const auto members =
          std::ranges::count_if(nodes_, [](const WantedNode& node) { return node.group->role == Role::controller; });
      add(bootstrap_etcd, spec_.name, "bootstrap etcd with " + count_of(members, "member"));
    }
    if (!can_render() || !cluster_.manifests_tried.empty() ||
        !are_same_manifests(cluster_.manifests, render::flatten(render::core_manifests(spec_, cluster_)))) {
      add(apply_manifests, spec_.name, "access rules and CoreDNS");
    }
    begin(kAllAtOnce);
    for (const auto& [name, group] : nodes_) {
      const auto marks = cluster_.marks.find(name);
      if (marks == cluster_.marks.end() || marks->second != render::marks(spec_, *group)) {
        add(label_node, name, reason_to_label(inputs, *group, marks == cluster_.marks.end() ? Marks{} : marks->second));
      }
    }
  }

  const Spec& spec_;
  const Cluster& cluster_;
  const Observed& observed_;
  const std::vector<WantedNode> nodes_;
  std::map<std::string, const RosterEntry*> roster_;
};

}  // namespace

Plan plan_creation(const Inputs& inputs) { return Creation(inputs).plan; }

}  // namespace slipway::plan
