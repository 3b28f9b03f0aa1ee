#include "app/workspace.h"

#include "app/hook.h"
#include "base/error.h"
#include "os/user.h"
#include "pki/certificates.h"
#include "protocol/client.h"
#include "spec/names.h"

namespace slipway::app {
namespace {

// For the end of a message about a name that is not among `names`.
std::string choices(const std::string& typed, const Strings& names) {
  if (const auto guess = closest(typed, names)) return fmt::format("; did you mean \"{}\"?", *guess);
  return names.empty() || names.size() > 12 ? "" : "; it has " + join(names, ", ");
}

}  // namespace

std::string choose_cluster(const store::Location& store_root, const std::string& typed) {
  if (!typed.empty()) return spec::canonical_name("cluster name", typed);
  const Strings names = store::cluster_names(store_root);
  if (names.size() == 1) return names.front();
  if (names.empty()) {
    throw Error(ErrorKind::invalid, "the store {} has no cluster", store_root.str()).next("`slipway up` makes one");
  }
  throw Error(ErrorKind::invalid, "the store has several clusters: {}", join(names, ", "))
      .next("choose one with -c NAME");
}

Workspace::Workspace(const store::Location& store_root, std::string cluster_name, ports::Progress& reporter)
    : name(std::move(cluster_name)),
      progress(reporter),
      store(store_root, name),
      machines(
          [this] {
            std::call_once(id_known_, [&] { id_ = cluster().id; });
            return id_;
          },
          {store_root.folder().value_or("")}),
      assets(reporter),
      root_(store_root) {}

void Workspace::lock(std::string_view purpose, store::Takeover takeover) {
  os::require_root(fmt::format("`slipway {}` on a local cluster", purpose));
  store.lock(purpose, takeover);
  use_keys();
}

ports::World Workspace::world() { return {clock_, progress, store, machines, assets, pki_, *this, *this}; }

void Workspace::run(const Hook& hook, const StringMap& environment) { run_hook(*this, hook, environment); }

Cluster Workspace::cluster() {
  auto found = store.cluster();
  if (found) return std::move(*found);
  throw Error(ErrorKind::invalid, "the store {} has no cluster \"{}\"{}", root_.str(), name,
              choices(name, store::cluster_names(root_)));
}

RosterEntry Workspace::node(const std::string& typed) {
  const Cluster record = cluster();
  const std::string wanted = lower(trim(typed));
  if (const RosterEntry* entry = record.find_node(wanted)) return *entry;
  Strings names;
  for (const RosterEntry& entry : record.roster) names.push_back(entry.name);
  throw Error(ErrorKind::invalid, "cluster {} has no node \"{}\"{}", name, typed, choices(wanted, names));
}

ClusterKeys Workspace::keys() {
  auto found = store.keys();
  if (!found) throw Error(ErrorKind::denied, "the store does not have the keys of cluster {}", name);
  return std::move(*found);
}

Access Workspace::access() {
  if (!privileged_) {
    auto observer = store.observer();
    return observer ? std::move(*observer) : pki_.observer(keys());
  }
  // Made for this command and never written down. The engine is in system:masters because it is what installs RBAC.
  const ClusterKeys all = keys();
  const std::string user = "slipway:" + os::invoking_identity();
  return {pki::new_client(all.authorities.at(authority::kOperators), user, {group::kOperators}, 24h),
          pki::new_client(all.authorities.at(authority::kKubernetes), user, {"system:masters"}, 24h)};
}

std::unique_ptr<ports::Agents> Workspace::agents(const Cluster& record) {
  const KeyPair own = access().agents;
  return std::make_unique<protocol::AgentsClient>(
      http::Credentials{record.authorities.at(authority::kAgents), own.certificate, own.key},
      [this](const Endpoint& agent, const Deadline& deadline) { return machines.connect(agent, deadline); },
      [this] { return store.fence(); });
}

std::unique_ptr<kube::Api> Workspace::api(const Cluster& record) {
  const KeyPair own = access().kubernetes;
  return std::make_unique<kube::Api>(
      site_of(record).api.value(),
      http::Credentials{record.authorities.at(authority::kKubernetes), own.certificate, own.key});
}

const Site& site_of(const Cluster& cluster) {
  if (cluster.site) return *cluster.site;
  throw Error(ErrorKind::failed, "cluster {} was never finished", cluster.name)
      .next("run the command that was making it again, or destroy it");
}

}  // namespace slipway::app
