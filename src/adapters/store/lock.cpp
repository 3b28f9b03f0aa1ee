#include "adapters/store/lock.h"

#include <fcntl.h>
#include <unistd.h>

#include "adapters/os/user.h"
#include "adapters/store/claim.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/codec/codec.h"

namespace slipway::store {
namespace {

constexpr const char* kClaim = "claim.json";

int64_t newest_epoch(const os::Path& folder) {
  int64_t newest = 0;
  for (const std::string& name : os::list_directory(folder)) newest = std::max(newest, parse_integer(name).value_or(0));
  return newest;
}

std::optional<std::string> holder_of(const os::Path& epoch) {
  const auto text = os::read_file_if_present(epoch / kClaim);
  // An empty one is what a power cut leaves.
  if (!text || text->empty()) return std::nullopt;
  return live_holder(decode_stored<StringMap>(*text, epoch / kClaim), WallClock::now());
}

// The rename is what cuts the old holder off. The rest is tidying.
void retire_below(const os::Path& folder, int64_t epoch) {
  for (const std::string& name : os::list_directory(folder)) {
    if (parse_integer(name).value_or(epoch) >= epoch) continue;
    const os::Path retired = folder / ("retired-" + to_hex(random_bytes(4)));
    if (::rename((folder / name).c_str(), retired.c_str()) < 0 && errno != ENOENT)
      throw_errno("retire", (folder / name).native());
    os::remove_tree(retired);
  }
}

}  // namespace

std::optional<std::string> Lock::holder_in(const os::Path& folder) {
  const os::AsInvokingUser user;
  return holder_of(folder / std::to_string(newest_epoch(folder)));
}

Lock::Lock(os::Path folder, std::string holder, Takeover takeover, Duration lease)
    : folder_(std::move(folder)), holder_(std::move(holder)), lease_(lease), renewed_(WallClock::now()) {
  const std::string first_claim = claim(lease_);
  {
    const os::AsInvokingUser user;
    fence_ = {newest_epoch(folder_) + 1, to_hex(random_bytes(8))};
    const auto other = holder_of(folder_ / std::to_string(fence_.epoch - 1));
    if (other && takeover == Takeover::if_abandoned) throw_locked_by(other);

    const os::Path draft = folder_ / ("draft-" + fence_.token);
    os::make_directories(draft / fence_.token, 0700);
    os::write_file(draft / kClaim, first_claim, 0600, os::Durable::no);
    // It fails if that epoch is there. The look afterwards is for one that came and went while this process was paused.
    const bool placed = ::rename(draft.c_str(), own_folder().parent_path().c_str()) == 0;
    if (!placed || newest_epoch(folder_) != fence_.epoch) {
      os::remove_tree(draft);
      throw_locked_by(holder_in(folder_));
    }
    retire_below(folder_, fence_.epoch);
  }

  renewer_ = std::jthread([this](const std::stop_token& stop) {
    while (sleep_for(lease_ / 6, stop)) {
      try {
        const std::scoped_lock lock(mutex_);
        renew(lease_);
      } catch (const Error&) {
        // The holder learns of it at its next write or call.
      }
    }
  });
}

Lock::~Lock() {
  renewer_ = {};
  try {
    renew(0s);
  } catch (const Error&) {
    // It has been lost, or its cluster has been destroyed.
  }
}

std::string Lock::claim(Duration lease) const { return encode_stored(make_claim(holder_, WallClock::now(), lease)); }

void Lock::throw_lost() const { throw_lost_to(holder_in(folder_)); }

void Lock::put(const os::Path& file, std::string_view content, os::Durable durable) const {
  const os::AsInvokingUser user;
  const os::Path draft = own_folder() / "draft";
  try {
    const os::Fd out = os::open_file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    os::write_all(out.get(), content, file.native());
    if (durable == os::Durable::yes) checked(::fsync(out.get()), "sync", file.native());
    os::make_directories(file.parent_path(), 0700);
    checked(::rename(draft.c_str(), file.c_str()), "write", file.native());
  } catch (const Error&) {
    if (!os::exists(own_folder())) throw_lost();
    throw;
  }
  if (durable == os::Durable::yes) ::fsync(os::open_file(file.parent_path(), O_RDONLY).get());
}

void Lock::renew(Duration lease) {
  put(own_folder().parent_path() / kClaim, claim(lease), os::Durable::no);
  renewed_ = WallClock::now();
}

Fence Lock::fence() {
  const std::scoped_lock lock(mutex_);
  // So that whatever the caller does next has most of a lease to end in.
  if (WallClock::now() - renewed_ > lease_ / 3) renew(lease_);
  if (!os::exists(own_folder())) throw_lost();
  return fence_;
}

void Lock::raise_above(int64_t epoch) {
  const std::scoped_lock lock(mutex_);
  const os::AsInvokingUser user;
  const os::Path higher = folder_ / std::to_string(std::max(epoch, fence_.epoch) + 1);
  if (!os::exists(own_folder()) || ::rename(own_folder().parent_path().c_str(), higher.c_str()) < 0) throw_lost();
  fence_.epoch = std::max(epoch, fence_.epoch) + 1;
}

void Lock::write(const os::Path& file, std::string_view content) {
  const std::scoped_lock lock(mutex_);
  put(file, content, os::Durable::yes);
}

void Lock::remove(const os::Path& file) {
  const std::scoped_lock lock(mutex_);
  const os::AsInvokingUser user;
  const os::Path removed = own_folder() / "removed";
  if (::rename(file.c_str(), removed.c_str()) < 0) {
    if (errno != ENOENT) throw_errno("delete", file.native());
    if (!os::exists(own_folder())) throw_lost();
    return;
  }
  ::unlink(removed.c_str());
  ::fsync(os::open_file(file.parent_path(), O_RDONLY).get());
}

void Lock::dissolve() {
  renewer_ = {};
  const Fence own = fence();
  const os::AsInvokingUser user;
  retire_below(folder_, own.epoch + 1);
  ::rmdir(folder_.c_str());
}

}  // namespace slipway::store
