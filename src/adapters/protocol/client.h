// The engine's Agents port, over the agents' real API.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "adapters/os/process.h"
#include "adapters/protocol/api.h"
#include "adapters/protocol/pieces.h"
#include "core/model/backup.h"
#include "core/model/probe.h"
#include "engine/ports/agents.h"
#include "engine/ports/machines.h"

namespace slipway::protocol {

// How the provider opens a connection to a node's agent.
using Dial = std::function<os::Fd(const RosterEntry&, const Deadline&)>;

class AgentsClient : public ports::Agents {
 public:
  // `fence` gives that of the caller's lock.
  AgentsClient(const http::Credentials& credentials, Dial dial, std::function<Fence()> fence)
      : tls_(http::TlsContext::client(credentials)), dial_(std::move(dial)), fence_(std::move(fence)) {}

  NodeStatus status(const RosterEntry& node) override;
  NodeState state(const RosterEntry& node) override;
  void check_health(const RosterEntry& node, const Strings& components) override;
  StringMap doomed_apis(const RosterEntry& node) override;
  Fence fence(const RosterEntry& node) override;
  void rehearse(const NodeConfig& config) override;
  void configure(const NodeConfig& config, const std::vector<SecretFile>& secrets, Trial trial) override;
  void keep_config(const RosterEntry& node) override;
  void revert_config(const RosterEntry& node) override;
  void upgrade(const RosterEntry& node, const std::string& sha256) override;
  void bootstrap_etcd(const RosterEntry& node, const EtcdBootstrap& bootstrap) override;
  EtcdView etcd(const RosterEntry& node) override;
  void change_etcd(const RosterEntry& node, const EtcdChange& change) override;
  std::string snapshot_etcd(const RosterEntry& node, int revision) override;
  Vitals vitals(const RosterEntry& node) override;
  void check_dns(const RosterEntry& node) override;
  // Runs the node's probe. Empty if its agent is from a release that has none.
  std::optional<ProbeResult> probe(const RosterEntry& node);
  void load_image(const RosterEntry& node, const std::string& sha256) override;

  // Sends those that the node lacks.
  void stage(const RosterEntry& node, const std::vector<ports::StagedFile>& files);
  // Throws an Error of kind `conflict` if the node has no such file.
  void fetch(const RosterEntry& node, const std::string& sha256, const std::string& name, const http::BodySink& sink);
  // As root, with no input.
  os::Output run(const RosterEntry& node, const Strings& argv, Duration limit);
  void restart(const RosterEntry& node, const Strings& components) override;
  std::vector<RosterEntry> joined(const RosterEntry& controller);

  // In backup_calls.cpp. Each is as adapters/protocol/api.h says.
  void put_store_copy(const RosterEntry& node, const std::string& copy);
  BackupList backups(const RosterEntry& node);
  BackupEntry make_backup(const RosterEntry& node);
  void export_backup(const RosterEntry& node, const http::BodySink& sink);
  void read_backup(const RosterEntry& node, const BackupEntry& entry, const http::BodySink& sink);
  void remove_backup(const RosterEntry& node, const BackupEntry& entry);
  void hand_over_backups(const RosterEntry& node, const std::vector<RosterEntry>& heirs) override;
  void prepare(const RosterEntry& node, const EtcdRestore& order, const os::Path& snapshot) override;
  void halt(const RosterEntry& node, int64_t era) override;
  std::string salvage(const RosterEntry& node, const os::Path& file) override;
  void adopt(const RosterEntry& node, int64_t era) override;
  void forget(const RosterEntry& node, const Strings& prefixes) override;

 private:
  http::Client& client(const RosterEntry& node);
  // One for all the uploads that are under way.
  std::shared_ptr<PieceMaker> piece_maker();

  http::TlsContext tls_;
  Dial dial_;
  std::function<Fence()> fence_;
  std::mutex mutex_;
  std::map<std::string, http::Client> clients_;
  std::weak_ptr<PieceMaker> piece_maker_;
};

}  // namespace slipway::protocol
