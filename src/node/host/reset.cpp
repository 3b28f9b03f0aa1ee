#include "node/host/reset.h"

#include <fcntl.h>
#include <unistd.h>

#include "adapters/os/process.h"
#include "base/error.h"
#include "core/model/layout.h"
#include "core/model/spec.h"
#include "node/host/install.h"
#include "node/host/ledger.h"

namespace slipway::host {
namespace {

// The folder itself may be a disk of the operator's, and then stays.
void empty_and_remove(const os::Path& folder) {
  for (const std::string& name : os::list_directory(folder)) {
    if (name != "lost+found") os::remove_tree(folder / name);
  }
  ::rmdir(folder.c_str());
}

void remove_if_hollow(const os::Path& folder, int depth) {
  std::error_code absent;
  if (depth == 0 || !std::filesystem::is_directory(std::filesystem::symlink_status(folder, absent))) return;
  for (const std::string& name : os::list_directory(folder)) remove_if_hollow(folder / name, depth - 1);
  ::rmdir(folder.c_str());
}

void remove_matching(const os::Path& folder, const std::function<bool(const std::string&)>& is_ours) {
  for (const std::string& name : os::list_directory(folder)) {
    if (is_ours(name)) os::remove_tree(folder / name);
  }
}

// Storage drivers keep data of their own under the kubelet's folder, so only what a kubelet makes is named.
void remove_kubelet_files() {
  const os::Path root = layout::kKubeletRoot;
  remove_matching(root, [](const std::string& name) {
    return is_one_of(name, words("pods pki checkpoints device-plugins plugins_registry pod-resources image_manager")) ||
           name.ends_with("_state");
  });
  for (const char* name : {"plugins", "volume-plugins"}) remove_if_hollow(root / name, 1);
  ::rmdir(root.c_str());
  remove_matching("/var/log/containers", [](const std::string& name) {
    std::error_code no_link;
    return std::filesystem::read_symlink("/var/log/containers/" + name, no_link).native().starts_with("/var/log/pods/");
  });
  // NAMESPACE_POD_UID
  remove_matching("/var/log/pods", [](const std::string& name) {
    return split(name, '_').size() == 3 && split(name, '_')[2].size() >= 32;
  });
  for (const char* folder : {"/var/log/containers", "/var/log/pods"}) ::rmdir(folder);
  remove_matching("/var/lib/cni/results", [](const std::string& name) {
    return name.starts_with("slipway-") || name.starts_with("cni-loopback-");
  });
  remove_if_hollow("/var/lib/cni", 2);
  remove_if_hollow("/opt/containerd", 2);
}

void remove_backups(const std::string& cluster_id) {
  const std::string folder = BackupSpec().to;
  remove_matching(folder, [&](const std::string& name) { return contains(name, "_" + cluster_id + "_"); });
  ::rmdir(folder.c_str());
}

void remove_own_files() {
  for (const std::string& folder : {layout::kEtcdData, layout::kContainerdRoot, layout::kSnapshots, layout::kScratch,
                                    layout::kConfig, layout::kLogs, layout::kRun})
    empty_and_remove(folder);
  remove_matching(layout::kData, [](const std::string& name) {
    return is_one_of(name, words("agent assets bin host-programs node.key originals")) ||
           name.starts_with("slipway-") || name.ends_with(".tmp") ||
           is_one_of(
               name,
               words("backends.json config.json enrolment.json etcd-bootstrap.json etcd-bootstrapped.json fence.json "
                     "era.json last-backup ledger.json previous-config.json routes.json secret-digests.json "
                     "network-policy.zst store-copy.json"));
  });
}

}  // namespace

void reset(const std::string& cluster_id, Backups backups) {
  const os::Fd only_one = os::lock_file("/run/lock/slipway", 30min);
  if (!only_one) throw Error(ErrorKind::locked, "another command is installing or resetting this host");
  const std::optional<Record> own = record();
  if (!own || own->cluster_id != cluster_id) return;
  if (os::exists(kUnitFile)) os::run_checked({{"systemctl", "disable", "--now", kUnit}}, 5min);
  stop_components();
  // A host that never had a config has run nothing of Slipway's, and any kubelet on it is someone else's.
  if (os::exists(layout::kData + "/ledger.json")) {
    remove_pods();
    remove_network();
    os::remove_tree(layout::kCniFile);
    os::remove_tree(layout::kCniBin + "/" + layout::kPolicyPlugin);
    if (const Strings failures = settle({}); !failures.empty())
      throw Error(ErrorKind::failed, "{}", join(failures, "; "));
    for (const char* folder : {"/etc/cni", "/run/containerd"}) remove_if_hollow(folder, 2);
    remove_kubelet_files();
  }
  // A worker has only second copies. The enrolment goes first, so that a second run takes no controller for a worker.
  if (backups == Backups::remove || (os::exists(layout::kEnrolment) && !os::exists(layout::kStoreCopy)))
    remove_backups(cluster_id);
  os::remove_tree(layout::kEnrolment);
  remove_own_files();
  os::remove_tree(kUnitFile);
  os::run({{"systemctl", "daemon-reload"}}, 2min);
  os::remove_tree(layout::kHostRecord);
  ::rmdir(layout::kData.c_str());
  ::syncfs(os::open_file("/var/lib", O_RDONLY).get());
}

}  // namespace slipway::host
