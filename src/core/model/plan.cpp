#include "core/model/plan.h"

#include <array>

namespace slipway {

std::string_view action_name(Action action) {
  constexpr std::array kNames{
      "fetch-assets",   "create-keys",    "change-cloud",    "create-network",   "start-network",
      "create-machine", "start-machine",  "enroll-node",     "expose-api",       "start-control-plane",
      "configure-node", "bootstrap-etcd", "apply-manifests", "label-node",       "settle-node",
      "upgrade-agent",  "stage-assets",   "snapshot-etcd",   "run-hook",         "forget-node",
      "join-etcd",      "leave-etcd",     "update-etcd",     "update-apiserver", "update-control-plane",
      "update-node",    "roll-node",      "remove-node",     "replace-node",     "move-node",
      "rotate-keys",    "apply-addon",    "remove-addon",    "record-spec"};
  static_assert(kNames.size() == static_cast<size_t>(Action::record_spec) + 1);
  return kNames.at(static_cast<size_t>(action));
}

}  // namespace slipway
