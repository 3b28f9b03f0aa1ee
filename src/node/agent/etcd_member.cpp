#include "node/agent/etcd_member.h"

#include "adapters/etcd/gateway.h"
#include "adapters/os/socket.h"
#include "base/error.h"
#include "core/model/layout.h"

namespace slipway::agent {
namespace {

Endpoint own_member(const NodeConfig& config) {
  if (config.find(component::kEtcd) == nullptr)
    throw Error(ErrorKind::unavailable, "{} runs no etcd", config.node.name);
  return {IpAddress::loopback(), config.controller->etcd_client_port};
}

template <typename Call>
auto ask_etcd(const NodeConfig& config, Call call) {
  try {
    return call(own_member(config), etcd_credentials());
  } catch (const Error& error) {
    throw Error(ErrorKind::unavailable, "etcd: {}", error.what());
  }
}

}  // namespace

http::Credentials etcd_credentials() {
  const std::string pem = os::read_file(layout::certificate("agent-etcd-client"));
  return {os::read_file(layout::authority(authority::kEtcd)), pem, Secret(pem)};
}

EtcdView etcd_view(const NodeConfig& config) { return {ask_etcd(config, etcd::view).members, config.era}; }

void change_etcd(const NodeConfig& config, const EtcdChange& change) {
  // A learner can catch up over connections that it opens itself. As a voter it has to be reachable as well.
  if (change.kind == EtcdChange::Kind::promote) {
    with_context("its peer port cannot be reached from " + config.node.name,
                 [&] { os::connect_tcp(change.peer.value(), 2s); });
  }
  ask_etcd(config, [&](const Endpoint& member, const http::Credentials& credentials) {
    etcd::change(member, credentials, change);
  });
}

void forget_keys(const NodeConfig& config, const Strings& prefixes) {
  for (const std::string& prefix : prefixes) {
    ask_etcd(config,
             [&](const Endpoint& member, const http::Credentials& own) { etcd::delete_prefix(member, own, prefix); });
  }
}

}  // namespace slipway::agent
