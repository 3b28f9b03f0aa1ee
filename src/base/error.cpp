#include "base/error.h"

#include <cerrno>
#include <system_error>

namespace slipway {

void throw_errno(std::string_view action, std::string_view subject) {
  const int code = errno;
  throw Error(code == EACCES || code == EPERM ? ErrorKind::denied : ErrorKind::failed, "cannot {}{}{}: {}", action,
              subject.empty() ? "" : " ", subject, std::generic_category().message(code))
      .because(code == ETXTBSY ? Cause::program_busy : Cause::other);
}

}  // namespace slipway
