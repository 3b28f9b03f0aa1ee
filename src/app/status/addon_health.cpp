#include "app/status/addon_health.h"

#include "adapters/addons/drift.h"
#include "adapters/addons/records.h"
#include "adapters/kube/follow.h"
#include "base/error.h"
#include "base/json.h"
#include "core/care/workloads.h"
#include "core/model/addons.h"

namespace slipway::app {
namespace {

// Those with its labels. A selector of expressions alone would match too many, and gives none.
std::vector<Json> pods_of_workload(kube::Client& client, const Json& workload) {
  Strings labels;
  for (const auto& [key, value] : kube::string_map(dig(workload, "/spec/selector/matchLabels")))
    labels.push_back(fmt::format("{}={}", key, value));
  std::vector<Json> pods;
  if (labels.empty()) return pods;
  const std::string collection = "/api/v1/namespaces/" + dig_text(workload, "/metadata/namespace") + "/pods";
  client.list(kube::with_query(collection, "labelSelector", join(labels, ",")),
              [&](const Json& pod) { pods.push_back(pod); });
  return pods;
}

std::vector<care::UnreadyWorkload> unready_workloads(kube::Client& client, const addons::Overview& overview) {
  std::vector<care::UnreadyWorkload> found;
  for (const std::string kind : {"Deployment", "DaemonSet", "StatefulSet"}) {
    client.list(addons::owned("/apis/apps/v1/" + lower(kind) + "s"), [&](const Json& object) {
      const auto addon = overview.addons.find(addons::label_of(object, addons::kOwnerLabel));
      // What a removed add-on has left behind is no longer Slipway's concern.
      if (addon == overview.addons.end() || addon->second.state == addons::state::kRemoved) return;
      std::optional<care::UnreadyWorkload> workload = care::shortfall_of(addon->first, kind, object);
      if (!workload) return;
      care::explain_shortfall(*workload, pods_of_workload(client, object), WallClock::now());
      found.push_back(std::move(*workload));
    });
  }
  return found;
}

// Runs `read`, and returns false if it is denied.
bool is_allowed(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied) throw;
    return false;
  }
}

// Null for a caller who cannot read the store's keys.
std::unique_ptr<kube::Api> admin_api_if_possible(Workspace& workspace) {
  try {
    return workspace.is_existing() ? nullptr : workspace.admin_api(workspace.cluster());
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

care::AddonObservations observe_addons(Workspace& workspace, kube::Client& client) {
  care::AddonObservations seen;
  try {
    const addons::Overview overview = addons::Records(client).overview();
    seen.lacks_dns_record = !workspace.is_existing() && !overview.addons.contains(kDnsAddon);
    if (const auto& pause = overview.pause) {
      seen.pause = fmt::format("{} paused the repair of add-ons at {}{}", pause->who, pause->time,
                               pause->message.empty() ? "" : " (" + pause->message + ")");
    }
    for (const auto& [name, addon] : overview.addons) {
      if (addon.state == addons::state::kFailed) seen.failed.push_back(name);
      if (is_one_of(addon.state, {addons::state::kApplying, addons::state::kRemoving})) seen.changing.push_back(name);
    }
    if (is_allowed([&] { seen.unready = unready_workloads(client, overview); })) return seen;
    // A cluster that an earlier release made lets observers list no workloads until its next apply.
    const auto admin = admin_api_if_possible(workspace);
    seen.lacks_access = !admin || !is_allowed([&] { seen.unready = unready_workloads(admin->client(), overview); });
  } catch (const Error& error) {
    seen.error = error.what();
  }
  return seen;
}

}  // namespace slipway::app
