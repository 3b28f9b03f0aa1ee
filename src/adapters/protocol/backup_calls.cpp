// The part of AgentsClient that makes, reads and restores backups.
#include "adapters/protocol/api.h"
#include "adapters/protocol/client.h"
#include "core/codec/codec.h"

namespace slipway::protocol {
namespace {

std::string era_body(int64_t era) { return encode(StringMap{{"era", std::to_string(era)}}); }

}  // namespace

void AgentsClient::put_store_copy(const RosterEntry& node, const std::string& copy) {
  call(client(node), kPutStoreCopy, 5s + 1s * (copy.size() >> 17), copy, fence_());
}

BackupList AgentsClient::backups(const RosterEntry& node) {
  return decode<BackupList>(call(client(node), kBackups, 90s));
}

BackupEntry AgentsClient::make_backup(const RosterEntry& node) {
  return decode<BackupEntry>(call(client(node), kMakeBackup, 2h));
}

void AgentsClient::export_backup(const RosterEntry& node, const http::BodySink& sink) {
  download(client(node), kExportBackup, "", sink, 30min);
}

void AgentsClient::read_backup(const RosterEntry& node, const BackupEntry& entry, const http::BodySink& sink) {
  download(client(node), kReadBackup, encode(entry), sink, 6min);
}

void AgentsClient::remove_backup(const RosterEntry& node, const BackupEntry& entry) {
  call(client(node), kRemoveBackup, 90s, encode(entry));
}

void AgentsClient::hand_over_backups(const RosterEntry& node, const std::vector<RosterEntry>& heirs) {
  call(client(node), kHandOverBackups, 2h, encode(heirs));
}

void AgentsClient::prepare(const RosterEntry& node, const EtcdRestore& order, const os::Path& snapshot) {
  constexpr off_t kPiece = off_t{2} << 20;
  for (off_t offset = 0, size = os::size_of(snapshot); offset < size; offset += kPiece)
    call(client(node), kSendSnapshot, 5min, std::to_string(offset) + "\n" + os::read_range(snapshot, offset, kPiece),
         fence_());
  call(client(node), kPrepare, 1h, encode(order), fence_());
}

void AgentsClient::halt(const RosterEntry& node, int64_t era) {
  call(client(node), kHalt, 2min, era_body(era), fence_());
}

std::string AgentsClient::salvage(const RosterEntry& node, const os::Path& file) {
  os::remove_tree(file);
  os::write_pieces(file, [&](const http::BodySink& sink) { download(client(node), kSalvage, "", sink); });
  return os::sha256_of_file(file);
}

void AgentsClient::adopt(const RosterEntry& node, int64_t era) {
  call(client(node), kAdopt, 1min, era_body(era), fence_());
}

void AgentsClient::forget(const RosterEntry& node, const Strings& prefixes) {
  call(client(node), kForget, 1min, encode(prefixes), fence_());
}

}  // namespace slipway::protocol
