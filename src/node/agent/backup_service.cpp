// The routes that make, read and restore backups: backup_handlers() of node/agent/handler.h.
#include <fcntl.h>
#include "adapters/backup/controller.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/agent/backup_sharing.h"
#include "node/agent/era.h"
#include "node/agent/etcd_member.h"
#include "node/agent/etcd_restore.h"
#include "node/agent/handler.h"

namespace slipway::agent {
namespace {

// A copy, since a backup may outlast the config, and the next one waits for its readers.
NodeConfig config_of(const Agent& agent) { return controller(agent)->config(); }

int64_t number_in(Body body, const std::string& key) { return parse_integer(decode<StringMap>(body)[key]).value_or(0); }

std::string before_upgrade(Agent& agent, Body body) {
  const NodeConfig config = config_of(agent);
  const auto revision = static_cast<int>(number_in(body, "revision"));
  const BackupEntry entry = backup::make_and_keep(config, backup_kind::kBeforeUpgrade, revision);
  return encode(StringMap{{"id", entry.id()}});
}

void keep_store_copy(Agent& agent, Body body) {
  const auto runtime = agent.runtime();
  if (runtime && decode_stored<StoreCopy>(body, "the copy").keys.generation < runtime->config().key_generation)
    throw Error(ErrorKind::conflict, "the node has later keys than this store, which must be an old copy");
  os::write_file(layout::kStoreCopy, body, 0600);
}

std::string list_backups(Agent& agent, Body) {
  const NodeConfig config = configured(agent)->config();
  return encode(backup::list(config));
}

std::string make_backup(Agent& agent, Body) {
  const NodeConfig config = config_of(agent);
  const BackupEntry entry = backup::make_and_keep(config, backup_kind::kManual);
  // If that fails, the agent's own loop tries again, and reports it.
  share_backups(config, config.controller->roster);
  return encode(entry);
}

void remove_backup(Agent& agent, Body body) {
  const auto wanted = decode<BackupEntry>(body);
  const auto storage = backup::storage_for(configured(agent)->config(), wanted.kind);
  if (storage->sizes().contains(wanted.file)) storage->remove(wanted.file);
}

void hand_over_backups(Agent& agent, Body body) {
  const auto runtime = agent.runtime();
  // One that was never configured has none.
  if (!runtime) return;
  const std::string problem = share_backups(config_of(agent), decode<std::vector<RosterEntry>>(body));
  if (!problem.empty()) throw Error(ErrorKind::conflict, "no other node has taken its backups: {}", problem);
}

std::string take_backups(Agent& agent, Body body) { return receive_backups(configured(agent)->config(), body); }

http::Response export_backup(Agent& agent, Body) {
  const NodeConfig config = config_of(agent);
  const os::TempDir folder = backup::scratch();
  const BackupEntry entry = backup::make(config, backup_kind::kManual, 0, folder.path());
  // The file goes with its folder, and its bytes with this descriptor.
  const auto file = std::make_shared<os::Fd>(os::open_file(entry.where, O_RDONLY));
  http::Response response = http::file_response(fmt::format("/proc/self/fd/{}", file->get()));
  response.source = [file, read = response.source](const http::BodySink& sink) { read(sink); };
  return response;
}

http::Response read_backup(Agent& agent, Body body) {
  const auto wanted = decode<BackupEntry>(body);
  const std::shared_ptr<backup::BackupStorage> storage = backup::storage_for(configured(agent)->config(), wanted.kind);
  const auto sizes = storage->sizes();
  if (!sizes.contains(wanted.file)) throw Error(ErrorKind::conflict, "it no longer has {}", wanted.file);
  return {.source = [storage, wanted](const http::BodySink& sink) { storage->get(wanted.file, sink); },
          .size = sizes.at(wanted.file),
          .content_type = "application/octet-stream"};
}

void take_piece(Agent&, Body body) {
  const size_t end = body.find('\n');
  const auto offset = parse_integer(std::string_view(body).substr(0, end));
  if (end == std::string::npos || !offset) throw Error(ErrorKind::invalid, "a piece starts with its offset");
  receive_snapshot(*offset, std::string_view(body).substr(end + 1));
}

std::string prepare(Agent& agent, Body body) {
  return encode(
      StringMap{{"bumped", prepare_data(decode<EtcdRestore>(body), agent.enrolment().node) ? "true" : "false"}});
}

void halt(Agent& agent, Body body) {
  halt_for(number_in(body, "era"), [&] { agent.wake(); });
}

void adopt(Agent&, Body body) { adopt_data(number_in(body, "era")); }
void forget(Agent& agent, Body body) { forget_keys(config_of(agent), decode<Strings>(body)); }

}  // namespace

const std::vector<Handler>& backup_handlers() {
  static const std::vector<Handler> handlers = {
      {protocol::kSnapshot, before_upgrade},
      {protocol::kPutStoreCopy, silently<keep_store_copy>},
      {protocol::kBackups, list_backups},
      {protocol::kMakeBackup, make_backup},
      {protocol::kExportBackup, export_backup},
      {protocol::kReadBackup, read_backup},
      {protocol::kRemoveBackup, silently<remove_backup>},
      {protocol::kHandOverBackups, silently<hand_over_backups>},
      {protocol::kShareBackups, take_backups},
      {protocol::kSharedBackup,
       [](Agent& agent, Body body) { return http::file_response(offered_backup(config_of(agent), body)); }},
      {protocol::kSendSnapshot, silently<take_piece>},
      {protocol::kPrepare, prepare},
      {protocol::kHalt, silently<halt>},
      {protocol::kSalvage, [](Agent&, Body) { return http::file_response(halted_database()); }},
      {protocol::kAdopt, silently<adopt>},
      {protocol::kForget, silently<forget>},
      {protocol::kEra,
       [](Agent&, Body) {
         return encode(StringMap{{"era", std::to_string(latest_era())}});
       }},
  };
  return handlers;
}

}  // namespace slipway::agent
