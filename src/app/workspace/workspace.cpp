#include "app/workspace/workspace.h"

#include "adapters/assets/cache.h"
#include "adapters/http/outbound.h"
#include "adapters/os/user.h"
#include "adapters/pki/certificates.h"
#include "adapters/protocol/client.h"
#include "adapters/store/move.h"
#include "adapters/store/pools.h"
#include "app/access/issued.h"
#include "app/images/images.h"
#include "app/workspace/addons.h"
#include "app/workspace/hook.h"
#include "app/workspace/outside.h"
#include "app/workspace/store_copy.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/codec/codec.h"
#include "core/render/outside.h"
#include "core/spec/fields.h"
#include "core/spec/names.h"
#include "engine/change.h"
#include "providers/cloud/provider.h"
#include "providers/existing/provider.h"
#include "providers/local/provider.h"
#include "providers/ssh/provider.h"

namespace slipway::app {
namespace {

constexpr size_t kMostNodesToAsk = 6;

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
    store::refuse_if_any_moved(store_root);
    throw Error(ErrorKind::invalid, "the store {} has no cluster", store_root.str()).next("`slipway up` makes one");
  }
  throw Error(ErrorKind::invalid, "the store has several clusters: {}", join(names, ", "))
      .next("choose one with -c NAME");
}

Workspace::Workspace(const store::Location& store_root, std::string cluster_name, ports::Progress& reporter)
    : name(std::move(cluster_name)),
      progress(reporter),
      store(store_root, name),
      assets(reporter,
             {[this] { return outbound(); }, [this](const std::string& secret) { return store.secret(secret); },
              [this](const auto&... request) { fetch_from_nodes(request...); }}),
      root_(store_root),
      pools_(new_pools(*this)),
      backups_(new_backups(*this)),
      cleanup_(new_cleanup(*this, store_root)),
      join_records_(new_join_records(*this)),
      bindings_(new_bindings(*this)) {}

Workspace::~Workspace() = default;

Spec Workspace::spec() {
  const Cluster known = cluster();
  Spec latest = store.spec(known.revision);
  latest.headcount = known.headcount;
  return latest;
}

store::Documents& Workspace::documents() {
  std::call_once(documents_made_, [&] { documents_ = store::open_documents(root_); });
  return *documents_;
}

std::string Workspace::project() {
  return served_project_ && !served_project_->empty() ? *served_project_ : store::project_of(documents(), name);
}

bool Workspace::is_paused() { return addon_overview(*this).pause.has_value(); }

std::vector<Image> Workspace::unrecorded_images() { return images_awaiting_record(documents(), record().id); }

void Workspace::forget_unrecorded_images(const std::vector<Image>& recorded) {
  forget_awaiting_images(documents(), record().id, recorded);
}

bool Workspace::on_hosts() { return spec_in_use_ ? spec_in_use_->on_hosts() : store.cluster() && spec().on_hosts(); }

bool Workspace::in_cloud() { return spec_in_use_ ? spec_in_use_->in_cloud() : store.cluster() && spec().in_cloud(); }

bool Workspace::has_login(const std::string& node) {
  return in_cloud() ? dynamic_cast<cloud::Provider&>(machines()).has_login(node) : cluster().hosts.contains(node);
}

bool Workspace::is_existing() {
  return spec_in_use_ ? spec_in_use_->is_existing() : store.cluster().value_or(Cluster{}).existing.has_value();
}

ExistingCluster& Workspace::elsewhere() {
  std::call_once(reached_, [&] {
    const Spec wanted = spec_in_use_ ? *spec_in_use_ : spec();
    const Cluster known = record();
    const bool is_held = known.assets && known.assets->kubernetes() == wanted.kubernetes.version;
    auto found = std::make_unique<ExistingCluster>(
        wanted.provider.existing, assets.program(wanted, is_held ? *known.assets : assets.resolve(wanted), "kubectl"));
    if (known.existing && known.existing->uid != found->identity().uid) {
      throw Error(ErrorKind::invalid, "the kubeconfig leads to another cluster, at {}, than {}, which was at {}",
                  found->identity().api, name, known.existing->api)
          .next(fmt::format("mend spec.provider.existing; or if it has been built anew, `slipway destroy {}` forgets "
                            "the old one",
                            name));
    }
    elsewhere_ = std::move(found);
  });
  return *elsewhere_;
}

