// Folders that are kept in the cache for later clusters, and checked before each use.
#pragma once

#include <string>

#include "adapters/os/files.h"

namespace slipway::local {

// Makes `to`, of hard links where the file system allows and otherwise of copies.
void link_tree(const os::Path& from, const os::Path& to);

// It only saves work, so nothing that goes wrong in it is an error. Safe for several processes.
class KeptTrees {
 public:
  static constexpr size_t kLimit = 4;

  explicit KeptTrees(os::Path folder) : folder_(std::move(folder)) {}

  // In place of any other of that key, which is a SHA-256. Those that were used longest ago make room.
  void keep(const std::string& key, const os::Path& tree) const;
  // Makes `to` only if what it would hold is exactly what was kept.
  bool take(const std::string& key, const os::Path& to) const;

 private:
  os::Path folder_;
};

}  // namespace slipway::local
