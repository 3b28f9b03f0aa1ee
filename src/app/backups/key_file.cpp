#include "app/backups/key_file.h"

#include "adapters/os/process.h"
#include "adapters/pki/age.h"
#include "base/error.h"

namespace slipway::app {
namespace {

// The key is changed in memory, so that it never lies on a disk without its passphrase.
std::string without_passphrase(const std::string& text) {
  const os::Fd copy = os::memory_file(text);
  const std::string path = fmt::format("/proc/self/fd/{}", copy.get());
  std::filesystem::permissions(path, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  const os::Output output = os::run(
      {.argv = {"ssh-keygen", "-q", "-p", "-N", "", "-f", "/proc/self/fd/3"}, .fds = {-1, -1, -1, copy.get()}}, 5min);
  if (output.code != 0) throw Error(ErrorKind::invalid, "ssh-keygen cannot open it: {}", last_line(output.err));
  return os::read_file(path);
}

}  // namespace

Secret read_backup_key(const std::string& file) {
  try {
    const std::string text = os::read_file(file, 1 << 16);
    return contains(text, "PRIVATE KEY-----") ? pki::ssh_identity(Secret(without_passphrase(text)))
                                              : pki::find_age_keys(text);
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "--key-file {}: {}", file, error.what())
        .next("it should hold what `slipway backup key` printed, or the private half of one of authorizedKeys");
  }
}

}  // namespace slipway::app
