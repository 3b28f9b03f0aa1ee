#include "providers/local/machine_root.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "adapters/os/cgroup.h"
#include "base/error.h"
#include "core/model/layout.h"

namespace slipway::local {
namespace {

namespace fs = std::filesystem;

constexpr unsigned long kInert = MS_NOSUID | MS_NODEV | MS_NOEXEC;

// Paths given to its methods are as the machine will see them.
class Root {
 public:
  explicit Root(os::Path folder) : folder_(std::move(folder)) {
    os::make_directories(folder_);
    checked(::mount(folder_.c_str(), folder_.c_str(), nullptr, MS_BIND, nullptr), "mount", folder_.native());
  }

  os::Path at(const os::Path& inside) const { return folder_ / inside.relative_path(); }

  void write(const os::Path& inside, std::string_view content) const { os::update_file(at(inside), content); }

  void mount(const char* type, const os::Path& inside, unsigned long flags, const std::string& options = "") const {
    os::make_directories(at(inside));
    checked(::mount(type, at(inside).c_str(), type, flags, options.c_str()), "mount", inside.native());
  }

  void bind(const os::Path& source, const os::Path& inside, unsigned long flags) const {
    const os::Path target = at(inside);
    os::make_directories(fs::is_directory(source) ? target : target.parent_path());
    if (!os::exists(target)) os::open_file(target, O_WRONLY | O_CREAT);
    checked(::mount(source.c_str(), target.c_str(), nullptr, MS_BIND, nullptr), "mount", inside.native());
    checked(::mount(nullptr, target.c_str(), nullptr, MS_BIND | MS_REMOUNT | flags, nullptr), "mount", inside.native());
  }

  // Puts a plain file over one of the kernel's.
  void pretend(const os::Path& inside, std::string_view value) const {
    if (!os::exists(at(inside))) return;
    const os::Path stand_in = os::Path("/run/machine") / inside.relative_path();
    write(stand_in, value);
    bind(at(stand_in), inside, 0);
  }

