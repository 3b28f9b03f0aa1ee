#include "node/host/package_downloads.h"

#include <algorithm>

#include "base/error.h"

namespace slipway::host {
namespace {

// One repository that cannot be reached need not stop the download, so this may fail, and gets half of the time.
void update_apt_lists(os::Command command, const Strings& options, Duration limit) {
  command.argv = {"apt-get", "update", "--quiet"};
  command.argv.insert(command.argv.end(), options.begin(), options.end());
  try {
    os::run(command, limit / 2);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::outcome_unknown) throw;
  }
}

}  // namespace

void download_packages(const os::Command& install, const Strings& packages, Duration limit) {
  const Deadline deadline = limit;
  const std::string& manager = install.argv.front();
  Strings options;
  if (manager == "apt-get") {
    // So that apt gives up on a silent mirror, and names it, before the deadline ends apt.
    const int64_t seconds = std::clamp<int64_t>(limit / 12s, 2, 30);
    options = {"-o", fmt::format("Acquire::http::Timeout={}", seconds), "-o", "Acquire::Retries=1"};
    update_apt_lists(install, options, limit);
  }
  os::Command download = install;
  download.argv.emplace_back(manager == "dnf" ? "--downloadonly" : "--download-only");
  download.argv.insert(download.argv.end(), options.begin(), options.end());
  download.argv.insert(download.argv.end(), packages.begin(), packages.end());
  try {
    os::run_checked(download, deadline);
  } catch (const Error& error) {
    const bool is_late = error.kind() == ErrorKind::outcome_unknown;
    // The operator is shown only the last line, so the advice is part of it.
    throw Error(
        ErrorKind::failed,
        "cannot download {}{}; if this host reaches no package mirror, set assets.source to a bundle from "
        "`slipway asset bundle`, which carries the host programs{}",
        join(packages, ", "),
        is_late ? fmt::format(" with {} in {}", manager, format_duration(limit)) : ": " + last_line(error.what()),
        is_late ? "; otherwise --timeout waits longer" : "");
  }
}

}  // namespace slipway::host
