#include "app/access/issued.h"

#include "base/encoding.h"
#include "core/codec/fields.h"

namespace slipway::app {

SLIPWAY_FIELDS(Issued, id, cluster_id, user, groups, by, token, file, authority, time, expires, revoked, is_pending)

namespace {

using IssuedList = std::vector<Issued>;

const std::string kIssuedKind = "kubeconfigs";
const std::string kBindingsPath = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
constexpr const char* kIssuedKey = "slipway/kubeconfig";
constexpr std::ptrdiff_t kMostValid = 2000;

bool has_expired(const Issued& issued) { return issued.expires <= short_timestamp(WallClock::now()); }

bool is_of(const Issued& issued, const Cluster& cluster) {
  return !has_expired(issued) && (issued.cluster_id == cluster.id || is_one_of(issued.cluster_id, cluster.ancestors));
}

IssuedList read_issued(store::Documents& documents, const std::string& cluster) {
  return documents.get<IssuedList>(kIssuedKind + "/" + cluster).value_or(IssuedList());
}

void edit_issued(store::Documents& documents, const std::string& cluster,
                 const std::function<void(IssuedList&)>& alter) {
  documents.change<IssuedList>(kIssuedKind + "/" + cluster, [&](std::optional<IssuedList>& all) {
    alter(all ? *all : all.emplace());
    std::erase_if(*all, has_expired);
    if (all->empty()) all.reset();
  });
}

// Nothing undoes a revocation.
void merge_issued(IssuedList& all, const Issued& issued) {
  const auto known = std::ranges::find(all, issued.id, &Issued::id);
  if (known == all.end()) return all.push_back(issued);
  if (known->revoked.empty() || !issued.revoked.empty()) *known = issued;
}

void save_issued(Workspace& workspace, const Issued& issued) {
  edit_issued(workspace.documents(), workspace.name, [&](IssuedList& all) { merge_issued(all, issued); });
}

Issued as_revoked(Issued issued) {
  if (issued.revoked.empty()) issued.revoked = short_timestamp(WallClock::now());
  issued.is_pending = true;
  return issued;
}

// Its owner is the binding of slipway:admins, so Kubernetes deletes it when that is deleted.
void make_binding(kube::Client& client, const Issued& issued) {
  const Json owner = client.find(kBindingsPath + "/" + group::kAdmins);
  if (owner.is_null())
    throw Error(ErrorKind::conflict, "administrators are cut off, since the ClusterRoleBinding {} is gone",
                group::kAdmins);
  const Json reference = {{"apiVersion", owner["apiVersion"]},
                          {"kind", owner["kind"]},
                          {"name", group::kAdmins},
                          {"uid", dig(owner, "/metadata/uid")}};
  Issued shown = issued;
  shown.is_pending = false;
  const Json subject = {{"apiGroup", "rbac.authorization.k8s.io"}, {"kind", "Group"}, {"name", issued.binding()}};
  client.apply_at(kBindingsPath + "/" + issued.binding(),
                  {{"apiVersion", owner["apiVersion"]},
                   {"kind", owner["kind"]},
                   {"metadata",
                    {{"name", issued.binding()},
                     {"labels", {{kIssuedKey, issued.id}}},
                     {"annotations", {{kIssuedKey, encode(shown)}}},
                     {"ownerReferences", Json::array({reference})}}},
                   {"roleRef", owner["roleRef"]},
                   {"subjects", Json::array({subject})}},
                  "slipway");
}

IssuedList bound_in_api(kube::Client& client) {
  IssuedList found;
  client.list(kube::with_query(kBindingsPath, "labelSelector", kIssuedKey), [&](const Json& binding) {
    try {
      const auto issued = decode<Issued>(dig(binding, "/metadata/annotations").value(kIssuedKey, ""));
      if (issued.binding() == dig_text(binding, "/metadata/name")) found.push_back(issued);
    } catch (const std::exception&) {
      // Someone else has used the label.
    }
  });
  return found;
}

// A cluster that was restored from this one has the same authority, and had the same bindings.
void unbind_in_descendants(Workspace& workspace, const Issued& issued) {
  for (const std::string& name : store::cluster_names(workspace.root())) {
    Workspace other(workspace.root(), name, workspace.progress);
    std::optional<Cluster> cluster;
    try {
      if (name != workspace.name) cluster = other.cluster();
    } catch (const Error& error) {
      workspace.progress.warn(error.what());
    }
    if (!cluster || !cluster->created || !is_one_of(issued.cluster_id, cluster->ancestors)) continue;
    with_context(fmt::format("cluster {}, which was restored from it", name),
                 [&] { other.admin_api(*cluster)->client().remove(kBindingsPath + "/" + issued.binding()); });
  }
}

// One record that is damaged must not hold up what is done with the others.
std::map<std::string, IssuedList> all_issued(store::Documents& documents, ports::Progress& progress) {
  std::map<std::string, IssuedList> all;
  for (const auto& [name, version] : documents.versions(kIssuedKind)) {
    try {
      all[name] = read_issued(documents, name);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::failed) throw;
      progress.warn(error.what());
    }
  }
  return all;
}

void settle_one(Workspace& workspace, kube::Client& client, Issued issued) {
  if (issued.revoked.empty()) {
    make_binding(client, issued);
    // It may have been revoked meanwhile, and its binding deleted before it was made.
    for (const Issued& latest : read_issued(workspace.documents(), workspace.name)) {
      if (latest.id == issued.id) issued.revoked = latest.revoked;
    }
  }
  if (!issued.revoked.empty()) {
    client.remove(kBindingsPath + "/" + issued.binding());
    unbind_in_descendants(workspace, issued);
  }
  issued.is_pending = false;
  save_issued(workspace, issued);
}

}  // namespace

