#include "providers/local/shared_images.h"

#include <sys/socket.h>

#include <algorithm>
#include <csignal>

#include "adapters/os/process.h"
#include "adapters/os/socket.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"

namespace slipway::local {
namespace {

// On the machine's disk, so that it can be renamed into place.
os::Path draft_root() { return layout::kContainerdRoot + ".new"; }

// Empty unless containerd, ctr and an archive are all there.
Strings unpacking_paths(const std::vector<ports::StagedFile>& files) {
  Strings paths;
  for (const std::string name : {"containerd", "ctr", "image.tar"}) {
    if (std::ranges::count(files, name, &ports::StagedFile::name) == 0) return {};
    for (const ports::StagedFile& file : files) {
      if (file.name == name) paths.push_back(layout::asset(file.sha256, file.name));
    }
  }
  return paths;
}

// containerd never changes a blob or an unpacked layer in place. It does change its databases, so those are copied.
void link_root(const os::Path& from, const os::Path& to) {
  link_tree(from, to);
  for (const std::string& plugin : os::list_directory(to)) {
    if (!std::filesystem::is_directory(to / plugin)) continue;
    for (const std::string& name : os::list_directory(to / plugin)) {
      const os::Path file = to / plugin / name;
      if (std::filesystem::is_regular_file(file)) os::write_file(file, os::read_file(file), 0600);
    }
  }
}

bool accepts_connections(const os::Path& socket) {
  try {
    os::connect_unix(socket, SOCK_STREAM);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void unpack_images(const Strings& paths) {
  const os::TempDir state(layout::kRun);
  const os::Path socket = state.path() / "socket";
  const os::Path config = state.path() / "config.toml";
  // These two would make folders outside the root.
  os::update_file(config, R"(version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"])");
  const pid_t pid = os::spawn(
      {.argv = {paths.at(0), "--config", config, "--root", draft_root(), "--state", state.path(), "--address", socket},
       .death_signal = SIGKILL});
  const auto containerd = os::Process::find(os::Process::identity(pid));
  const auto has_ended = [&] { return !containerd || containerd->ended_within(0s); };
  // ctr would retry by itself, but a second apart.
  if (!poll_until(20s, [&] { return has_ended() || accepts_connections(socket); }) || has_ended())
    throw Error(ErrorKind::failed, "containerd did not start");
  for (size_t i = 2; i < paths.size(); ++i)
    os::run_checked({{paths[1], "--address", socket, "--namespace", "k8s.io", "images", "import", paths[i]}}, 1min);
  ::kill(pid, SIGTERM);
  os::wait_for_exit(pid);
}

void SharedImages::give(const ClusterFolder& cluster, const std::string& machine,
                        const std::vector<ports::StagedFile>& files,
                        const std::function<void(const Strings&, std::string_view)>& run) {
  const os::Path disk = cluster.machine_folder(machine) / "root";
  const os::Path root = disk / os::Path(layout::kContainerdRoot).relative_path();
  const os::Path draft = disk / draft_root().relative_path();
  const Strings paths = unpacking_paths(files);
  if (paths.empty() || !os::exists(disk) || os::exists(root)) return;

  const std::string key = sha256_hex(encode(paths));
  const os::Path shared = cluster.unpacked_images() / key;
  const std::scoped_lock lock(mutex_);
  if (has_failed_) return;
  try {
    os::remove_tree(draft);
    if (!os::exists(shared)) {
      os::remove_tree(cluster.unpacked_images());
      os::make_directories(cluster.unpacked_images(), 0700);
      if (!kept_.take(key, shared)) {
        run({"slipway", "machine", "unpack"}, encode(paths));
        os::move_path(draft, shared);
        kept_.keep(key, shared);
      }
    }
    link_root(shared, draft);
    os::move_path(draft, root);
  } catch (const Error&) {
    // If the cause also stops the agent, it is the agent that reports it.
    has_failed_ = true;
    os::remove_tree(draft);
  }
}

}  // namespace slipway::local