 private:
  os::Path folder_;
};

void share_host_programs(const Root& root, const Strings& hidden) {
  for (const char* name : {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}) {
    if (fs::is_symlink(name)) {
      os::update_link(root.at(name), fs::read_symlink(name));
    } else if (os::exists(name)) {
      root.bind(name, name, MS_RDONLY);
    }
  }
  // What those programs need of /etc, and nothing that tells of the host's people.
  for (const char* name :
       {"/etc/alternatives", "/etc/ld.so.cache", "/etc/protocols", "/etc/services", "/etc/os-release", "/etc/ssl/certs",
        "/etc/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/tls/certs"}) {
    if (os::exists(name)) root.bind(name, name, MS_RDONLY);
  }
  for (const std::string& folder : hidden) {
    if (folder.starts_with("/usr/") && os::exists(root.at(folder))) root.mount("tmpfs", folder, MS_RDONLY);
  }
}

void write_etc(const Root& root, const Network& network, const MachineSettings& machine) {
  std::string hosts = "127.0.0.1 localhost\n::1 localhost\n";
  for (const Cidr& range : network.node_cidrs) hosts += machine.address_in(range).str() + " " + machine.name + "\n";
  std::string resolvers;
  for (const IpAddress& resolver : network.resolvers) resolvers += "nameserver " + resolver.str() + "\n";
  root.write("/etc/hosts", hosts);
  root.write("/etc/resolv.conf", resolvers);
  root.write("/etc/hostname", machine.name + "\n");
  root.write("/etc/machine-id", machine.machine_id + "\n");
  root.write("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
  root.write("/etc/passwd", "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/usr/sbin/nologin\n");
  root.write("/etc/group", "root:x:0:\nnogroup:x:65534:\n");
}

// No disk, and no other device that would lead out to the host.
void mount_devices(const Root& root) {
  root.mount("tmpfs", "/dev", MS_NOSUID, "mode=755");
  for (const char* name : {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty",
                           "/dev/kmsg", "/dev/fuse", "/dev/net/tun"}) {
    struct stat device {};
    if (::stat(name, &device) < 0) continue;
    os::make_directories(root.at(name).parent_path());
    checked(::mknod(root.at(name).c_str(), device.st_mode, device.st_rdev), "make", name);
    ::chmod(root.at(name).c_str(), device.st_mode);
  }
  root.mount("devpts", "/dev/pts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620");
  root.mount("tmpfs", "/dev/shm", MS_NOSUID | MS_NODEV);
  const StringMap links = {
      {"ptmx", "pts/ptmx"}, {"fd", "/proc/self/fd"}, {"stdin", "fd/0"}, {"stdout", "fd/1"}, {"stderr", "fd/2"}};
  for (const auto& [name, target] : links) os::update_link(root.at("/dev") / name, target);
}

// Only the network's sysctls are the machine's own, so the rest are read-only. The kubelet insists on six of them and
// gets plain files.
void mount_proc(const Root& root) {
  root.mount("proc", "/proc", kInert);
  root.bind(root.at("/proc/sys"), "/proc/sys", kInert | MS_RDONLY);
  root.bind(root.at("/proc/sys/net"), "/proc/sys/net", kInert);
  const StringMap wanted = {{"vm/overcommit_memory", "1"},
                            {"vm/panic_on_oom", "0"},
                            {"kernel/panic", "10"},
                            {"kernel/panic_on_oops", "1"},
                            {"kernel/keys/root_maxkeys", "1000000"},
                            {"kernel/keys/root_maxbytes", "25000000"}};
  for (const auto& [name, value] : wanted) root.pretend("/proc/sys/" + name, value + "\n");
  root.pretend("/proc/sys/kernel/random/boot_id", os::read_file(root.at("/proc/sys/kernel/random/uuid")));
}

void mount_cgroups(const Root& root, const std::vector<os::CgroupHierarchy>& hierarchies) {
  const os::Path top = "/sys/fs/cgroup";
  if (os::cgroups_are_unified()) return root.mount("cgroup2", top, kInert);
  root.mount("tmpfs", top, kInert, "mode=755");
  for (const os::CgroupHierarchy& hierarchy : hierarchies) {
    const os::Path name = hierarchy.mount.filename();
    const bool named = hierarchy.controllers.starts_with("name=");
    root.mount("cgroup", top / name, kInert, (named ? "none," : "") + hierarchy.controllers);
    for (const std::string& controller : split(hierarchy.controllers, ',')) {
      if (!named && controller != name) os::update_link(root.at(top) / controller, name);
    }
  }
}

}  // namespace

void enter_machine_root(const ClusterFolder& cluster, const Network& network, const MachineSettings& machine) {
  const std::vector<os::CgroupHierarchy> hierarchies = os::cgroup_hierarchies();
  checked(::unshare(CLONE_NEWCGROUP), "make a cgroup namespace");
  checked(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "part from the host's mounts");
  const Root root(cluster.machine_folder(machine.name) / "root");
  for (const char* name : {"/root", "/var/lib", "/var/log", "/opt"}) os::make_directories(root.at(name));
  for (const char* name : {"/tmp", "/var/tmp"}) os::make_directories(root.at(name), 01777);
  root.mount("tmpfs", "/run", MS_NOSUID | MS_NODEV, "mode=755");
  os::update_link(root.at("/var/run"), "../run");
  share_host_programs(root, network.hidden);
  root.bind(cluster.assets(), layout::kAssets, MS_RDONLY);
  root.bind(cluster.program(), layout::kBin + "/slipway", MS_RDONLY);
  write_etc(root, network, machine);
  mount_devices(root);
  mount_proc(root);
  root.mount("sysfs", "/sys", kInert | MS_RDONLY);
  mount_cgroups(root, hierarchies);

  checked(::chdir(root.at("/").c_str()), "enter the machine's root");
  checked(::syscall(SYS_pivot_root, ".", "."), "change to the machine's root");
  checked(::umount2(".", MNT_DETACH), "let go of the host's root");
  checked(::chdir("/"), "enter the machine's root");
  checked(::mount(nullptr, "/", nullptr, MS_REC | MS_SHARED, nullptr), "share the machine's mounts with its pods");
  if (os::cgroups_are_unified()) {
    os::join_cgroup("/sys/fs/cgroup/init", 0);
    os::delegate_controllers("/sys/fs/cgroup");
  }
}

}  // namespace slipway::local
