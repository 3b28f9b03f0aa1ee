// Programs and image archives on this host, each stored under its SHA-256 and checked before use.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "adapters/http/outbound.h"
#include "adapters/os/files.h"

namespace slipway::assets {

constexpr const char* kSystemCache = "/var/cache/slipway";

// $SLIPWAY_CACHE; else /var/cache/slipway for root; else slipway under $XDG_CACHE_HOME or ~/.cache.
os::Path default_cache_directory();

// Takes bytes piece by piece.
using Sink = std::function<void(std::string_view)>;

// Safe for several threads and processes. A blob is never changed in place, so it may be hard-linked elsewhere.
class Cache {
 public:
  explicit Cache(const os::Path& directory, http::Outbound outbound = {});

  // The blob's path. Throws if it is missing or damaged. This object hashes a good blob only once.
  os::Path verified(const std::string& sha256) const;

  enum class State { good, missing, damaged };
  State check(const std::string& sha256) const;
  // Without reading it. One that a power cut has left empty does not count.
  bool has(const std::string& sha256) const { return os::size_of(blob_path(sha256)) > 0; }
  // Removes a blob that is damaged, if it can, so that has() no longer vouches for it.
  void discard(const std::string& sha256) const;

  // Stores what `produce` gives to its sink, in place of a damaged copy if there is one. Returns the digest.
  std::string add(const std::function<void(const Sink&)>& produce);
  std::string add_file(const os::Path& file);

  // A folder for work in progress, on the cache's file system.
  os::TempDir scratch() const;
  const os::Path& directory() const { return directory_; }
  // How whatever fills it reaches its source.
  const http::Outbound& outbound() const { return outbound_; }

 private:
  os::Path blob_path(const std::string& sha256) const;

  os::Path directory_;
  http::Outbound outbound_;
  mutable std::mutex mutex_;
  mutable std::set<std::string> good_;
};

}  // namespace slipway::assets
