// From a spec to what each node should be.
#pragma once

#include "core/model/node_config.h"
#include "core/render/certificates.h"

namespace slipway::render {

// The cluster must have its authorities, assets and site, and every node in its roster.
NodeConfig node_config(const Spec& spec, const Cluster& cluster, const RosterEntry& node);

// node_config() for many nodes. A group's workers differ in little, so the rest is rendered once.
class Renderer {
 public:
  Renderer(const Spec& spec, const Cluster& cluster)
      : spec_(spec), cluster_(cluster), policy_(issuing_policy(spec, cluster)) {}
  NodeConfig config(const RosterEntry& node);

 private:
  const Spec& spec_;
  const Cluster& cluster_;
  IssuingPolicy policy_;
  std::map<std::tuple<std::string, Traits, Placement>, NodeConfig> models_;
};

// The keys that controllers hold. They travel beside a NodeConfig, never in it.
std::vector<SecretFile> controller_secrets(const ClusterKeys& keys);

EtcdBootstrap etcd_bootstrap(const Spec& spec, const Cluster& cluster);

// Where the apiservers listen.
std::vector<Endpoint> api_backends(const Spec& spec, const Cluster& cluster);

// What a group's nodes carry: the spec's, and those that follow from their role.
Marks marks(const Spec& spec, const NodeGroup& group);
std::vector<Taint> taints(const Spec& spec, const NodeGroup& group);

// How often each node checks each apiserver. It doubles with the cluster, so that an apiserver gets at most 80 checks
// a second however many nodes there are.
Duration check_interval(size_t nodes);

}  // namespace slipway::render
