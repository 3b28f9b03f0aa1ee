#include "node/agent/backup_sharing.h"

#include <mutex>

#include "adapters/backup/controller.h"
#include "adapters/pki/certificates.h"
#include "adapters/pki/keys.h"
#include "adapters/protocol/api.h"
#include "base/error.h"
#include "base/guarded.h"
#include "base/json.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "core/model/retention.h"

namespace slipway::agent {
namespace {

Guarded<std::string>& sharing_problem() {
  static Guarded<std::string> problem;
  return problem;
}

http::Client agent_at(const IpAddress& address) {
  return http::Client(
      http::server_at({address, kAgentPort}, http::Credentials{os::read_file(layout::authority(authority::kAgents))}));
}

std::string sharing_text(const std::string& cluster_id, const std::string& order) {
  return compact(Json::array({"slipway backups", cluster_id, order}));
}

// Throws unless a controller of this era or a later one has signed it.
Json signed_order(const NodeConfig& config, const std::string& body) {
  auto message = decode<StringMap>(body);
  if (!pki::is_signed_by_any(os::read_file(layout::authority(authority::kAgents)),
                             sharing_text(config.cluster_id, message["order"]), message["signature"]))
    throw Error(ErrorKind::denied, "the message is not signed by a controller");
  Json order = parse_json(message["order"]);
  if (dig_number(order, "/era") < config.era) throw Error(ErrorKind::denied, "the sender is from before a restore");
  if (config.controller && config.controller->backup.spec.is_bucket())
    throw Error(ErrorKind::conflict, "its backups go to a bucket");
  if (contains(dig_text(order, "/file"), "/")) throw Error(ErrorKind::invalid, "that is not a backup's name");
  return order;
}

class Holder {
 public:
  Holder(const NodeConfig& config, const RosterEntry& node, std::stop_token stop)
      : config_(config),
        node_(node),
        stop_(std::move(stop)),
        key_(os::read_file(layout::authority_key(authority::kAgents))),
        client_(agent_at(node.addresses.front())) {}

  // `own` is oldest first.
  void bring_up_to_date(const std::vector<BackupEntry>& own) {
    const auto held = decode<BackupList>(send({{"action", "list"}}, 5s));
    std::vector<BackupEntry> all = own;
    std::ranges::copy_if(held.entries, std::back_inserter(all), [&](const auto& entry) { return !has(own, entry); });
    std::ranges::stable_sort(all, {}, &BackupEntry::time);
    // The holder may be ahead of this controller. One from the future means that a clock has been put back.
    const std::string soon = compact_timestamp(WallClock::now() + 5min);
    const auto rank = [&](const BackupEntry& entry) {
      const bool counts =
          entry.cluster_id == config_.cluster_id && entry.kind == backup_kind::kScheduled && entry.time < soon;
      return std::tuple(counts, entry.era, entry.time);
    };
    const BackupEntry& newest = *std::ranges::max_element(all, {}, rank);
    const std::set<std::string> surplus =
        std::get<0>(rank(newest)) ? surplus_backups(all, newest, {config_.controller->backup.spec.keep, held.budget})
                                  : std::set<std::string>();

    for (auto entry = own.rbegin(); entry != own.rend(); ++entry) {
      if (!surplus.contains(entry->file) && !has(held.entries, *entry)) put(*entry, entry == own.rbegin());
    }
    for (const BackupEntry& entry : held.entries) {
      if (surplus.contains(entry.file)) send({{"action", "remove"}, {"file", entry.file}}, 1min);
    }
  }

  // For a worker that no longer has to hold any. It keeps those that this controller lacks.
  void relieve(const std::vector<BackupEntry>& own) {
    for (const BackupEntry& entry : decode<BackupList>(send({{"action", "list"}}, 5s)).entries) {
      if (has(own, entry)) send({{"action", "remove"}, {"file", entry.file}}, 1min);
    }
  }

 private:
  static bool has(const std::vector<BackupEntry>& entries, const BackupEntry& entry) {
    return std::ranges::count(entries, entry.file, &BackupEntry::file) > 0;
  }

