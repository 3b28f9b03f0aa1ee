#include "protocol/client.h"

#include "codec/codec.h"

namespace slipway::protocol {

http::Client& AgentsClient::client(const RosterEntry& node) {
  const Endpoint agent{node.addresses.front(), kAgentPort};
  const auto connect = [this, agent](const Deadline& deadline) { return dial_(agent, deadline); };
  const std::scoped_lock lock(mutex_);
  // The certificate must be for the node's name: another node that has its address is not it.
  return clients_.try_emplace(node.name, http::Server{node.name, kAgentPort, tls_, connect}).first->second;
}

NodeStatus AgentsClient::status(const RosterEntry& node) { return decode<NodeStatus>(call(client(node), kStatus, 5s)); }

std::optional<NodeConfig> AgentsClient::config(const RosterEntry& node) {
  return decode<std::optional<NodeConfig>>(call(client(node), kGetConfig, 5s));
}

void AgentsClient::configure(const NodeConfig& config, const std::vector<SecretFile>& secrets) {
  call(client(config.node), kPutConfig, 60s, encode_delivery({config, secrets}));
}

void AgentsClient::bootstrap_etcd(const RosterEntry& node, const EtcdBootstrap& bootstrap) {
  call(client(node), kBootstrap, 30s, encode(bootstrap));
}

EtcdView AgentsClient::etcd(const RosterEntry& node) { return decode<EtcdView>(call(client(node), kEtcd, 8s)); }

void AgentsClient::check_dns(const RosterEntry& node) { call(client(node), kDns, 5s); }

void AgentsClient::load_image(const RosterEntry& node, const std::string& sha256) {
  call(client(node), kLoadImage, 31min, encode(StringMap{{"sha256", sha256}}));
}

}  // namespace slipway::protocol
