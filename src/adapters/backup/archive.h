// A backup as a file: a tar of manifest.json, state.json and etcd.db, compressed by zstd and encrypted by age.
#pragma once

#include <stop_token>

#include "adapters/os/files.h"
#include "core/model/backup.h"

namespace slipway::backup {

// `state` is a stored StoreCopy. The manifest's size and digest are filled in here.
void write_archive(const os::Path& file, const std::string& recipient, const Strings& ssh_recipients,
                   BackupManifest manifest, const std::string& state, const os::Path& snapshot,
                   const std::stop_token& stop = {});

struct Contents {
  BackupManifest manifest;
  StoreCopy state;
  os::Path snapshot;
};

// Reads all of it, and unpacks the snapshot into `folder`. Throws an Error of kind `invalid` unless it is whole.
Contents open_archive(const os::Pieces& archive, const Secret& key, const os::Path& folder);

}  // namespace slipway::backup
