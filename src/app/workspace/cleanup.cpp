// new_cleanup(), new_bindings() and new_join_records() of app/workspace/outside.h.
#include "adapters/roster/tokens.h"
#include "app/access/issued.h"
#include "app/access/kubeconfig.h"
#include "app/backups/afterlife.h"
#include "app/backups/backups.h"
#include "app/workspace/cloud_leftovers.h"
#include "app/workspace/outside.h"
#include "base/json.h"
#include "core/model/layout.h"
#include "providers/ssh/provider.h"

namespace slipway::app {
namespace {

class RealCleanup : public ports::Cleanup {
 public:
  RealCleanup(Workspace& workspace, store::Location root) : workspace_(workspace), root_(std::move(root)) {}

  std::string save_last_backup() override {
    try {
      workspace_.keys();
    } catch (Error& error) {
      if (error.kind() != ErrorKind::failed) throw;
      // They are damaged, so no agent would obey.
      throw std::move(error).because(Cause::no_backup);
    }
    return app::save_last_backup(workspace_, last_backups_place(root_)).where;
  }
  void keep_backup_keys() override { app::keep_backup_keys(workspace_); }

  std::optional<CloudLeftovers> cloud_leftovers() override { return find_leftovers(workspace_); }
  std::vector<CloudVolume> empty_cloud(const Strings& volumes, const ports::Pacing& pacing) override {
    return clear_leftovers(workspace_, volumes, pacing);
  }
  void destroy_blindly() override { app::destroy_blindly(workspace_); }
  bool is_store_shared() override { return root_.bucket().has_value(); }

  bool check_former_host(const std::string& name) override {
    auto* hosts = dynamic_cast<ssh::Provider*>(&workspace_.machines());
    if (hosts == nullptr || workspace_.in_cloud()) refuse_name(name);
    const Cluster cluster = workspace_.cluster();
    bool is_known = cluster.hosts.contains(name);
    for (auto entry = cluster.history.rbegin(); entry != cluster.history.rend() && !is_known; ++entry) {
      const std::map<std::string, Host> listed = hosts_of(workspace_.store.spec(entry->number));
      is_known = listed.contains(name);
      if (is_known) hosts->remember(listed.at(name));
    }
    if (!is_known) refuse_name(name);
    return with_context(name, [&] {
      const auto record = hosts->record_on(name);
      if (!record) return false;
      if (record->cluster_id != cluster.id || record->machine.name != name)
        throw Error(ErrorKind::invalid, "its host is now node {} of cluster {} (id {})", record->machine.name,
                    record->cluster_name, record->cluster_id);
      // A store that was put back from a copy may not know a node that serves.
      const bool was_removed = !record->installed || is_one_of(node_id(hosts->public_key(name)), cluster.tombstones);
      if (!was_removed && cluster.created && workspace_.api(cluster)->nodes().contains(name))
        throw Error(ErrorKind::invalid, "it is part of the cluster, but not in this store's roster")
            .next("`slipway apply` takes it back in");
      return true;
    });
  }

  void renew_contexts() override {
    or_warn("was not renewed", [&] { app::renew_contexts(workspace_); });
  }

  void remove_contexts() override {
    or_warn("was left in place", [&] { app::remove_contexts(workspace_.cluster()); });
  }

 private:
  [[noreturn]] void refuse_name(const std::string& name) {
    // That throws, with the names that there are.
    workspace_.node(name);
    throw Error(ErrorKind::conflict, "{} has just become a node", name);
  }

  void or_warn(std::string_view otherwise, const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      workspace_.progress.warn(
          fmt::format("context {} {}: {}", context_name(workspace_.name), otherwise, error.what()));
    }
  }

  Workspace& workspace_;
  const store::Location root_;
};

class RealBindings : public ports::Bindings {
 public:
  explicit RealBindings(Workspace& workspace) : workspace_(workspace) {}

  void settle_bindings() override { app::settle_bindings(workspace_); }
  Strings revoked_bindings() override { return app::revoked_bindings(workspace_); }
  void restore_bindings() override { app::restore_bindings(workspace_); }

 private:
  Workspace& workspace_;
};

class RealJoinRecords : public ports::JoinRecords {
 public:
  explicit RealJoinRecords(Workspace& workspace) : workspace_(workspace) {}

  std::vector<RosterEntry> joined_nodes(const Cluster& cluster) override {
    return roster::joined_nodes(workspace_.api(cluster)->client(), cluster.authorities.at(authority::kAgents));
  }

  bool has_record(const Cluster& cluster, const std::string& node) override {
    const std::string path = "/api/v1/namespaces/" + layout::kNamespace + "/configmaps/" + layout::joined_record(node);
    return !workspace_.api(cluster)->client().find(path).is_null();
  }

  void forget_tokens(const Cluster& cluster) override {
    roster::forget_tokens(workspace_.api(cluster)->client(), cluster);
  }

 private:
  Workspace& workspace_;
};

}  // namespace

std::unique_ptr<ports::Cleanup> new_cleanup(Workspace& workspace, const store::Location& root) {
  return std::make_unique<RealCleanup>(workspace, root);
}

std::unique_ptr<ports::Bindings> new_bindings(Workspace& workspace) {
  return std::make_unique<RealBindings>(workspace);
}

std::unique_ptr<ports::JoinRecords> new_join_records(Workspace& workspace) {
  return std::make_unique<RealJoinRecords>(workspace);
}

}  // namespace slipway::app
