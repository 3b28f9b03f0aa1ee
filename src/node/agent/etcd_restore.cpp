#include "node/agent/etcd_restore.h"

#include <fcntl.h>
#include <unistd.h>

#include "adapters/etcd/snapshot.h"
#include "adapters/supervisor/supervisor.h"
#include "base/error.h"
#include "core/model/layout.h"
#include "core/model/node_config.h"
#include "node/agent/era.h"
#include "node/agent/etcd_founding.h"

namespace slipway::agent {
namespace {

const std::string kPrepared = "for-";

os::Path received() { return layout::kScratch + "/received.db"; }
os::Path prepared(int64_t era) { return fmt::format("{}/{}{}", layout::kEtcdData, kPrepared, era); }

bool runs(const std::string& name) { return supervisor::recorded_process(layout::kProcesses, name).has_value(); }

void require_halted() {
  if (runs(component::kEtcd)) throw Error(ErrorKind::unavailable, "this node's etcd has not stopped");
}

}  // namespace

void receive_snapshot(off_t offset, std::string_view bytes) {
  os::make_directories(layout::kScratch, 0700);
  const os::Fd file = os::open_file(received(), O_WRONLY | O_CREAT | O_APPEND | (offset == 0 ? O_TRUNC : 0));
  if (os::size_of(received()) != offset) throw Error(ErrorKind::unavailable, "a piece of the snapshot is out of turn");
  try {
    os::write_all(file.get(), bytes, received().native());
  } catch (const Error&) {
    os::remove_tree(received());
    throw;
  }
}

bool prepare_data(const EtcdRestore& order, const std::string& node) {
  // Those that were never adopted are copies of a snapshot that the operator still has.
  for (const std::string& name : os::list_directory(layout::kEtcdData)) {
    if (name.starts_with(kPrepared)) os::remove_tree(layout::kEtcdData + "/" + name);
  }
  const os::TempDir folder(layout::kScratch);
  const os::Path snapshot = folder.path() / "snapshot.db";
  os::move_path(received(), snapshot);
  if (os::sha256_of_file(snapshot) != order.sha256) throw Error(ErrorKind::unavailable, "the snapshot arrived damaged");
  os::make_directories(layout::kEtcdData, 0700);
  const os::Path partial = prepared(order.era).native() + ".part";
  bool bumped = false;
  try {
    bumped = etcd::restore(order, node, snapshot, partial);
  } catch (const Error&) {
    // The room may be what the running etcd needs.
    os::remove_tree(partial);
    throw;
  }
  checked(::syncfs(os::open_file(partial, O_RDONLY).get()), "sync", partial.native());
  os::move_path(partial / "member", prepared(order.era));
  os::remove_tree(partial);
  return bumped;
}

void halt_for(int64_t era, const std::function<void()>& wake) {
  hear_of_era(era);
  const bool ended = poll_until(90s, [&] {
    wake();
    cut_off_api();
    return !runs(component::kEtcd) && !runs(component::kApiserver);
  });
  if (!ended) throw Error(ErrorKind::unavailable, "this node's control plane has not stopped");
}

os::Path halted_database() {
  require_halted();
  os::Path database = layout::kEtcdData + "/member/snap/db";
  if (!os::exists(database)) throw Error(ErrorKind::invalid, "it has no data of etcd's");
  return database;
}

void adopt_data(int64_t era) {
  if (os::exists(prepared(era))) {
    require_halted();
    set_data_aside(std::to_string(era));
    os::move_path(prepared(era), layout::kEtcdData + "/member");
  } else if (!has_etcd_data()) {
    throw Error(ErrorKind::conflict, "it has not been sent the snapshot");
  }
  note_data_era(era);
}

}  // namespace slipway::agent