  void put(const BackupEntry& entry, bool is_latest) {
    send({{"action", "fetch"},
          {"file", entry.file},
          {"size", entry.size},
          {"from", config_.node.addresses.front().str()},
          {"kept", is_latest ? backup::last_kept() : 0}},
         2h);
  }

  std::string send(Json order, Duration limit) {
    order.update({{"to", node_.name}, {"era", config_.era}});
    const std::string text = compact(order);
    const std::string signature = pki::sign(key_, sharing_text(config_.cluster_id, text));
    return protocol::call(client_, protocol::kShareBackups, {limit, stop_},
                          compact({{"order", text}, {"signature", signature}}));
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

// Those that held the second copies while this controller was the only one.
void relieve_workers(const NodeConfig& config, const std::stop_token& stop) {
  const std::vector<BackupEntry> own = backups_to_share(config);
  std::vector<RosterEntry> nodes = config.controller->roster;
  const auto is_peer = [&](const RosterEntry& node) {
    return node.role == Role::controller && node.name != config.node.name;
  };
  if (std::erase_if(nodes, is_peer) == 0 || own.empty()) return;
  for (const RosterEntry& node : backup_holders(nodes)) {
    try {
      if (node.role == Role::worker) Holder(config, node, stop).relieve(own);
    } catch (const Error&) {
      // It is asked again when this controller next gets a config, or starts.
    }
  }
}

// The signed message is also what entitles this node to the file.
void fetch_backup(const NodeConfig& config, const Json& order, const std::string& message) {
  // Two controllers may offer the same one.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const auto storage = backup::storage_for(config, backup_kind::kManual);
  const std::string file = dig_text(order, "/file");
  if (!storage->has(file)) {
    backup::check_room_for_copy(config, dig_number(order, "/size"));
    http::Client sender = agent_at(IpAddress::parse(dig_text(order, "/from")).value());
    os::write_pieces(storage->where(file), [&](const http::BodySink& sink) {
      protocol::download(sender, protocol::kSharedBackup, message, sink);
    });
  }
  backup::hear_of_backup(dig_number(order, "/kept"));
}

}  // namespace

std::string share_backups(const NodeConfig& config, const std::vector<RosterEntry>& nodes,
                          const std::stop_token& stop) {
  // A second caller would only offer the same files again.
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
  bool has_relieved = false;
  for (int failures = 0; sleep_for(2s, task.stop());) {
    Strings files;
    for (const BackupEntry& entry : backups_to_share(config)) files.push_back(entry.file);
    if (files == shared && since(shared_at) < (failures > 0 ? 5s : 60s)) continue;
    const std::string problem = share_backups(config, config.controller->roster, task.stop());
    failures = problem.empty() ? 0 : failures + 1;
    // A holder may only be starting.
    sharing_problem().set(failures > 2 ? problem : "");
    if (problem.empty() && !files.empty() && !std::exchange(has_relieved, true)) relieve_workers(config, task.stop());
    shared = std::move(files);
    shared_at = SteadyClock::now();
    task.succeeded();
  }
}

std::string backup_sharing_problem() { return sharing_problem().get(); }

std::string receive_backups(const NodeConfig& config, const std::string& body) {
  const Json order = signed_order(config, body);
  if (dig_text(order, "/to") != config.node.name) throw Error(ErrorKind::denied, "the message is for another node");
  const auto storage = backup::storage_for(config, backup_kind::kManual);
  const std::string action = dig_text(order, "/action");
  if (action == "list") return encode(BackupList{backup::entries_on(*storage), "", backup::budget(config)});
  if (action == "remove") storage->remove(dig_text(order, "/file"));
  if (action == "fetch") fetch_backup(config, order, body);
  return "{}";
}

os::Path offered_backup(const NodeConfig& config, const std::string& body) {
  const Json order = signed_order(config, body);
  if (dig_text(order, "/action") != "fetch") throw Error(ErrorKind::denied, "the message offers no backup");
  return backup::storage_for(config, backup_kind::kManual)->where(dig_text(order, "/file"));
}

}  // namespace slipway::agent
