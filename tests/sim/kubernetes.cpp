// kubernetes_of() of ports.h.
#include "base/json.h"
#include "core/render/manifests.h"
#include "ports.h"

namespace slipway::sim {
namespace {

class Kubernetes : public ports::Kubernetes {
 public:
  explicit Kubernetes(World& world) : world_(world) {}

  void check_takes_objects() override {
    world_.travel();
    need_api();
  }

  void check_ready() override {
    check_takes_objects();
    world_.chaos.api_refuses_until_ready = false;
  }

  std::map<std::string, KubeNode> nodes() override {
    check_ready();
    std::map<std::string, KubeNode> found;
    for (const auto& [name, object] : world_.objects) found[name] = object.state;
    return found;
  }

  std::string dns_failure() override { return ""; }
  bool dns_rolled_out() override { return true; }
  Strings network_policies() override { return {}; }
  bool has_dns_record() override { return true; }
  Strings cautions(const Strings&) override { return {}; }
  std::string controller_heartbeat() override { return check_ready(), std::to_string(world_.clock.now().count()); }
  std::string run_pod(const std::string&) override { return check_ready(), ""; }

  Strings reissue_token_secrets() override { return check_ready(), Strings{}; }
  std::vector<KeyHolder> key_holders(const std::string&) override { return check_ready(), std::vector<KeyHolder>{}; }
  void roll_workload(const std::string&, const std::string&) override { check_ready(); }

  size_t rewrite_secrets() override {
    change("rewrite Secrets", [&] {
      world_.ciphers_in_etcd.clear();
      for (const auto& [name, host] : world_.hosts) {
        if (host.processes.contains(component::kApiserver))
          world_.ciphers_in_etcd.insert(host.processes.at(component::kApiserver).ciphers.front());
      }
    });
    return 1;
  }

  void apply(const std::string& manifest) override {
    if (world_.chaos.api_refuses_until_ready) throw Error(ErrorKind::failed, "there is no such namespace");
    const std::string id = render::identity_of(manifest);
    change("apply " + id, [&] { world_.manifests[id] = manifest; });
  }

  void remove(const std::string& manifest) override {
    const std::string id = render::identity_of(manifest);
    change("delete " + id, [&] { world_.manifests.erase(id); });
  }

  void remove_node(const std::string& node) override {
    change("delete Node " + node, [&] {
      world_.objects.erase(node);
      world_.cordoned_by_operator.erase(node);
      world_.out_of_service.erase(node);
    });
  }

  void cordon(const std::string& node, ports::Cordon wanted) override {
    using enum ports::Cordon;
    const bool closing = wanted == on || wanted == borrow;
    change((closing ? "cordon " : "uncordon ") + node, [&] {
      if (!world_.objects.contains(node)) return;
      NodeObject& object = world_.objects[node];
      if ((wanted == borrow && object.cordoned) || (wanted == give_back && !object.state.borrowed)) return;
      object.cordoned = closing;
      object.state.borrowed = wanted == borrow;
      world_.out_of_service.erase(node);
      if (closing) world_.out_of_service.insert(node);
      world_.most_out_of_service = std::max(world_.most_out_of_service, world_.out_of_service.size());
    });
  }

  bool mark(const std::string& node, const Marks& old, const Marks& wanted) override {
    check_ready();
    if (!world_.objects.contains(node)) return false;
    change("label " + node, [&] {
      NodeObject& object = world_.objects[node];
      for (const auto& [key, value] : old.labels) object.state.labels.erase(key);
      for (const auto& [key, value] : wanted.labels) object.state.labels[key] = value;
      for (const Taint& taint : old.taints) std::erase(object.taints, taint);
      object.taints.insert(object.taints.end(), wanted.taints.begin(), wanted.taints.end());
    });
    return true;
  }

  void delete_pods(const std::string& node, ports::Pods which) override {
    change("delete pods of " + node, [&] {
      if (which == ports::Pods::all && world_.objects.contains(node)) world_.objects[node].pods = 0;
    });
  }

  care::ClusterSnapshot snapshot(ports::SnapshotOf) override {
    check_ready();
    care::ClusterSnapshot snapshot;
    for (const auto& [name, object] : world_.objects) {
      snapshot.nodes[name] = {.name = name,
                              .conditions = {{"Ready", object.state.ready ? "True" : "Unknown"}},
                              .cordoned = object.cordoned,
                              .held = object.cordoned && !object.state.borrowed};
    }
    for (const auto& [name, node] : world_.volumes) {
      const Json rule = {{"key", "kubernetes.io/hostname"}, {"operator", "In"}, {"values", {node}}};
      snapshot.volumes.push_back({name, "", Json::array({{{"matchExpressions", Json::array({rule})}}})});
    }
    return snapshot;
  }

  Strings evict(const std::string& node) override {
    check_ready();
    if (!world_.objects.contains(node) || world_.objects[node].pods == 0) return {};
    --world_.objects[node].pods;
    return {"a pod is stopping"};
  }

 private:
  void need_api() const {
    if (!world_.has_api()) throw Error(ErrorKind::unavailable, "the API is down");
  }

  void change(const std::string& what, const std::function<void()>& effect) {
    world_.act(what, [&] {
      need_api();
      effect();
    });
  }

  World& world_;
};

}  // namespace

std::unique_ptr<ports::Kubernetes> kubernetes_of(World& world) { return std::make_unique<Kubernetes>(world); }

}  // namespace slipway::sim
