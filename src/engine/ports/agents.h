// The nodes' agents, as the engine reaches them.
#pragma once

#include <optional>

#include "core/model/observed.h"

namespace slipway::ports {

class Agents {
 public:
  virtual ~Agents() = default;

  virtual NodeStatus status(const RosterEntry& node) = 0;
  virtual NodeState state(const RosterEntry& node) = 0;
  virtual Vitals vitals(const RosterEntry& node) = 0;
  // Throws, of kind `unavailable`, unless each of these components runs and answers its health check.
  virtual void check_health(const RosterEntry& node, const Strings& components) = 0;
  // APIs that a controller's apiserver has been asked for, each with the minor that removes it.
  virtual StringMap doomed_apis(const RosterEntry& node) = 0;

  // Makes the agent refuse every earlier holder of the lock. Returns the newest fence that it has seen.
  virtual Fence fence(const RosterEntry& node) = 0;
  // Verifies the config's staged programs, and has each read its flags. Changes nothing.
  virtual void rehearse(const NodeConfig& config) = 0;
  // Returns once the node has saved it. Making it true is then the agent's work.
  virtual void configure(const NodeConfig& config, const std::vector<SecretFile>& secrets, Trial trial) = 0;
  // Each ends a trial, if there is one.
  virtual void keep_config(const RosterEntry& node) = 0;
  virtual void revert_config(const RosterEntry& node) = 0;
  // The agent makes way for a program that was staged as "slipway".
  virtual void upgrade(const RosterEntry& node, const std::string& sha256) = 0;

  // A founding is obeyed once in a node's life. A joining sets old data aside. Either may be repeated.
  virtual void bootstrap_etcd(const RosterEntry& node, const EtcdBootstrap& bootstrap) = 0;
  virtual EtcdView etcd(const RosterEntry& node) = 0;
  // Through that node's member. A refusal by etcd is of kind `unavailable`, since most of them pass.
  virtual void change_etcd(const RosterEntry& node, const EtcdChange& change) = 0;
  // Keeps a backup on that node, for the programs of that revision, and returns its id.
  virtual std::string snapshot_etcd(const RosterEntry& node, int revision) = 0;

  // Throws unless the cluster's DNS answers that node through its Service.
  virtual void check_dns(const RosterEntry& node) = 0;
  // Imports an archive that was staged as "image.tar".
  virtual void load_image(const RosterEntry& node, const std::string& sha256) = 0;
};

}  // namespace slipway::ports