Issued new_issued(Workspace& workspace, const std::string& user, const std::optional<Strings>& groups,
                  Duration lifetime) {
  const Cluster cluster = workspace.cluster();
  Issued issued{
      .id = to_hex(random_bytes(5)),
      .cluster_id = cluster.id,
      .user = user,
      .authority = sha256_hex(certificates_in(cluster.authorities.at(authority::kKubernetes)).at(0)).substr(0, 16),
      .time = short_timestamp(WallClock::now()),
      .expires = short_timestamp(WallClock::now() + lifetime + 2s)};
  issued.groups = groups.value_or(Strings{issued.binding()});
  return issued;
}

void record_issued(Workspace& workspace, Issued issued) {
  const Cluster cluster = workspace.cluster();
  const auto is_from_a_token = [&](const Issued& other) {
    return other.token == issued.token && other.revoked.empty();
  };
  if (!issued.token.empty() && std::ranges::count_if(recorded_kubeconfigs(workspace), is_from_a_token) >= kMostValid)
    throw Error(ErrorKind::invalid, "a token may have at most {} kubeconfigs for a cluster", kMostValid);
  issued.is_pending = issued.is_revocable();
  save_issued(workspace, issued);
  if (!issued.is_pending) return;
  try {
    const auto api = workspace.admin_api(cluster);
    settle_one(workspace, api->client(), issued);
    const IssuedList recorded = recorded_kubeconfigs(workspace);
    for (const Issued& other : bound_in_api(api->client())) {
      // The record knows of renewals, and the binding does not.
      if (has_expired(other) && std::ranges::count(recorded, other.id, &Issued::id) == 0)
        api->client().remove(kBindingsPath + "/" + other.binding());
    }
  } catch (const Error& error) {
    workspace.progress.warn(
        fmt::format("kubeconfig {} has no rights until a later `slipway start` or `apply` makes its binding: {}",
                    issued.id, error.what()));
  }
}

void record_renewal(Workspace& workspace, Issued issued) {
  edit_issued(workspace.documents(), workspace.name, [&](IssuedList& all) {
    const auto known = std::ranges::find(all, issued.id, &Issued::id);
    issued.is_pending = known != all.end() && known->is_pending;
    merge_issued(all, issued);
  });
}

IssuedList recorded_kubeconfigs(Workspace& workspace) {
  const Cluster cluster = workspace.cluster();
  IssuedList all = read_issued(workspace.documents(), workspace.name);
  std::erase_if(all, [&](const Issued& issued) { return !is_of(issued, cluster); });
  return all;
}

IssuedList known_kubeconfigs(Workspace& workspace) {
  IssuedList all = recorded_kubeconfigs(workspace);
  try {
    for (const Issued& bound : bound_in_api(workspace.admin_api(workspace.cluster())->client())) {
      const auto known = std::ranges::find(all, bound.id, &Issued::id);
      if (known == all.end()) {
        if (!has_expired(bound)) all.push_back(bound);
      } else if (!known->revoked.empty()) {
        // Someone has put its binding back.
        known->is_pending = true;
      }
    }
  } catch (const Error& error) {
    workspace.progress.warn(fmt::format("only the store's record could be read: {}", error.what()));
  }
  std::ranges::stable_sort(all, {}, &Issued::time);
  return all;
}

std::string state_of(const Issued& issued, const Cluster& cluster) {
  const auto is_its_signer = [&](const std::string& pem) { return sha256_hex(pem).starts_with(issued.authority); };
  if (std::ranges::none_of(certificates_in(cluster.authorities.at(authority::kKubernetes)), is_its_signer))
    return "rotated";
  if (issued.revoked.empty()) return issued.is_pending ? "pending" : "valid";
  return issued.is_pending ? "revoking" : "revoked";
}

Json issued_json(const Issued& issued, const Cluster& cluster) {
  return {{"id", issued.id},
          {"user", issued.user},
          {"groups", issued.groups},
          {"by", issued.by},
          {"issued", issued.time},
          {"expires", issued.expires},
          {"state", state_of(issued, cluster)},
          {"revocable", issued.is_revocable()}};
}