Provider& Workspace::machines() {
  std::call_once(provider_made_, [&] {
    if (is_existing()) {
      provider_ = std::make_unique<existing::Provider>();
      return;
    }
    if (!on_hosts()) {
      provider_ = std::make_unique<local::Provider>([this] { return cluster(); }, Strings{root_.folder().value_or("")},
                                                    assets::default_cache_directory());
      return;
    }
    const ssh::Surroundings surroundings{[this] { return record(); }, [this]() -> auto& { return shared_agents(); },
                                         [this] { return proxy(); }, [this] { store.fence(); }};
    if (!in_cloud()) {
      provider_ = std::make_unique<ssh::Provider>(spec_in_use_ ? *spec_in_use_ : spec(), surroundings);
      return;
    }
    const cloud::Tools tools{store,
                             progress,
                             [this] { return tofu(); },
                             [] { return std::filesystem::absolute(assets::default_cache_directory()) / "opentofu"; },
                             [this] { return clock_.interrupted(); },
                             spec_in_use_ || locked_,
                             root_.bucket() || served_project_};
    provider_ = std::make_unique<cloud::Provider>(spec_in_use_ ? *spec_in_use_ : spec(), surroundings, tools);
  });
  return *provider_;
}

os::Path Workspace::tofu() {
  const Spec wanted = spec_in_use_ ? *spec_in_use_ : spec();
  const std::string& own = wanted.provider.cloud.program;
  if (own.empty()) return assets.tool(wanted, "opentofu");
  if (const auto found = os::find_program(own)) return std::filesystem::absolute(*found);
  throw Error(ErrorKind::invalid, "spec.provider.{}.program is {}, and this machine has no such program",
              wanted.provider.cloud.name(), own);
}

void Workspace::lock(std::string_view purpose, ports::Lock how) {
  if (locked_) return;
  if (!on_hosts() && !is_existing()) os::require_root(fmt::format("`slipway {}` on a local cluster", purpose));
  store.lock(purpose, how == ports::Lock::by_force ? store::Takeover::always : store::Takeover::if_abandoned);
  locked_ = true;
  engine::refuse_if_newer(record());
  use_keys();
}

Secret Workspace::proxy() {
  const HttpProxySpec proxy = (spec_in_use_ ? *spec_in_use_ : spec()).http_proxy;
  return render::proxy_url(proxy, proxy.secret.empty() ? Secret() : store.secret(proxy.secret));
}

http::Outbound Workspace::outbound() {
  const Spec wanted = spec_in_use_ ? *spec_in_use_ : spec();
  Secret url(wanted.http_proxy.url);
  try {
    url = proxy();
  } catch (const Error&) {
    // Someone who may only plan has no key to the password, and most likely needs no download.
    if (privileged_) throw;
  }
  return {wanted.http_proxy.nodes_only ? Secret() : url, render::no_proxy(wanted, {}), trusted_authorities(wanted)};
}

void Workspace::fetch_from_nodes(const std::string& sha256, const std::string& file, const assets::Sink& sink) {
  std::string failure = "no node can be asked";
  std::vector<RosterEntry> nodes = privileged_ ? record().roster : std::vector<RosterEntry>{};
  // Controllers have every program.
  std::ranges::stable_sort(nodes, {}, &RosterEntry::role);
  nodes.resize(std::min(nodes.size(), kMostNodesToAsk));
  for (const RosterEntry& node : nodes) {
    bool has_begun = false;
    try {
      return shared_agents().fetch(node, sha256, file, [&](std::string_view bytes) {
        has_begun = true;
        sink(bytes);
      });
    } catch (const Error& error) {
      if (has_begun) throw;
      failure = node.name + ": " + error.what();
    }
  }
  throw Error(ErrorKind::conflict, "it is not in this machine's cache ({})", failure);
}

std::vector<RosterEntry> Workspace::joined() {
  if (const auto known = joined_.get()) return *known;
  const Cluster cluster = record();
  if (!cluster.has_tokens) return {};
  for (const RosterEntry& node : cluster.serving_controllers()) {
    try {
      // Whoever administers the cluster can make a controller say anything.
      std::vector<RosterEntry> said = shared_agents().joined(node);
      std::erase_if(said,
                    [](const RosterEntry& entry) { return entry.addresses.empty() || !is_dns_label(entry.name); });
      said.resize(std::min<size_t>(said.size(), spec::kMaxNodes));
      joined_.set(std::move(said));
      return joined_.get().value();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::locked) throw;
    }
  }
  progress.warn("no controller could say which nodes have joined by a token, so any that did so lately are left out");
  joined_.set(std::vector<RosterEntry>{});
  return {};
}

Cluster Workspace::record() {
  std::optional<Cluster> stored = locked_ ? std::nullopt : seen_.get();
  if (!stored) stored = store.cluster();
  if (!locked_) seen_.set(stored);
  Cluster cluster = std::move(stored).value_or(Cluster{});
  adopt(cluster, joined_.get().value_or(std::vector<RosterEntry>{}));
  return cluster;
}

