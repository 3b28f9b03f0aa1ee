#include "node/agent/backup_sharing.h"

#include <fcntl.h>

#include <mutex>

#include "adapters/backup/controller.h"
#include "adapters/pki/certificates.h"
#include "adapters/pki/keys.h"
#include "adapters/protocol/api.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/guarded.h"
#include "base/json.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "core/model/retention.h"

namespace slipway::agent {
namespace {

constexpr off_t kSharedPiece = off_t{1} << 20;

Guarded<std::string>& sharing_problem() {
  static Guarded<std::string> problem;
  return problem;
}

std::string sharing_text(const std::string& cluster_id, const std::string& receiver, const std::string& order,
                         std::string_view bytes) {
  return compact(Json::array({"slipway backups", cluster_id, receiver, order, sha256_hex(bytes)}));
}

class Holder {
 public:
  Holder(const NodeConfig& config, const RosterEntry& node, std::stop_token stop)
      : config_(config),
        node_(node),
        stop_(std::move(stop)),
        key_(os::read_file(layout::authority_key(authority::kAgents))),
        client_(http::server_at({node.addresses.front(), kAgentPort},
                                http::Credentials{os::read_file(layout::authority(authority::kAgents))})) {}

  // `own` is oldest first.
  void bring_up_to_date(const std::vector<BackupEntry>& own) {
    const auto held = decode<BackupList>(send({{"action", "list"}}, {}, 5s));
    const auto has = [](const std::vector<BackupEntry>& entries, const BackupEntry& entry) {
      return std::ranges::count(entries, entry.file, &BackupEntry::file) > 0;
    };
    std::vector<BackupEntry> all = own;
    std::ranges::copy_if(held.entries, std::back_inserter(all), [&](const auto& entry) { return !has(own, entry); });
    std::ranges::stable_sort(all, {}, &BackupEntry::time);
    const BackupEntry& newest = *std::ranges::max_element(own, {}, [](const BackupEntry& entry) {
      return std::tuple(entry.kind == backup_kind::kScheduled, entry.era, entry.time);
    });
    const std::set<std::string> surplus =
        newest.kind == backup_kind::kScheduled
            ? surplus_backups(all, newest, {config_.controller->backup.spec.keep, held.budget})
            : std::set<std::string>();

    for (auto entry = own.rbegin(); entry != own.rend(); ++entry) {
      if (!surplus.contains(entry->file) && !has(held.entries, *entry)) put(*entry, entry == own.rbegin());
    }
    for (const BackupEntry& entry : held.entries) {
      if (surplus.contains(entry.file)) send({{"action", "remove"}, {"file", entry.file}}, {}, 1min);
    }
  }

 private:
  void put(const BackupEntry& entry, bool is_latest) {
    for (off_t offset = 0; offset < entry.size; offset += kSharedPiece) {
      const std::string bytes = os::read_range(entry.where, offset, kSharedPiece);
      // It has just been dropped.
      if (bytes.empty()) return;
      send({{"action", "put"},
            {"file", entry.file},
            {"offset", offset},
            {"size", entry.size},
            {"kept", is_latest ? backup::last_kept() : 0}},
           bytes, 10min);
    }
  }

  std::string send(Json order, const std::string& bytes, Duration limit) {
    order.update({{"from", config_.node.name}, {"era", config_.era}});
    const std::string text = compact(order);
    const std::string signature = pki::sign(key_, sharing_text(config_.cluster_id, node_.name, text, bytes));
    return protocol::call(client_, protocol::kShareBackups, {limit, stop_},
                          compact({{"order", text}, {"signature", signature}}) + "\n" + bytes);
  }

