#include "adapters/assets/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "adapters/os/process.h"
#include "adapters/os/user.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

constexpr mode_t kBlobMode = 0555;

// A run that was killed leaves its scratch folders. No live one is a day old.
void sweep(const os::Path& folder) {
  for (const std::string& name : os::list_directory(folder)) {
    std::error_code gone;
    const auto changed = std::filesystem::last_write_time(folder / name, gone);
    if (gone || std::filesystem::file_time_type::clock::now() - changed < 24h) continue;
    try {
      os::remove_tree(folder / name);
    } catch (const Error&) {
      // Another user's, or another run is sweeping it too. It costs only space.
    }
  }
}

}  // namespace

os::Path default_cache_directory() {
  if (std::string chosen = os::environment("SLIPWAY_CACHE"); !chosen.empty()) return chosen;
  if (os::is_root()) return kSystemCache;
  const os::Path base = os::environment("XDG_CACHE_HOME");
  return (base.is_absolute() ? base : os::invoking_home() / ".cache") / "slipway";
}

Cache::Cache(const os::Path& directory, http::Outbound outbound)
    : directory_(std::filesystem::absolute(directory)), outbound_(std::move(outbound)) {}

os::Path Cache::blob_path(const std::string& sha256) const {
  if (!is_sha256_hex(sha256)) throw Error(ErrorKind::invalid, "\"{}\" is not a SHA-256 digest", sha256);
  return directory_ / "sha256" / sha256;
}

Cache::State Cache::check(const std::string& sha256) const {
  const os::Path path = blob_path(sha256);
  if (std::scoped_lock lock(mutex_); good_.contains(sha256)) return State::good;
  struct stat info {};
  if (::stat(path.c_str(), &info) != 0) return State::missing;
  if (!S_ISREG(info.st_mode) || os::sha256_of_file(path) != sha256) return State::damaged;
  // A cache that was copied or unpacked may have lost its modes.
  if ((info.st_mode & 07777) != kBlobMode) ::chmod(path.c_str(), kBlobMode);
  std::scoped_lock lock(mutex_);
  good_.insert(sha256);
  return State::good;
}

void Cache::discard(const std::string& sha256) const { ::unlink(blob_path(sha256).c_str()); }

os::Path Cache::verified(const std::string& sha256) const {
  const State state = check(sha256);
  if (state == State::good) return blob_path(sha256);
  throw Error(ErrorKind::failed, "the cached file {} is {}", blob_path(sha256).native(),
              state == State::missing ? "missing" : "damaged")
      .next("run the command again to fetch it anew");
}

std::string Cache::add(const std::function<void(const Sink&)>& produce) {
  const os::TempDir folder = scratch();
  const os::Path staged = folder.path() / "blob";
  Sha256 hash;
  {
    // No fsync: a blob that a power cut tears fails its next check.
    const os::Fd file = os::open_file(staged, O_WRONLY | O_CREAT | O_EXCL);
    produce([&](std::string_view bytes) {
      hash.add(bytes);
      os::write_all(file.get(), bytes, staged.native());
    });
    checked(::fchmod(file.get(), kBlobMode), "set the mode of", staged.native());
  }
  std::string sha256 = hash.hex();
  // A good copy stays, so that clusters go on sharing one file.
  if (check(sha256) == State::good) return sha256;
  const os::Path path = blob_path(sha256);
  os::make_directories(path.parent_path());
  checked(::rename(staged.c_str(), path.c_str()), "store", path.native());
  std::scoped_lock lock(mutex_);
  good_.insert(sha256);
  return sha256;
}

std::string Cache::add_file(const os::Path& file) {
  return add([&](const Sink& sink) { os::read_chunks(file, sink); });
}

os::TempDir Cache::scratch() const {
  sweep(directory_ / "tmp");
  return os::TempDir(directory_ / "tmp");
}

}  // namespace slipway::assets
