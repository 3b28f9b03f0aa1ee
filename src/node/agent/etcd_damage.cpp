#include "node/agent/etcd_damage.h"

#include "adapters/etcd/wal.h"
#include "adapters/os/process.h"
#include "base/error.h"
#include "core/model/layout.h"
#include "node/agent/era.h"
#include "node/agent/etcd_founding.h"

namespace slipway::agent {
namespace {

// One crash may be a kill, or a port that was still taken.
constexpr int kLastingFailures = 2;

std::string database_damage(const NodeConfig& config) {
  const os::Path database = layout::kEtcdData + "/member/snap/db";
  if (os::size_of(database) == 0) return "its database is missing or empty";
  const std::string etcdutl = layout::kBin + "/etcdutl";
  const std::string tool = config.links.contains(etcdutl) ? etcdutl : layout::kBin + "/etcdctl";
  // The tool checks every page. Its failure counts only if it can run at all, and was not killed.
  const os::Output checked = os::run_until({{tool, "snapshot", "status", database}}, 3s);
  if (checked.code == 0 || checked.code > 128 || os::run({{tool, "version"}}, 5s).code != 0) return "";
  return "its database fails etcd's own check";
}

}  // namespace

std::string etcd_damage(const NodeConfig& config, const NodeStatus& status) {
  const ComponentStatus* member = status.find(component::kEtcd);
  if (member == nullptr || config.find(component::kEtcd) == nullptr || is_left_behind(config)) return "";
  if (member->state == ComponentState::waiting) return has_lost_etcd_data() ? "its data is gone" : "";
  if (member->failures < kLastingFailures || !has_etcd_data()) return "";
  try {
    if (std::string damage = etcd::wal_damage(layout::kEtcdData + "/member/wal"); !damage.empty()) return damage;
    if (std::string damage = database_damage(config); !damage.empty()) return damage;
  } catch (const Error&) {
    return "";
  }
  // Files that are each whole may still disagree, with each other or with the leader. Only etcd can tell, and it
  // panics.
  return member->state == ComponentState::crashing && member->detail.starts_with("panic:")
             ? "it cannot use its data (" + member->detail + ")"
             : "";
}

}  // namespace slipway::agent
