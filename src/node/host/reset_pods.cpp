// stop_components() and remove_pods() of node/host/reset.h.
#include <sys/mount.h>

#include <csignal>

#include "adapters/os/cgroup.h"
#include "adapters/supervisor/supervisor.h"
#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"
#include "core/model/layout.h"
#include "core/model/node_config.h"
#include "node/host/inspect.h"
#include "node/host/reset.h"

namespace slipway::host {
namespace {

const os::Path kState = "/run/containerd";
const os::Path kTasks = kState / "io.containerd.runtime.v2.task/k8s.io";
const os::Path kSandboxes = kState / "io.containerd.grpc.v1.cri";
const os::Path kRuncState = kState / "runc/k8s.io";

void signal_all(const os::Path& group, int number) {
  std::error_code gone;
  for (const std::string& name : os::list_directory(group)) {
    if (std::filesystem::is_directory(group / name, gone)) signal_all(group / name, number);
  }
  for (const std::string& pid : words(os::read_file_if_present(group / "cgroup.procs").value_or(""))) {
    if (const int64_t id = parse_integer(pid).value_or(0); id > 1) ::kill(static_cast<pid_t>(id), number);
  }
}

// With cgroup v1 there may be a version 2 hierarchy beside the others, which systemd and runc use too.
void remove_cgroups(const std::string& name) {
  std::vector<os::Path> groups = {os::Path("/sys/fs/cgroup/unified") / name};
  for (const os::CgroupHierarchy& hierarchy : os::cgroup_hierarchies()) groups.push_back(hierarchy.mount / name);
  for (const os::Path& group : groups) signal_all(group, SIGKILL);
  for (const os::Path& group : groups) {
    if (os::exists(group)) os::remove_cgroup(group, 1min);
  }
}

os::Output runc(const Strings& arguments) {
  Strings argv = {layout::kBin + "/runc", "--root", kRuncState};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return os::run({argv}, 1min);
}

void stop_containers() {
  const Strings ids = os::exists(layout::kBin + "/runc") ? os::list_directory(kRuncState) : Strings{};
  parallel_for(ids.size(), [&](size_t i) {
    // A sandbox's network must outlast the containers that use it, and its process has nothing to save.
    if (!os::exists(kSandboxes / "sandboxes" / ids[i])) {
      runc({"kill", ids[i], "TERM"});
      poll_until(10s, [&] { return !contains(runc({"state", ids[i]}).out, "\"running\""); });
    }
    runc({"delete", "--force", ids[i]});
  });
}

// The kernel writes a space, a tab, a newline and a backslash as three octal digits.
std::string unescaped(const std::string& text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '\\' && i + 3 < text.size();
    plain += is_escape ? static_cast<char>(std::stoi(text.substr(i + 1, 3), nullptr, 8)) : text[i];
    if (is_escape) i += 3;
  }
  return plain;
}

void unmount_under(Strings folders) {
  for (std::string& folder : folders) folder = std::filesystem::weakly_canonical(folder);
  // Mounts may be stacked, or hidden under others.
  for (int round = 0; round < 16; ++round) {
    Strings points;
    for (const std::string& line : split(os::read_file("/proc/self/mountinfo"), '\n')) {
      const Strings fields = words(line);
      const std::string point = fields.size() > 4 ? unescaped(fields[4]) : "";
      if (std::ranges::any_of(folders, [&](const std::string& folder) { return point.starts_with(folder + "/"); }))
        points.push_back(point);
    }
    if (points.empty()) return;
    // A volume may be bound from a folder that has mounts of its own, and unmounting their copies would take them too.
    for (const std::string& point : points) ::mount(nullptr, point.c_str(), nullptr, MS_REC | MS_PRIVATE, nullptr);
    for (const std::string& point : points) ::umount2(point.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW);
  }
  throw Error(ErrorKind::failed, "something stays mounted under {}", join(folders, " or "));
}

void remove_network_namespaces() {
  for (const std::string& id : os::list_directory(kTasks)) {
    const std::string config = os::read_file_if_present(kTasks / id / "config.json").value_or("");
    const Json bundle = config.empty() ? Json() : parse_json(config);
    for (const Json& entry : dig(bundle, "/linux/namespaces")) {
      const std::string path = dig_text(entry, "/path");
      if (!path.starts_with("/var/run/netns/cni-")) continue;
      ::umount2(path.c_str(), MNT_DETACH);
      os::remove_tree(path);
    }
  }
}

}  // namespace

void stop_components() {
  // keepalived takes its address off as it ends.
  if (const auto process = supervisor::recorded_process(layout::kProcesses, component::kKeepalived)) {
    process->signal(SIGTERM);
    process->ended_within(10s);
  }
  for (const std::string& name : os::list_directory(layout::kProcesses)) {
    const auto process = name.starts_with('.') ? std::nullopt : supervisor::recorded_process(layout::kProcesses, name);
    if (!process) continue;
    process->signal(SIGKILL);
    if (!process->ended_within(2min)) throw Error(ErrorKind::failed, "{} (pid {}) does not end", name, process->pid());
  }
}

void remove_pods() {
  if (containerd_answers()) {
    throw Error(ErrorKind::conflict,
                "a containerd that is not Slipway's runs here, and its containers cannot be told from the node's")
        .next("stop it, and run the command again");
  }
  remove_network_namespaces();
  stop_containers();
  remove_cgroups("slipway");
  os::run({{"systemctl", "stop", "kubepods.slice"}}, 2min);
  for (const char* name : {"kubepods.slice", "kubepods"}) remove_cgroups(name);
  unmount_under(
      {layout::kKubeletRoot + "/pods", layout::kKubeletRoot + "/plugins", layout::kContainerdRoot, kTasks, kSandboxes});
  const os::Path socket = layout::kContainerdSocket;
  for (const os::Path& path : {kTasks, kSandboxes, kRuncState, socket, os::Path(socket.native() + ".ttrpc")})
    os::remove_tree(path);
}

}  // namespace slipway::host
