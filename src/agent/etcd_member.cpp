#include "agent/etcd_member.h"

#include "base/encoding.h"
#include "base/error.h"
#include "etcd/gateway.h"
#include "model/layout.h"
#include "os/process.h"
#include "os/socket.h"

namespace slipway::agent {
namespace {

constexpr size_t kSnapshotsKept = 3;
constexpr off_t kDigestSize = 32;

Endpoint own_member(const NodeConfig& config) {
  if (config.find(component::kEtcd) == nullptr)
    throw Error(ErrorKind::unavailable, "{} runs no etcd", config.node.name);
  return {IpAddress::loopback(), config.controller->etcd_client_port};
}

template <typename Call>
auto ask(const NodeConfig& config, Call call) {
  try {
    const std::string pem = os::read_file(layout::certificate("agent-etcd-client"));
    return call(own_member(config),
                http::Credentials{os::read_file(layout::authority(authority::kEtcd)), pem, Secret(pem)});
  } catch (const Error& error) {
    throw Error(ErrorKind::unavailable, "etcd: {}", error.what());
  }
}

// A snapshot ends with the SHA-256 of all that comes before.
void verify_snapshot(const os::Path& file) {
  off_t left = os::size_of(file) - kDigestSize;
  const std::string expected = left > 0 ? to_hex(os::read_range(file, left, kDigestSize)) : "";
  Sha256 hash;
  os::read_chunks(file, [&](std::string_view piece) {
    hash.add(piece.substr(0, std::max<off_t>(left, 0)));
    left -= std::ssize(piece);
  });
  if (hash.hex() != expected) throw Error(ErrorKind::failed, "etcd's snapshot does not match its own checksum");
}

}  // namespace

EtcdView etcd_view(const NodeConfig& config) { return ask(config, etcd::view); }

void change_etcd(const NodeConfig& config, const EtcdChange& change) {
  // A learner can catch up over connections that it opens itself. As a voter it has to be reachable as well.
  if (change.kind == EtcdChange::Kind::promote) {
    with_context("its peer port cannot be reached from " + config.node.name,
                 [&] { os::connect_tcp(change.peer.value(), 2s); });
  }
  ask(config,
      [&](const Endpoint& member, const http::Credentials& credentials) { etcd::change(member, credentials, change); });
}

os::Path snapshot_etcd(const NodeConfig& config) {
  os::make_directories(layout::kSnapshots, 0700);
  const os::TempDir scratch(layout::kData);
  const os::Path fresh = scratch.path() / "snapshot.db";
  const std::string pem = layout::certificate("agent-etcd-client");
  os::run_checked(
      {{layout::kBin + "/etcdctl", "--endpoints=https://" + own_member(config).str(),
        "--cacert=" + layout::authority(authority::kEtcd), "--cert=" + pem, "--key=" + pem, "snapshot", "save", fresh}},
      15min);
  verify_snapshot(fresh);

  std::string time = format_timestamp(WallClock::now()).substr(0, 19);
  std::erase_if(time, [](char c) { return c == ':' || c == '-'; });
  os::Path file = fmt::format("{}/{}Z-before-upgrade.db", layout::kSnapshots, time);
  checked(::rename(fresh.c_str(), file.c_str()), "save", file.native());
  Strings names = os::list_directory(layout::kSnapshots);
  std::erase_if(names, [](const std::string& name) { return !name.ends_with("Z-before-upgrade.db"); });
  for (size_t i = 0; i + kSnapshotsKept < names.size(); ++i) {
    if (names[i] != file.filename()) os::remove_tree(file.parent_path() / names[i]);
  }
  return file;
}

}  // namespace slipway::agent
