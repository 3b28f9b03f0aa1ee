#include "node/host/install.h"

#include <sys/xattr.h>

#include <csignal>

#include "adapters/supervisor/supervisor.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/data/embedded.h"
#include "core/model/layout.h"
#include "node/host/packages.h"

namespace slipway::host {

std::optional<Record> record() {
  const auto text = os::read_file_if_present(layout::kHostRecord);
  if (!text) return std::nullopt;
  return decode_stored<Record>(*text, layout::kHostRecord);
}

void install(const Installation& installation) {
  const os::Fd only_one = os::lock_file("/run/lock/slipway", 30min);
  if (!only_one) throw Error(ErrorKind::locked, "another command is installing or resetting this host");
  Record wanted = installation.record;
  const std::optional<Record> old = record();
  if (old && (old->cluster_id != wanted.cluster_id || old->machine.name != wanted.machine.name)) {
    throw Error(ErrorKind::conflict, "this host is node {} of cluster {} (id {})", old->machine.name, old->cluster_name,
                old->cluster_id);
  }
  wanted.installed = false;
  if (!old) os::write_file(layout::kHostRecord, encode_stored(wanted));
  install_programs(installation);
  if (old && old->installed) return;

  os::write_file(layout::kAgentProgram, os::read_program("/proc/self/exe"), 0755);
  label_program(layout::kAgentProgram, "slipway");
  os::write_file(kUnitFile, embedded("manifests/node/slipway-agent.service"));
  os::run_checked({{"systemctl", "enable", "--now", kUnit}}, 5min);
  wanted.installed = true;
  os::write_file(layout::kHostRecord, encode_stored(wanted));
}

void label_program(const os::Path& file, const std::string& name) {
  if (!os::exists("/sys/fs/selinux/enforce")) return;
  const bool is_runtime = is_one_of(name, {"containerd", "containerd-shim-runc-v2", "runc"});
  // The first is in container-selinux, which the host may lack.
  for (const char* type : {is_runtime ? "container_runtime_exec_t" : "bin_t", "bin_t"}) {
    const std::string label = fmt::format("system_u:object_r:{}:s0", type);
    if (::setxattr(file.c_str(), "security.selinux", label.c_str(), label.size() + 1, 0) == 0) return;
  }
  throw_errno("set the SELinux label of", file.native());
}

void halt() {
  if (trim(os::run({{"systemctl", "is-system-running"}}, 10s).out) != "stopping") return;
  for (const std::string& name : {component::kKeepalived, component::kApiserver, component::kEtcd}) {
    const auto process = supervisor::recorded_process(layout::kProcesses, name);
    if (!process) continue;
    process->signal(SIGTERM);
    process->ended_within(20s);
  }
}

}  // namespace slipway::host
