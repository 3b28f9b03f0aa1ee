#include "adapters/store/claim.h"

#include <unistd.h>

#include <array>

#include "adapters/os/process.h"
#include "adapters/os/user.h"
#include "base/error.h"

namespace slipway::store {
namespace {

int64_t milliseconds(WallClock::time_point time) {
  return std::chrono::duration_cast<Duration>(time.time_since_epoch()).count();
}

// Where a pid means the same process as it does here. Machines cloned from one image differ only in their boot.
std::string pid_space() {
  std::error_code absent;
  return fmt::format("{} {}", trim(os::read_file("/proc/sys/kernel/random/boot_id")),
                     std::filesystem::read_symlink("/proc/self/ns/pid", absent).native());
}

}  // namespace

std::string describe_holder(std::string_view purpose) {
  return fmt::format("`slipway {}` by {} (pid {}, since {})", purpose, os::invoking_identity(), ::getpid(),
                     short_timestamp(WallClock::now()));
}

StringMap make_claim(const std::string& holder, WallClock::time_point now, Duration lease) {
  return {{"holder", holder},
          {"host", pid_space()},
          {"process", os::Process::identity(::getpid())},
          {"expires", std::to_string(lease == 0s ? 0 : milliseconds(now + lease))}};
}

std::optional<std::string> live_holder(StringMap claim, WallClock::time_point now) {
  if (parse_integer(claim["expires"]).value_or(0) <= milliseconds(now)) return std::nullopt;
  if (claim["host"] == pid_space() && !os::Process::find(claim["process"])) return std::nullopt;
  return claim["holder"];
}

void throw_locked_by(const std::optional<std::string>& holder) {
  throw Error(ErrorKind::locked, "it is locked by {}", holder.value_or("another command"))
      .next("wait for that to end; if it cannot, `slipway unlock` cuts it off");
}

void throw_lost_to(const std::optional<std::string>& holder) {
  throw Error(ErrorKind::locked, "this command has lost the cluster's lock to {}, and has stopped",
              holder.value_or("another"));
}

}  // namespace slipway::store
