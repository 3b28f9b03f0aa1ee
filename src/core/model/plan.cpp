#include "core/model/plan.h"

#include <algorithm>
#include <array>
#include <set>

namespace slipway {

std::string_view action_name(Action action) {
  constexpr std::array kNames{
      "fetch-assets",      "create-keys",      "change-cloud",     "create-network",     "start-network",
      "create-machine",    "start-machine",    "enroll-node",      "expose-api",         "configure-node",
      "bootstrap-etcd",    "apply-manifests",  "enforce-policies", "label-node",         "settle-node",
      "upgrade-agent",     "stage-assets",     "snapshot-etcd",    "run-hook",           "forget-node",
      "join-etcd",         "leave-etcd",       "update-etcd",      "update-apiserver",   "update-control-plane",
      "update-node",       "roll-node",        "remove-node",      "replace-node",       "move-node",
      "rotate-keys",       "apply-addon",      "remove-addon",     "lease-host",         "wipe-host",
      "return-host",       "restore-keys",     "record-restore",   "stop-control-plane", "copy-etcd-data",
      "send-snapshot",     "replace-etcd-ca",  "switch-etcd-data", "start-etcd",         "start-api",
      "reconcile-objects", "finish-restore",   "start-rotation",   "restart-node",       "reboot-node",
      "drain-node",        "uncordon-node",    "release-node",     "stop-machine",       "stop-cluster",
      "reset-host",        "save-last-backup", "empty-cloud",      "destroy-machines",   "return-all-hosts",
      "erase-cluster",     "record-spec"};
  static_assert(kNames.size() == static_cast<size_t>(Action::record_spec) + 1);
  return kNames.at(static_cast<size_t>(action));
}

std::string Deletion::key() const {
  constexpr std::array kKinds{"node", "volume", "cloud-volume", "addon", "object", "writes", "cluster"};
  return kKinds.at(static_cast<size_t>(kind)) + ("/" + name);
}

std::string Deletion::str() const {
  constexpr std::array kNouns{"node ", "volume ", "cloud volume ", "add-on ", "", "every write ", "cluster "};
  return kNouns.at(static_cast<size_t>(kind)) + name;
}

bool Step::deletes_node() const { return std::ranges::count(deletions, Deletion::Kind::node, &Deletion::kind) > 0; }

bool Plan::has(Action action) const { return std::ranges::count(steps, action, &Step::action) > 0; }

Deletions Plan::deletions() const {
  Deletions all;
  std::set<std::string> keys;
  for (const Step& step : steps) {
    for (const Deletion& deletion : step.deletions) {
      if (keys.insert(deletion.key() + " " + deletion.id).second) all.push_back(deletion);
    }
  }
  return all;
}

void Plan::append(std::span<const Step> more) {
  if (more.empty()) return;
  const int shift = (steps.empty() ? 0 : steps.back().stage + 1) - more.front().stage;
  for (const Step& step : more) steps.emplace_back(step).stage += shift;
}

}  // namespace slipway
