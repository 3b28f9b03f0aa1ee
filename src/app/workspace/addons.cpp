#include "app/workspace/addons.h"

#include "adapters/addons/manager.h"
#include "adapters/os/user.h"
#include "app/access/kubeconfig.h"
#include "base/error.h"
#include "core/model/addons.h"
#include "core/render/manifests.h"

namespace slipway::app {
namespace {

addons::Connection connect(Workspace& workspace, const Cluster& cluster) {
  addons::Connection connection;
  if (!cluster.id.empty()) connection.authority = workspace.keys().authorities.at(authority::kKubernetes);
  connection.with_kubeconfig = [&workspace](const std::function<void(const os::Path&)>& use) {
    use(LentAccess(workspace, "slipway:helm", 20min).kubeconfig());
  };
  if (workspace.is_existing()) {
    // The workspace owns it.
    connection.client = {std::shared_ptr<void>(), &workspace.elsewhere().client()};
    connection.version = workspace.elsewhere().version();
  } else {
    const std::shared_ptr<kube::Api> api = workspace.admin_api(cluster);
    connection.client = {api, &api->client()};
  }
  return connection;
}

std::unique_ptr<addons::Manager> new_manager(Workspace& workspace) {
  addons::Outside outside{[&]() -> auto& { return workspace.assets.cache(); },
                          [&](const std::string& name) { return workspace.store.secret(name); },
                          {[&](std::string_view text) { workspace.progress.update(workspace.name, std::string(text)); },
                           [&](std::string_view text) { workspace.progress.warn(std::string(text)); }}};
  return std::make_unique<addons::Manager>(std::move(outside),
                                           [&](const Cluster& cluster) { return connect(workspace, cluster); });
}

void set_pause(Workspace& workspace, const std::optional<addons::Pause>& pause) {
  const Cluster cluster = workspace.cluster();
  addons::Records(workspace.admin_api(cluster)->client()).set_pause(pause);
}

}  // namespace

std::unique_ptr<ports::Addons> new_addon_manager(Workspace& workspace) { return new_manager(workspace); }

std::vector<Json> render_addon(Workspace& workspace, const Spec& spec, const std::string& name, bool with_secrets) {
  if (name == kDnsAddon && !spec.is_existing()) {
    const Cluster cluster = workspace.cluster();
    site_of(cluster);
    const std::vector<Strings> waves = render::core_manifests(spec, cluster);
    std::vector<Json> objects;
    for (const std::string& manifest : waves.back()) objects.push_back(parse_json(manifest));
    return objects;
  }
  return new_manager(workspace)->objects(spec, workspace.store.cluster().value_or(Cluster{}), name, with_secrets);
}

addons::Overview addon_overview(Workspace& workspace) {
  const Cluster cluster = workspace.cluster();
  if (cluster.existing) return addons::Records(workspace.elsewhere().client()).overview();
  return cluster.created ? addons::Records(workspace.api(cluster)->client()).overview() : addons::Overview{};
}

Strings addon_warnings(const addons::Overview& overview) {
  Strings warnings;
  if (const auto& pause = overview.pause) {
    warnings.push_back(fmt::format("{} paused the repair of add-ons at {}{}; `slipway resume` ends that", pause->who,
                                   pause->time, pause->message.empty() ? "" : " (" + pause->message + ")"));
  }
  for (const auto& [name, addon] : overview.addons) {
    if (is_one_of(addon.state, {addons::state::kApplied, addons::state::kRemoved})) continue;
    warnings.push_back(
        fmt::format("add-on {} {}, and is not repaired until an apply finishes", name,
                    addon.state == addons::state::kFailed ? "has failed" : "is part way through a change"));
  }
  return warnings;
}

void pause_repairs(Workspace& workspace, const std::string& message) {
  set_pause(workspace, addons::Pause{os::invoking_identity(), RealClock().timestamp(), message});
}

void resume_repairs(Workspace& workspace) { set_pause(workspace, std::nullopt); }

}  // namespace slipway::app