  const NodeConfig& config_;
  const RosterEntry& node_;
  std::stop_token stop_;
  Secret key_;
  http::Client client_;
};

std::vector<BackupEntry> backups_to_share(const NodeConfig& config) {
  if (config.controller->backup.spec.is_bucket()) return {};
  std::vector<BackupEntry> own = backup::entries_on(*backup::storage_for(config, backup_kind::kManual));
  std::erase_if(own, [&](const BackupEntry& entry) { return entry.cluster_id != config.cluster_id; });
  return own;
}

void receive_backup_piece(const NodeConfig& config, const Json& order, std::string_view bytes) {
  const os::Path partial = os::Path(layout::kScratch) / ("backup-from-" + dig_text(order, "/from"));
  const int64_t size = dig_number(order, "/size");
  if (dig_number(order, "/offset") == 0) {
    os::remove_tree(partial);
    backup::check_room_for_copy(config, size);
  }
  if (os::size_of(partial) != dig_number(order, "/offset"))
    throw Error(ErrorKind::conflict, "a piece of the backup came out of turn");
  os::write_all(os::open_file(partial, O_WRONLY | O_CREAT | O_APPEND).get(), bytes, partial.native());
  if (os::size_of(partial) != size) return;
  backup::storage_for(config, backup_kind::kManual)->put(dig_text(order, "/file"), partial, {});
  os::remove_tree(partial);
  backup::hear_of_backup(dig_number(order, "/kept"));
}

}  // namespace

std::string share_backups(const NodeConfig& config, const std::vector<RosterEntry>& nodes,
                          const std::stop_token& stop) {
  // A holder takes one file at a time from each sender.
  static std::mutex mutex;
  std::unique_lock lock(mutex, std::defer_lock);
  if (!poll_until({1h, stop}, [&] { return lock.try_lock(); })) return "they are still being copied";
  const std::vector<BackupEntry> own = backups_to_share(config);
  Strings failures;
  bool is_shared = own.empty();
  for (const RosterEntry& node : own.empty() ? std::vector<RosterEntry>() : backup_holders(nodes)) {
    if (node.name == config.node.name || (is_shared && node.role == Role::worker)) continue;
    try {
      Holder(config, node, stop).bring_up_to_date(own);
      is_shared = true;
    } catch (const Error& error) {
      failures.push_back(node.name + ": " + error.what());
    }
  }
  return is_shared ? "" : join(failures, "; ");
}

void keep_backups_shared(BackgroundTask& task, const NodeConfig& config) {
  Strings shared;
  auto shared_at = SteadyClock::now();
  for (int failures = 0; sleep_for(2s, task.stop());) {
    Strings files;
    for (const BackupEntry& entry : backups_to_share(config)) files.push_back(entry.file);
    if (files == shared && since(shared_at) < (failures > 0 ? 5s : 60s)) continue;
    const std::string problem = share_backups(config, config.controller->roster, task.stop());
    failures = problem.empty() ? 0 : failures + 1;
    // A holder may only be starting.
    sharing_problem().set(failures > 2 ? problem : "");
    shared = std::move(files);
    shared_at = SteadyClock::now();
    task.succeeded();
  }
}

std::string backup_sharing_problem() { return sharing_problem().get(); }

std::string receive_backups(const NodeConfig& config, const std::string& body) {
  const size_t end = std::min(body.find('\n'), body.size());
  auto head = decode<StringMap>(std::string_view(body).substr(0, end));
  const std::string_view bytes = std::string_view(body).substr(std::min(end + 1, body.size()));
  if (!pki::is_signed_by_any(os::read_file(layout::authority(authority::kAgents)),
                             sharing_text(config.cluster_id, config.node.name, head["order"], bytes),
                             head["signature"]))
    throw Error(ErrorKind::denied, "the message is not signed by a controller");
  const Json order = parse_json(head["order"]);
  if (dig_number(order, "/era") < config.era) throw Error(ErrorKind::denied, "the sender is from before a restore");
  if (config.controller && config.controller->backup.spec.is_bucket())
    throw Error(ErrorKind::conflict, "its backups go to a bucket");
  if (contains(dig_text(order, "/file") + dig_text(order, "/from"), "/"))
    throw Error(ErrorKind::invalid, "that is not a backup's name");

  const auto storage = backup::storage_for(config, backup_kind::kManual);
  const std::string action = dig_text(order, "/action");
  if (action == "list") return encode(BackupList{backup::entries_on(*storage), "", backup::budget(config)});
  if (action == "remove") storage->remove(dig_text(order, "/file"));
  if (action == "put") receive_backup_piece(config, order, bytes);
  return "{}";
}

}  // namespace slipway::agent
