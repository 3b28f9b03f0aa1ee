#include "adapters/etcd/snapshot.h"

#include "adapters/os/process.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::etcd {
namespace {

constexpr off_t kDigestSize = 32;
// An era is at least the time in seconds, so no earlier era can have reached its first revision, whichever backup that
// one began from: etcd does not sustain so many writes a second.
constexpr int64_t kRevisionsPerSecond = 10'000;

}  // namespace

void verify_checksum(const os::Path& snapshot) {
  off_t left = os::size_of(snapshot) - kDigestSize;
  const std::string expected = left > 0 ? to_hex(os::read_range(snapshot, left, kDigestSize)) : "";
  Sha256 hash;
  os::read_chunks(snapshot, [&](std::string_view piece) {
    hash.add(piece.substr(0, std::max<off_t>(left, 0)));
    left -= std::ssize(piece);
  });
  if (hash.hex() != expected) throw Error(ErrorKind::failed, "etcd's snapshot does not match its own checksum");
}

SnapshotStatus inspect(const os::Path& tool, const os::Path& snapshot, const Deadline& deadline) {
  const Json status =
      parse_json(os::run_checked({{tool, "snapshot", "status", "--write-out=json", snapshot}}, deadline));
  return {dig_number(status, "/revision"), dig_number(status, "/totalKey")};
}

bool restore(const EtcdRestore& order, const std::string& name, const os::Path& snapshot, const os::Path& data) {
  Strings members;
  for (const auto& [member, url] : order.peer_urls) members.push_back(member + "=" + url);
  Strings argv = {order.tool,
                  "snapshot",
                  "restore",
                  snapshot,
                  "--data-dir=" + data.native(),
                  "--name=" + name,
                  "--initial-cluster=" + join(members, ","),
                  "--initial-advertise-peer-urls=" + order.peer_urls.at(name),
                  fmt::format("--initial-cluster-token=slipway-{}", order.era)};
  if (order.salvaged) argv.emplace_back("--skip-hash-check");
  const bool bumps = contains(os::run({{order.tool, "snapshot", "restore", "--help"}}, 1min).out, "--bump-revision");
  if (bumps) {
    const int64_t bump = order.era * kRevisionsPerSecond - inspect(order.tool, snapshot, 15min).revision;
    argv.push_back(fmt::format("--bump-revision={}", std::max<int64_t>(bump, 1)));
    argv.emplace_back("--mark-compacted");
  }
  os::run_checked({argv}, 30min);
  return bumps;
}

}  // namespace slipway::etcd
