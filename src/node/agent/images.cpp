#include "node/agent/images.h"

#include <sys/socket.h>

#include "adapters/os/process.h"
#include "adapters/os/socket.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/log.h"
#include "core/model/layout.h"
#include "node/agent/repair.h"

namespace slipway::agent {
namespace {

std::string ctr_images(const Strings& arguments, const Deadline& deadline) {
  Strings argv = {layout::kBin + "/ctr", "--address", layout::kContainerdSocket, "--namespace", "k8s.io", "images"};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return os::run_checked({argv}, deadline);
}

// containerd writes this file whenever an image comes or goes, so while it is untouched there is no need to ask.
std::filesystem::file_time_type last_change() {
  std::error_code absent;
  return std::filesystem::last_write_time(layout::kContainerdRoot + "/io.containerd.metadata.v1.bolt/meta.db", absent);
}

// The CRI drops a tag that comes with a digest.
std::string stored_name(const std::string& reference) {
  const size_t at = reference.find('@');
  if (at == std::string::npos) return reference;
  return reference.substr(0, std::min(at, reference.find(':', reference.rfind('/')))) + reference.substr(at);
}

// An archive keeps the name that it was built with, so one that is remapped is found by its digest and named again.
void add_name(const std::string& name, const Deadline& deadline) {
  const size_t at = name.find('@');
  if (at == std::string::npos) return;
  const Strings same = words(ctr_images({"list", "--quiet", "target.digest==" + name.substr(at + 1)}, deadline));
  if (same.empty()) throw Error(ErrorKind::failed, "the archive for {} holds another image", name);
  if (!is_one_of(name, same)) ctr_images({"tag", "--force", same.front(), name}, deadline);
}

}  // namespace

void import_image(const std::string& sha256, const Deadline& deadline) {
  if (!is_sha256_hex(sha256)) throw Error(ErrorKind::invalid, "an image archive is named by its SHA-256");
  os::connect_unix(layout::kContainerdSocket, SOCK_STREAM);
  ctr_images({"import", layout::asset(sha256, "image.tar")}, deadline);
}

void keep_images(BackgroundTask& task, const std::vector<Image>& images, const std::function<void()>& before_loading,
                 const std::function<void()>& loaded) {
  // ctr would retry by itself, but a second apart.
  os::connect_unix(layout::kContainerdSocket, SOCK_STREAM);
  std::optional<std::filesystem::file_time_type> seen;
  do {
    if (seen && (seen == last_change() || is_paused())) continue;
    seen = last_change();
    // An import that a power cut interrupted leaves the name without the unpacked layers, which `check` leaves out.
    const Strings present = words(ctr_images({"check", "--quiet"}, {1min, task.stop()}));
    for (const Image& image : images) {
      const std::string name = stored_name(image.reference);
      if (is_one_of(name, present)) continue;
      before_loading();
      import_image(image.sha256, {10min, task.stop()});
      add_name(name, {1min, task.stop()});
      log("loaded {}", image.reference);
    }
    loaded();
    task.succeeded();
  } while (sleep_for(10s, task.stop()));
}

}  // namespace slipway::agent
