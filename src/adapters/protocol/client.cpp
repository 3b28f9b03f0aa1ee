#include "adapters/protocol/client.h"

#include "base/encoding.h"
#include "base/error.h"
#include "core/codec/codec.h"

namespace slipway::protocol {

http::Client& AgentsClient::client(const RosterEntry& node) {
  const Endpoint agent{node.addresses.front(), kAgentPort};
  const auto connect = [this, node](const Deadline& deadline) { return dial_(node, deadline); };
  const std::scoped_lock lock(mutex_);
  // The certificate must be for the node's name: another node that has its address is not it.
  return clients_.try_emplace(node.name + " " + agent.str(), http::Server{node.name, kAgentPort, tls_, connect})
      .first->second;
}

NodeStatus AgentsClient::status(const RosterEntry& node) { return decode<NodeStatus>(call(client(node), kStatus, 5s)); }

NodeState AgentsClient::state(const RosterEntry& node) { return decode<NodeState>(call(client(node), kState, 5s)); }

void AgentsClient::check_health(const RosterEntry& node, const Strings& components) {
  call(client(node), kHealth, 10s, encode(components));
}

StringMap AgentsClient::doomed_apis(const RosterEntry& node) {
  return decode<StringMap>(call(client(node), kDoomedApis, 30s));
}

Fence AgentsClient::fence(const RosterEntry& node) {
  return decode<Fence>(call(client(node), kFence, 5s, encode(fence_())));
}

void AgentsClient::rehearse(const NodeConfig& config) { call(client(config.node), kRehearse, 5min, encode(config)); }

void AgentsClient::configure(const NodeConfig& config, const std::vector<SecretFile>& secrets, Trial trial) {
  call(client(config.node), kPutConfig, 60s, encode_delivery({config, secrets, trial}), fence_());
}

void AgentsClient::keep_config(const RosterEntry& node) { call(client(node), kKeepConfig, 30s, {}, fence_()); }

void AgentsClient::revert_config(const RosterEntry& node) { call(client(node), kRevertConfig, 60s, {}, fence_()); }

void AgentsClient::upgrade(const RosterEntry& node, const std::string& sha256) {
  call(client(node), kUpgrade, 60s, encode(StringMap{{"sha256", sha256}}), fence_());
}

void AgentsClient::restart(const RosterEntry& node, const Strings& components) {
  call(client(node), kRestart, 60s, encode(components), fence_());
}

void AgentsClient::bootstrap_etcd(const RosterEntry& node, const EtcdBootstrap& bootstrap) {
  call(client(node), kBootstrap, 30s, encode(bootstrap), fence_());
}

void AgentsClient::change_etcd(const RosterEntry& node, const EtcdChange& change) {
  call(client(node), kChangeEtcd, 20s, encode(change), fence_());
}

std::string AgentsClient::snapshot_etcd(const RosterEntry& node, int revision) {
  const std::string body = encode(StringMap{{"revision", std::to_string(revision)}});
  return decode<StringMap>(call(client(node), kSnapshot, 30min, body, fence_()))["id"];
}

Vitals AgentsClient::vitals(const RosterEntry& node) { return decode<Vitals>(call(client(node), kVitals, 5s)); }

EtcdView AgentsClient::etcd(const RosterEntry& node) { return decode<EtcdView>(call(client(node), kEtcd, 10s)); }

void AgentsClient::check_dns(const RosterEntry& node) { call(client(node), kDns, 5s); }

void AgentsClient::load_image(const RosterEntry& node, const std::string& sha256) {
  call(client(node), kLoadImage, 31min, encode(StringMap{{"sha256", sha256}}));
}

std::shared_ptr<PieceMaker> AgentsClient::piece_maker() {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<PieceMaker> maker = piece_maker_.lock();
  if (!maker) piece_maker_ = maker = std::make_shared<PieceMaker>();
  return maker;
}

void AgentsClient::stage(const RosterEntry& node, const std::vector<ports::StagedFile>& files) {
  StringMap sizes;
  for (const ports::StagedFile& file : files)
    sizes[file.sha256 + "/" + file.name] = std::to_string(os::size_of(file.source));
  auto lacking = decode<Strings>(call(client(node), kLacking, 30s, encode(sizes)));
  const std::shared_ptr<PieceMaker> maker = piece_maker();
  for (const ports::StagedFile& file : files) {
    if (std::erase(lacking, file.sha256 + "/" + file.name) == 0) continue;
    const off_t size = os::size_of(file.source);
    for (off_t offset = 0; offset == 0 || offset < size; offset += kPieceSize)
      call(client(node), kUpload, 5min, maker->body(file, offset));
  }
}

void AgentsClient::fetch(const RosterEntry& node, const std::string& sha256, const std::string& name,
                         const http::BodySink& sink) {
  download(client(node), kDownload, encode(StringMap{{"asset", sha256 + "/" + name}}), sink);
}

os::Output AgentsClient::run(const RosterEntry& node, const Strings& argv, Duration limit) {
  Strings body = {std::to_string(limit / 1s)};
  body.insert(body.end(), argv.begin(), argv.end());
  auto reply = decode<StringMap>(call(client(node), kRun, limit + 10s, encode(body)));
  return {static_cast<int>(parse_integer(reply["code"]).value_or(1)), from_base64(reply["out"]),
          from_base64(reply["err"])};
}

std::vector<RosterEntry> AgentsClient::joined(const RosterEntry& controller) {
  return decode<std::vector<RosterEntry>>(call(client(controller), kJoined, 15s));
}

}  // namespace slipway::protocol
