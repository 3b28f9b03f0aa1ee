#include "adapters/backup/controller.h"

#include <malloc.h>

#include <algorithm>
#include <mutex>

#include "adapters/backup/archive.h"
#include "adapters/etcd/snapshot.h"
#include "adapters/http/outbound.h"
#include "adapters/os/process.h"
#include "base/error.h"
#include "base/log.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"

namespace slipway::backup {
namespace {

constexpr int kKeptBeforeUpgrades = 3;
// What is left for etcd, whose disk this most likely is.
constexpr int64_t kReserve = int64_t{256} << 20;
constexpr int64_t kLeastBudget = int64_t{128} << 20;

os::Path last_file() { return layout::kData + "/last-backup"; }

std::string read_state() {
  if (!os::exists(layout::kStoreCopy))
    throw Error(ErrorKind::unavailable, "this controller has no copy of the store yet; `slipway apply` gives it one");
  return os::read_file(layout::kStoreCopy);
}

// The last that worked, unless an upgrade has begun since: the data may already be in the newer release's form.
int revision_for(const Cluster& cluster) {
  const Revision* good = cluster.last_good();
  const auto is_same = [&](const std::string& name) {
    return good->assets.program(name).version.minor == cluster.history.back().assets.program(name).version.minor;
  };
  return good != nullptr && is_same(component::kApiserver) && is_same(component::kEtcd) ? good->number
                                                                                        : cluster.revision;
}

int64_t database_size() { return os::size_of(layout::kEtcdData + "/member/snap/db"); }

void check_room(const os::Path& folder, int64_t size) {
  os::make_directories(folder, 0700);
  if (const int64_t free = os::free_space(folder); free < size + kReserve) {
    throw Error(ErrorKind::failed, "a backup needs {} free in {}, which has {}", format_size(size + kReserve),
                folder.native(), format_size(free));
  }
}

struct FolderRoom {
  int64_t capacity = 0;  // of its disk
  int64_t used = 0;      // by its files
  int64_t spare = 0;     // what more they may take; less than zero if the disk is too full already
};

FolderRoom room_in(const os::Path& folder) {
  os::make_directories(folder, 0700);
  std::error_code unknown;
  FolderRoom room{static_cast<int64_t>(std::filesystem::space(folder, unknown).capacity)};
  for (const auto& [file, size] : folder_storage(folder)->sizes()) room.used += size;
  // The kubelet evicts pods when a tenth of its disk is left.
  room.spare = os::free_space(folder) - std::max(room.capacity * 3 / 20, 3 * database_size() + kReserve);
  return room;
}

// A worker's config has no say.
BackupSpec backup_spec(const NodeConfig& config) {
  return config.controller ? config.controller->backup.spec : BackupSpec();
}

// The read comes first, so that a member which is cut off does not pass its old data off as the latest.
etcd::SnapshotStatus save_snapshot(const NodeConfig& config, const os::Path& file, const std::stop_token& stop) {
  const std::string pem = layout::certificate("agent-etcd-client");
  const std::string etcdctl = layout::kBin + "/etcdctl";
  const auto run = [&](Strings argv, Duration limit) {
    argv.insert(argv.begin(),
                {etcdctl, fmt::format("--endpoints=https://127.0.0.1:{}", config.controller->etcd_client_port),
                 "--cacert=" + layout::authority(authority::kEtcd), "--cert=" + pem, "--key=" + pem});
    os::run_checked({argv}, {limit, stop});
  };
  try {
    run({"get", "health"}, 1min);
  } catch (const Error& error) {
    throw Error(ErrorKind::unavailable, "etcd on {} cannot serve a quorum read: {}", config.node.name, error.what());
  }
  run({"snapshot", "save", file}, 15min);
  etcd::verify_checksum(file);
  const std::string etcdutl = layout::kBin + "/etcdutl";
  return etcd::inspect(config.links.contains(etcdutl) ? etcdutl : etcdctl, file, {15min, stop});
}

Secret proxy_url() {
  const Strings lines = words(os::read_file_if_present(layout::kProxyEnvironment).value_or(""));
  return lines.empty() ? Secret() : Secret(lines[0].substr(lines[0].find('=') + 1));
}

}  // namespace

os::TempDir scratch() {
  os::make_directories(layout::kScratch, 0700);
  return os::TempDir(layout::kScratch);
}

BackupEntry make(const NodeConfig& config, const std::string& kind, int revision, const os::Path& folder,
                 const std::stop_token& stop) {
  // One at a time, and no two in a second, since the time is their name.
  static std::mutex mutex;
  static int64_t latest = 0;
  std::unique_lock lock(mutex, std::defer_lock);
  if (!poll_until({1h, stop}, [&] { return lock.try_lock(); }))
    throw Error(stop.stop_requested() ? ErrorKind::cancelled : ErrorKind::unavailable, "another backup is being made");
  poll_until(2s, [] { return unix_time() != latest; });
  const WallClock::time_point now = WallClock::now();
  latest = WallClock::to_time_t(now);

  const std::string text = read_state();
  const auto state = decode_stored<StoreCopy>(text, layout::kStoreCopy);
  if (state.keys.generation < config.key_generation || state.cluster.era != config.era)
    throw Error(ErrorKind::unavailable,
                "this controller's copy of the store is old; `slipway apply` gives it a new one");
  check_room(layout::kScratch, 3 * database_size());
  const os::Path snapshot = folder / "etcd.db";
  const etcd::SnapshotStatus status = save_snapshot(config, snapshot, stop);
  if (decode_stored<StoreCopy>(read_state(), layout::kStoreCopy).keys.generation != state.keys.generation)
    throw Error(ErrorKind::unavailable, "the cluster's keys changed during the snapshot");

  BackupEntry entry{.cluster_id = config.cluster_id,
                    .era = config.era,
                    .time = compact_timestamp(now),
                    .node = config.node.name,
                    .kind = kind};
  entry.file = file_name(state.cluster.name, entry);
  entry.where = folder / entry.file;
  write_archive(
      entry.where, state.keys.backup_recipient, state.ssh_recipients,
      {short_timestamp(now), entry.node, kind, revision != 0 ? revision : revision_for(state.cluster), status.revision},
      text, snapshot, stop);
  os::remove_tree(snapshot);
  entry.size = os::size_of(entry.where);
  return entry;
}

BackupEntry make_and_keep(const NodeConfig& config, const std::string& kind, int revision,
                          const std::stop_token& stop) {
  const os::TempDir folder = scratch();
  BackupEntry entry = make(config, kind, revision, folder.path(), stop);
  const auto storage = storage_for(config, kind);
  storage->put(entry.file, entry.where, stop);
  ::malloc_trim(0);
  entry.where = storage->where(entry.file);
  log("saved {} ({})", entry.where, format_size(entry.size));
  if (kind != backup_kind::kBeforeUpgrade) os::write_file(last_file(), std::to_string(unix_time()));
  if (kind == backup_kind::kBeforeUpgrade) prune(*storage, entry, {kKeptBeforeUpgrades});
  if (kind == backup_kind::kScheduled) prune(*storage, entry, {backup_spec(config).keep, budget(config)});
  return entry;
}

std::unique_ptr<BackupStorage> storage_for(const NodeConfig& config, const std::string& kind) {
  if (kind == backup_kind::kBeforeUpgrade) return folder_storage(layout::kSnapshots);
  if (!backup_spec(config).is_bucket()) return folder_storage(backup_spec(config).to);
  const BackupConfig& backup = config.controller->backup;
  return spec_storage(backup.spec, Secret(os::read_file(layout::kBackupCredentials)),
                      {proxy_url(), backup.no_proxy, backup.trusted});
}

BackupList list(const NodeConfig& config) {
  BackupList found{entries_on(*storage_for(config, backup_kind::kBeforeUpgrade))};
  try {
    std::ranges::move(entries_on(*storage_for(config, backup_kind::kManual)), std::back_inserter(found.entries));
  } catch (const Error& error) {
    found.problem = error.what();
  }
  return found;
}

int64_t budget(const NodeConfig& config) {
  const BackupSpec spec = backup_spec(config);
  if (spec.is_bucket()) return Retention().budget;
  const FolderRoom room = room_in(spec.to);
  // A folder that the spec names may be a disk of their own.
  const int64_t share = spec.to == BackupSpec().to ? room.capacity / 10 : room.capacity;
  return std::max(kLeastBudget, std::min(share, room.used + room.spare));
}

void check_room_for_copy(const NodeConfig& config, int64_t size) {
  const std::string folder = backup_spec(config).to;
  check_room(folder, size + database_size());
  // A scheduled one takes the place of an older one, which goes only afterwards.
  if (const FolderRoom room = room_in(folder); room.spare < 0 && room.used + size > std::max(kLeastBudget, 2 * size))
    throw Error(ErrorKind::failed, "the disk of {} has too little room left for more backups", folder);
}

void hear_of_backup(int64_t time) {
  // One from the future means that the clock has been put back.
  if (time > last_kept() || (time > 0 && last_kept() > unix_time())) os::write_file(last_file(), std::to_string(time));
}

int64_t last_kept() { return parse_integer(trim(os::read_file_if_present(last_file()).value_or(""))).value_or(0); }

}  // namespace slipway::backup