void revoke_kubeconfig(Workspace& workspace, const std::string& id) {
  IssuedList all = recorded_kubeconfigs(workspace);
  if (std::ranges::count(all, id, &Issued::id) == 0) all = known_kubeconfigs(workspace);
  const auto found = std::ranges::find(all, id, &Issued::id);
  if (found == all.end()) {
    throw Error(ErrorKind::invalid, "cluster {} has no kubeconfig \"{}\"", workspace.name, id)
        .next(
            "`slipway kubeconfig list` shows them; one from an earlier release has no id, and only `slipway rotate ca` "
            "ends it");
  }
  if (!found->is_revocable()) {
    throw Error(ErrorKind::invalid, "kubeconfig {} cannot be revoked: its rights are those of its user and its groups",
                id)
        .next("take those rights away in RBAC; or `slipway rotate ca` ends every kubeconfig");
  }
  const Issued revoked = as_revoked(*found);
  save_issued(workspace, revoked);
  try {
    settle_one(workspace, workspace.admin_api(workspace.cluster())->client(), revoked);
  } catch (const Error& error) {
    throw Error(ErrorKind::unavailable,
                "kubeconfig {} of cluster {} still works, since its binding was not deleted: {}", id, workspace.name,
                error.what())
        .next(fmt::format("run `slipway kubeconfig revoke {} -c {}` when the API answers", id, workspace.name));
  }
}

Strings record_end_of_token(store::Documents& documents, const std::string& token, ports::Progress& progress) {
  const auto is_due = [&](const Issued& issued) {
    return issued.token == token && (issued.revoked.empty() || issued.is_pending);
  };
  Strings clusters;
  for (const auto& [name, recorded] : all_issued(documents, progress)) {
    if (std::ranges::none_of(recorded, is_due)) continue;
    edit_issued(documents, name, [&](IssuedList& all) {
      for (Issued& issued : all) issued = is_due(issued) ? as_revoked(issued) : issued;
    });
    clusters.push_back(name);
  }
  return clusters;
}

void revoke_kubeconfigs_of_token(const store::Location& root, const std::string& token, ports::Progress& progress) {
  Strings failures;
  for (const std::string& name : record_end_of_token(*store::open_documents(root), token, progress)) {
    try {
      Workspace workspace(root, name, progress);
      if (workspace.store.cluster()) settle_bindings(workspace);
    } catch (const Error& error) {
      failures.push_back(fmt::format("cluster {}: {}", name, error.what()));
    }
  }
  if (failures.empty()) return;
  throw Error(ErrorKind::unavailable, "the token is revoked, but kubeconfigs that it got still work: {}",
              join(failures, "; "))
      .next("each cluster's status names them, and its next start or apply ends them");
}

void settle_bindings(Workspace& workspace) {
  if (std::ranges::none_of(read_issued(workspace.documents(), workspace.name), &Issued::is_pending)) return;
  IssuedList pending = recorded_kubeconfigs(workspace);
  std::erase_if(pending, [](const Issued& issued) { return !issued.is_pending; });
  std::ranges::stable_partition(pending, [](const Issued& issued) { return !issued.revoked.empty(); });
  for (const Issued& issued : pending) {
    try {
      settle_one(workspace, workspace.admin_api(workspace.cluster())->client(), issued);
    } catch (const Error& error) {
      // While administrators are cut off, there is nothing to wait for.
      if (error.kind() != ErrorKind::conflict || !issued.revoked.empty()) throw;
    }
  }
}

Strings revoked_bindings(Workspace& workspace) {
  const Cluster cluster = workspace.cluster();
  Strings bindings;
  for (const auto& [name, recorded] : all_issued(workspace.documents(), workspace.progress)) {
    for (const Issued& issued : recorded) {
      if (is_of(issued, cluster) && !issued.revoked.empty()) bindings.push_back(issued.binding());
    }
  }
  return bindings;
}

void restore_bindings(Workspace& workspace) {
  const Cluster cluster = workspace.cluster();
  const auto api = workspace.admin_api(cluster);
  for (const std::string& name : revoked_bindings(workspace)) api->client().remove(kBindingsPath + "/" + name);
  edit_issued(workspace.documents(), workspace.name, [&](IssuedList& all) {
    for (Issued& issued : all)
      issued.is_pending |= is_of(issued, cluster) && issued.is_revocable() && issued.revoked.empty();
  });
  settle_bindings(workspace);
}

Strings encoded_revocations(Workspace& workspace) {
  Strings revocations;
  for (const Issued& issued : read_issued(workspace.documents(), workspace.name)) {
    if (!issued.revoked.empty() && !has_expired(issued)) revocations.push_back(encode(issued));
  }
  return revocations;
}

void put_revocations_back(Workspace& workspace, const Strings& revocations) {
  for (const std::string& text : revocations) save_issued(workspace, decode<Issued>(text));
}

void copy_issued(store::Documents& from, store::Documents& to, const std::string& cluster) {
  const IssuedList own = read_issued(from, cluster);
  if (own.empty()) return;
  edit_issued(to, cluster, [&](IssuedList& all) {
    for (const Issued& issued : own) merge_issued(all, issued);
  });
}

}  // namespace slipway::app
