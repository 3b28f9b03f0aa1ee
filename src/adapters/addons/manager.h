// The engine's port for add-ons, over a real cluster.
#pragma once

#include "adapters/addons/renderer.h"

namespace slipway::addons {

struct Connection {
  std::shared_ptr<kube::Client> client;
  std::optional<KeyPair> authority;  // absent before the first apply to a cluster that was built elsewhere
  WithKubeconfig with_kubeconfig;
  std::optional<Version> version;  // of such a cluster
};

class Manager : public ports::Addons {
 public:
  // `connect` throws an Error of kind `denied` for someone who lacks the cluster's keys.
  Manager(Outside outside, std::function<Connection(const Cluster&)> connect)
      : outside_(std::move(outside)), connect_(std::move(connect)) {}

  Plan plan(const Spec& spec, const Cluster& cluster, const PlanOptions& options) override;
  void perform(const Step& step, const ports::Pacing& pacing) override;
  void put_dns(const Cluster& cluster, const Strings& manifests, const ports::Pacing& pacing) override;

  // One add-on's hooks and objects, as an apply would have them.
  std::vector<Json> objects(Spec spec, const Cluster& cluster, const std::string& name, bool with_secrets);

 private:
  // Returns why the cluster cannot be asked, if it cannot.
  // `spec` gets the release that a cluster which was built elsewhere really runs, or its cloud's facts.
  std::string look(Spec& spec, const Cluster& cluster);
  void render(const Spec& spec, const std::vector<AddonSpec>& addons);
  void claim(const std::string& name, Plan& plan);
  void add_removals(const PlanOptions& options);
  void add_steps(Plan& plan);

  Outside outside_;
  std::function<Connection(const Cluster&)> connect_;
  Connection connection_;
  Generated generated_;
  Renderer renderer_;
  bool has_planned_ = false;

  // Of the latest plan.
  std::string tenant_;  // the cluster's name, if it was built elsewhere
  ClusterSnapshot snapshot_;
  StringMap built_in_;  // the owners of the objects that no add-on of the spec may give
  std::map<std::string, Goal> goals_;
  std::map<std::string, Strings> secrets_;  // the generated ones, by add-on
  StringMap owners_;                        // the add-on that gives each object, by its key
  std::set<std::string> claims_;
};

}  // namespace slipway::addons
