// The nodes' agents, as the engine reaches them.
#pragma once

#include <filesystem>
#include <optional>

#include "core/model/backup.h"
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
  // Has a controller send its backups to those nodes. Throws an Error of kind `conflict` unless one has them all.
  virtual void hand_over_backups(const RosterEntry& node, const std::vector<RosterEntry>& heirs) = 0;

  // Throws unless the cluster's DNS answers that node through its Service.
  virtual void check_dns(const RosterEntry& node) = 0;
  // Returns once they have ended. The agent starts them again.
  virtual void restart(const RosterEntry& node, const Strings& components) = 0;

  // Sends a controller the snapshot, which it unpacks beside the data that it has. Nothing that runs is touched.
  virtual void prepare(const RosterEntry& node, const EtcdRestore& order, const std::filesystem::path& snapshot) = 0;
  // Stops its control plane, which stays down until it has both the data and a config of that era.
  virtual void halt(const RosterEntry& node, int64_t era) = 0;
  // Copies the database of a halted member into the file, and returns its SHA-256.
  virtual std::string salvage(const RosterEntry& node, const std::filesystem::path& file) = 0;
  // Sets its data aside, and puts the data that was prepared in its place.
  virtual void adopt(const RosterEntry& node, int64_t era) = 0;
  // Deletes etcd's keys under these prefixes.
  virtual void forget(const RosterEntry& node, const Strings& prefixes) = 0;

  // Imports an archive that was staged as "image.tar".
  virtual void load_image(const RosterEntry& node, const std::string& sha256) = 0;
};

}  // namespace slipway::ports
