#include "adapters/os/cgroup.h"

#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"

namespace slipway::os {
namespace {

// The mount of the hierarchy that has `controllers`, and the group at the root of that mount.
std::optional<std::pair<Path, Path>> find_mount(const Strings& mounts, const std::string& controllers) {
  for (const std::string& line : mounts) {
    // ID PARENT DEVICE ROOT MOUNT-POINT OPTIONS... - TYPE SOURCE SUPER-OPTIONS
    const Strings fields = words(line);
    if (fields.size() < 10 || !fields[4].starts_with("/sys/fs/cgroup")) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool matches =
        controllers.empty() ? type == "cgroup2"
                            : type == "cgroup" && is_one_of(split(controllers, ',').front(), split(fields.back(), ','));
    if (matches) return std::pair{Path(fields[4]), Path(fields[3])};
  }
  return std::nullopt;
}

void make_cgroup(const Path& group) {
  if (!os::exists(group.parent_path())) make_cgroup(group.parent_path());
  make_directories(group);
  // A new version 1 cpuset starts empty, and takes no process until it is given CPUs and memory.
  if (!os::exists(group / "cpuset.effective_cpus")) return;
  for (const char* setting : {"cpuset.cpus", "cpuset.mems"}) {
    if (trim(read_file(group / setting)).empty()) {
      write_setting(group / setting, read_file(group.parent_path() / setting));
    }
  }
}

}  // namespace

bool cgroups_are_unified() {
  struct statfs info {};
  return ::statfs("/sys/fs/cgroup", &info) == 0 && info.f_type == CGROUP2_SUPER_MAGIC;
}

std::vector<CgroupHierarchy> cgroup_hierarchies() {
  const bool unified = cgroups_are_unified();
  const Strings mounts = split(read_file("/proc/self/mountinfo"), '\n');
  std::vector<CgroupHierarchy> hierarchies;
  for (const std::string& line : split(read_file("/proc/self/cgroup"), '\n')) {
    const Strings fields = split(line, ':');
    if (fields.size() < 3 || fields[1].empty() != unified) continue;
    const auto mount = find_mount(mounts, fields[1]);
    if (!mount) continue;
    const Path own = Path(line.substr(fields[0].size() + fields[1].size() + 2)).lexically_relative(mount->second);
    hierarchies.push_back({fields[1], mount->first, own == "." ? mount->first : mount->first / own});
  }
  return hierarchies;
}

void join_cgroup(const Path& group, pid_t pid) {
  make_cgroup(group);
  write_setting(group / "cgroup.procs", std::to_string(pid));
}

void delegate_controllers(const Path& group) {
  const Strings enabled = words(read_file(group / "cgroup.subtree_control"));
  for (const std::string& name : words(read_file(group / "cgroup.controllers"))) {
    if (is_one_of(name, {"cpu", "cpuset", "io", "memory", "hugetlb", "pids"}) && !is_one_of(name, enabled)) {
      write_setting(group / "cgroup.subtree_control", "+" + name);
    }
  }
}

void set_cpu_weight(const Path& group, int64_t weight) {
  make_cgroup(group);
  if (os::exists(group / "cpu.weight"))
    write_setting(group / "cpu.weight", std::to_string(std::min<int64_t>(100 * weight, 10'000)));
  if (os::exists(group / "cpu.shares"))
    write_setting(group / "cpu.shares", std::to_string(std::min<int64_t>(1024 * weight, 262'144)));
}

void remove_cgroup(const Path& group, const Deadline& deadline) {
  for (const std::string& name : list_directory(group)) {
    std::error_code gone;
    if (std::filesystem::is_directory(group / name, gone)) remove_cgroup(group / name, deadline);
  }
  if (!poll_until(deadline, [&] { return ::rmdir(group.c_str()) == 0 || errno == ENOENT; })) {
    throw Error(ErrorKind::failed, "cannot remove the cgroup {}: a process is still in it", group.native());
  }
}

}  // namespace slipway::os
