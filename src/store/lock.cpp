#include "store/lock.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/error.h"
#include "codec/codec.h"
#include "os/process.h"
#include "os/user.h"

namespace slipway::store {
namespace {

constexpr const char* kClaim = "claim.json";

int64_t now() { return std::chrono::duration_cast<Duration>(WallClock::now().time_since_epoch()).count(); }

// Where a pid means the same process as it does here.
std::string pid_space() {
  std::error_code absent;
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return fmt::format("{} {} {}", name.data(), trim(os::read_file_if_present("/etc/machine-id").value_or("")),
                     std::filesystem::read_symlink("/proc/self/ns/pid", absent).native());
}

int64_t newest_epoch(const os::Path& folder) {
  int64_t newest = 0;
  for (const std::string& name : os::list_directory(folder)) newest = std::max(newest, parse_integer(name).value_or(0));
  return newest;
}

std::optional<std::string> holder_of(const os::Path& epoch) {
  const auto text = os::read_file_if_present(epoch / kClaim);
  // An empty one is what a power cut leaves.
  if (!text || text->empty()) return std::nullopt;
  auto claim = decode_stored<StringMap>(*text, epoch / kClaim);
  if (parse_integer(claim["expires"]).value_or(0) <= now()) return std::nullopt;
  if (claim["host"] == pid_space() && !os::Process::find(claim["process"])) return std::nullopt;
  return claim["holder"];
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

Lock::Lock(os::Path folder, std::string holder, Takeover takeover)
    : folder_(std::move(folder)), holder_(std::move(holder)), renewed_(WallClock::now()) {
  const std::string first_claim = claim(kLease);
  {
    const os::AsInvokingUser user;
    const auto refuse = [](const std::string& other) {
      throw Error(ErrorKind::locked, "it is locked by {}", other)
          .next("wait for that to end; if it cannot, `slipway unlock` cuts it off");
    };
    fence_ = {newest_epoch(folder_) + 1, to_hex(random_bytes(8))};
    const auto other = holder_of(folder_ / std::to_string(fence_.epoch - 1));
    if (other && takeover == Takeover::if_abandoned) refuse(*other);

    const os::Path draft = folder_ / ("draft-" + fence_.token);
    os::make_directories(draft / fence_.token, 0700);
    os::write_file(draft / kClaim, first_claim, 0600, os::Durable::no);
    // It fails if that epoch is there. The look afterwards is for one that came and went while this process was paused.
    const bool placed = ::rename(draft.c_str(), own_folder().parent_path().c_str()) == 0;
    if (!placed || newest_epoch(folder_) != fence_.epoch) {
      os::remove_tree(draft);
      refuse(holder_in(folder_).value_or("another command"));
    }
    retire_below(folder_, fence_.epoch);
  }

  renewer_ = std::jthread([this](const std::stop_token& stop) {
    while (sleep_for(kLease / 6, stop)) {
      try {
        const std::scoped_lock lock(mutex_);
        renew(kLease);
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

std::string Lock::claim(Duration lease) const {
  return encode_stored(StringMap{{"holder", holder_},
                                 {"host", pid_space()},
                                 {"process", os::Process::identity(::getpid())},
                                 {"expires", std::to_string(lease == 0s ? 0 : now() + lease.count())}});
}

void Lock::throw_lost() const {
  throw Error(ErrorKind::locked, "this command has lost the cluster's lock to {}, and has stopped",
              holder_in(folder_).value_or("another"));
}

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
  if (WallClock::now() - renewed_ > kLease / 3) renew(kLease);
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

}  // namespace slipway::store
