#include "adapters/os/user.h"

#include <sys/fsuid.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "adapters/os/process.h"
#include "base/error.h"

namespace slipway::os {
namespace {

int64_t number_in(const char* variable) { return parse_integer(environment(variable)).value_or(0); }

bool under_sudo() { return is_root() && number_in("SUDO_UID") > 0; }

}  // namespace

bool is_root() { return ::geteuid() == 0; }

void require_root(std::string_view what) {
  if (!is_root()) throw Error(ErrorKind::denied, "{} needs root", what).next("run the same command with sudo");
}

Path invoking_home() {
  if (!under_sudo() && !environment("HOME").empty()) return environment("HOME");
  // A static binary cannot load the host's NSS modules, so it asks the host's own tool.
  const std::string uid = std::to_string(under_sudo() ? number_in("SUDO_UID") : ::geteuid());
  const Strings fields = split(run({{"getent", "passwd", uid}}, 10s).out, ':');
  if (fields.size() < 6) throw Error(ErrorKind::failed, "user {} has no home folder", uid);
  return fields[5];
}

std::string invoking_identity() {
  utsname host{};
  ::uname(&host);
  const std::string user = environment(under_sudo() ? "SUDO_USER" : "USER");
  return fmt::format("{}@{}", user.empty() ? fmt::format("uid-{}", ::geteuid()) : user, host.nodename);
}

AsInvokingUser::AsInvokingUser() {
  if (!under_sudo()) return;
  previous_gid_ = ::setfsgid(number_in("SUDO_GID"));
  previous_uid_ = ::setfsuid(number_in("SUDO_UID"));
}

AsInvokingUser::~AsInvokingUser() {
  if (previous_uid_ < 0) return;
  ::setfsuid(previous_uid_);
  ::setfsgid(previous_gid_);
}

}  // namespace slipway::os
