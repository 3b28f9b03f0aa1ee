// The engine's Agents port, over the agents' real API.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "ports/agents.h"
#include "protocol/api.h"

namespace slipway::protocol {

// How the provider opens a connection to one of its machines.
using Dial = std::function<os::Fd(const Endpoint&, const Deadline&)>;

class AgentsClient : public ports::Agents {
 public:
  AgentsClient(const http::Credentials& credentials, Dial dial)
      : tls_(http::TlsContext::client(credentials)), dial_(std::move(dial)) {}

  NodeStatus status(const RosterEntry& node) override;
  std::optional<NodeConfig> config(const RosterEntry& node) override;
  void configure(const NodeConfig& config, const std::vector<SecretFile>& secrets) override;
  void bootstrap_etcd(const RosterEntry& node, const EtcdBootstrap& bootstrap) override;
  EtcdView etcd(const RosterEntry& node) override;
  void check_dns(const RosterEntry& node) override;
  void load_image(const RosterEntry& node, const std::string& sha256) override;

 private:
  http::Client& client(const RosterEntry& node);

  http::TlsContext tls_;
  Dial dial_;
  std::mutex mutex_;
  std::map<std::string, http::Client> clients_;
};

}  // namespace slipway::protocol
