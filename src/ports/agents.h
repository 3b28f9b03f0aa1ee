// The nodes' agents, as the engine reaches them.
#pragma once

#include <optional>

#include "model/observed.h"

namespace slipway::ports {

class Agents {
 public:
  virtual ~Agents() = default;

  virtual NodeStatus status(const RosterEntry& node) = 0;
  // Nothing until the node has been configured.
  virtual std::optional<NodeConfig> config(const RosterEntry& node) = 0;
  // Returns once the node has saved it. Making it true is then the agent's work.
  virtual void configure(const NodeConfig& config, const std::vector<SecretFile>& secrets) = 0;
  // Obeyed once in a node's life. The same command may be repeated; another is refused.
  virtual void bootstrap_etcd(const RosterEntry& node, const EtcdBootstrap& bootstrap) = 0;
  virtual EtcdView etcd(const RosterEntry& node) = 0;
  // Throws unless the cluster's DNS answers that node through its Service.
  virtual void check_dns(const RosterEntry& node) = 0;
  // Imports an archive that was staged as "image.tar".
  virtual void load_image(const RosterEntry& node, const std::string& sha256) = 0;
};

}  // namespace slipway::ports