ports::World Workspace::world() {
  return {clock_, progress, store,     machines(), assets,         pki_,      *this,
          *this,  *pools_,  *backups_, *cleanup_,  *join_records_, *bindings_};
}

void Workspace::run(const Hook& hook, const StringMap& environment) { run_hook(*this, hook, environment); }

Cluster Workspace::cluster() {
  if (Cluster found = record(); !found.id.empty()) return found;
  throw Error(ErrorKind::invalid, "the store {} has no cluster \"{}\"{}", root_.str(), name,
              choices(name, store::cluster_names(root_)))
      .because(Cause::no_cluster);
}

RosterEntry Workspace::node(const std::string& typed) {
  const std::string wanted = lower(trim(typed));
  if (cluster().find_node(wanted) == nullptr) joined();
  const Cluster known = cluster();
  if (const RosterEntry* entry = known.find_node(wanted)) return *entry;
  Strings names;
  for (const RosterEntry& entry : known.roster) names.push_back(entry.name);
  throw Error(ErrorKind::invalid, "cluster {} has no node \"{}\"{}", name, typed, choices(wanted, names));
}

ClusterKeys Workspace::keys() {
  auto found = store.keys();
  if (!found) throw Error(ErrorKind::denied, "the store does not have the keys of cluster {}", name);
  return std::move(*found);
}

Access Workspace::access(bool privileged) {
  if (!privileged) {
    auto observer = store.observer();
    return observer ? std::move(*observer) : pki_.observer(keys());
  }
  // Made for this command and never written down. The engine is in system:masters because it is what installs RBAC.
  const ClusterKeys all = keys();
  const std::string user = "slipway:" + os::invoking_identity();
  return {
      pki::new_client(all.authorities.at(authority::kOperators), user, {group::kOperators}, 24h),
      pki::new_client(all.authorities.at(authority::kKubernetes), user, {"system:masters", group::kOperators}, 24h)};
}

std::unique_ptr<protocol::AgentsClient> Workspace::new_agents(const Cluster& cluster) {
  const KeyPair own = access(privileged_).agents;
  return std::make_unique<protocol::AgentsClient>(
      http::Credentials{cluster.authorities.at(authority::kAgents), own.certificate, own.key},
      [this](const RosterEntry& node, const Deadline& deadline) { return machines().connect(node, deadline); },
      [this] { return store.fence(); });
}

protocol::AgentsClient& Workspace::shared_agents() {
  const std::scoped_lock lock(agents_mutex_);
  const Cluster known = cluster();
  auto& client = agents_[{privileged_, known.keys.generation}];
  if (!client) client = new_agents(known);
  return *client;
}

Strings Workspace::copy_store() {
  StoreCopy copy = copy_of(store, cluster(), keys());
  copy.revocations = encoded_revocations(*this);
  const std::string text = encode_stored(copy);
  const std::vector<RosterEntry> controllers = copy.cluster.controllers();
  Strings failures(controllers.size());
  parallel_for(controllers.size(), [&](size_t i) {
    try {
      shared_agents().put_store_copy(controllers[i], text);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::locked) throw;
      failures[i] = controllers[i].name + ": " + error.what();
    }
  });
  std::erase(failures, "");
  return failures;
}

ports::Addons& Workspace::addons() {
  const std::scoped_lock lock(agents_mutex_);
  if (!addons_) addons_ = new_addon_manager(*this);
  return *addons_;
}

std::unique_ptr<kube::Api> Workspace::api(const Cluster& cluster) {
  // Until its first apply, the observer of an earlier release's cluster may not read all that a plan has to show.
  const auto grants_it = [](const std::string& manifest) { return contains(manifest, "\"networkpolicies\""); };
  if (!privileged_ && cluster.created && !cluster.existing && std::ranges::none_of(cluster.manifests, grants_it)) {
    try {
      return admin_api(cluster);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied) throw;
    }
  }
  return api_with(cluster, privileged_);
}

std::unique_ptr<kube::Api> Workspace::admin_api(const Cluster& cluster) { return api_with(cluster, true); }

std::unique_ptr<kube::Api> Workspace::api_with(const Cluster& cluster, bool privileged) {
  site_of(cluster);
  const KeyPair own = access(privileged).kubernetes;
  return std::make_unique<kube::Api>(
      [this](const Deadline& deadline) { return machines().connect_api(deadline); },
      http::Credentials{cluster.authorities.at(authority::kKubernetes), own.certificate, own.key});
}

const Site& site_of(const Cluster& cluster) {
  if (cluster.site) return *cluster.site;
  throw Error(ErrorKind::failed, "cluster {} was never finished", cluster.name)
      .next("run the command that was making it again, or destroy it");
}

}  // namespace slipway::app
