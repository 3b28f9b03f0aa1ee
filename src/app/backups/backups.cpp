#include "app/backups/backups.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "adapters/backup/storage.h"
#include "adapters/os/user.h"
#include "adapters/pki/age.h"
#include "app/backups/afterlife.h"
#include "app/workspace/store_copy.h"
#include "base/error.h"
#include "base/parallel.h"

namespace slipway::app {
namespace {

os::TempDir large_scratch() { return assets::Cache(assets::default_cache_directory()).scratch(); }

// Members that follow come first, since a snapshot costs the one that makes it something.
std::vector<RosterEntry> controllers_to_ask(Workspace& workspace) {
  const Cluster cluster = workspace.cluster();
  const std::vector<RosterEntry> nodes = cluster.serving_controllers();
  std::vector<std::optional<EtcdMember>> own(nodes.size());
  parallel_for(nodes.size(), [&](size_t i) {
    try {
      const EtcdView view = workspace.shared_agents().etcd(nodes[i]);
      const auto member = std::ranges::find(view.members, true, &EtcdMember::healthy);
      if (member != view.members.end() && view.era == cluster.era) own[i] = *member;
    } catch (const Error&) {
      // It is not asked.
    }
  });
  std::vector<RosterEntry> healthy;
  for (const bool leads : {false, true}) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (own[i] && own[i]->leader == leads) healthy.push_back(nodes[i]);
    }
  }
  if (healthy.empty())
    throw Error(ErrorKind::failed, "no member of etcd is healthy")
        .next("see `slipway status`")
        .because(Cause::no_backup);
  return healthy;
}

// Reads the whole archive before it is put in its place. An Error has the cause `no_backup` if `fetch` gave nothing.
BackupEntry save_at(Workspace& workspace, const backup::Place& place, const os::Pieces& fetch) {
  const os::TempDir folder = large_scratch();
  const os::Path file = folder.path() / "backup";
  os::write_pieces(file, [&](const pki::Sink& sink) {
    bool has_begun = false;
    try {
      fetch([&](std::string_view bytes) {
        has_begun = true;
        sink(bytes);
      });
    } catch (Error& error) {
      throw std::move(error).because(has_begun ? Cause::other : Cause::no_backup);
    }
  });
  const backup::Contents contents = backup::open_archive([&](const pki::Sink& sink) { os::read_chunks(file, sink); },
                                                         backup_keys_for(workspace), folder.path());
  const Cluster& cluster = contents.state.cluster;
  const BackupManifest& manifest = contents.manifest;
  BackupEntry entry{place.file,    "",           os::size_of(file), cluster.id, cluster.era, manifest.time,
                    manifest.node, manifest.kind};
  std::erase_if(entry.time, [](char c) { return c == '-' || c == ':'; });
  if (entry.file.empty()) entry.file = backup::file_name(cluster.name, entry);
  entry.where = place.storage->where(entry.file);

  // Under sudo, the user cannot enter root's folder.
  const os::Fd source = os::open_file(file, O_RDONLY);
  checked(::fchmod(source.get(), 0644), "set the mode of", file.native());
  const os::AsInvokingUser user;
  place.storage->put(entry.file, fmt::format("/proc/self/fd/{}", source.get()), {});
  return entry;
}

std::unique_ptr<backup::BackupStorage> own_bucket(Workspace& workspace) {
  const BackupSpec spec = workspace.spec().backup;
  return backup::spec_storage(spec, workspace.store.secret(spec.secret), workspace.outbound());
}

backup::Contents open_at(const std::string& typed, const Secret& key, const os::Path& folder) {
  const backup::Place place = backup::place_at(typed);
  if (place.file.empty())
    throw Error(ErrorKind::invalid, "{} is a folder, and no backup", typed)
        .next("`slipway backup list --from` shows what is in one");
  return with_context(place.storage->where(place.file), [&] {
    return backup::open_archive([&](const pki::Sink& sink) { place.storage->get(place.file, sink); }, key, folder);
  });
}

backup::Contents open_found(Workspace& workspace, const FoundBackup& found, const Secret& key, const os::Path& folder) {
  workspace.progress.update(workspace.name, "reading backup " + found.entry.id());
  for (size_t i = 0;; ++i) {
    const auto read = [&](const pki::Sink& sink) {
      if (found.holders.empty()) return own_bucket(workspace)->get(found.entry.file, sink);
      workspace.shared_agents().read_backup(workspace.node(found.holders[i]), found.entry, sink);
    };
    try {
      return with_context("backup " + found.entry.id(), [&] { return backup::open_archive(read, key, folder); });
    } catch (const Error& error) {
      if (i + 1 >= found.holders.size() || error.kind() == ErrorKind::cancelled) throw;
      workspace.progress.warn(fmt::format("trying another copy than that on {}: {}", found.holders[i], error.what()));
    }
  }
}

}  // namespace

BackupEntry create_backup(Workspace& workspace, const std::string& to) {
  workspace.use_keys();
  const backup::Place place = to.empty() ? backup::Place{} : backup::place_at(to);
  if (!place.file.empty() && place.storage->has(place.file))
    throw Error(ErrorKind::invalid, "{} exists, and is not overwritten", place.storage->where(place.file))
        .next("name another with --to");
  Strings failures;
  Cause cause = Cause::no_backup;
  for (const RosterEntry& node : controllers_to_ask(workspace)) {
    workspace.progress.update(node.name, "making a backup");
    try {
      const auto fetch = [&](const pki::Sink& sink) { workspace.shared_agents().export_backup(node, sink); };
      BackupEntry entry = to.empty() ? workspace.shared_agents().make_backup(node) : save_at(workspace, place, fetch);
      workspace.progress.update(node.name, "made a backup");
      for (const std::string& failure : failures) workspace.progress.warn(failure);
      return entry;
    } catch (const Error& error) {
      workspace.progress.update(node.name, "made no backup");
      failures.push_back(node.name + ": " + error.what());
      if (error.cause() != Cause::no_backup) cause = Cause::other;
    }
  }
  throw Error(ErrorKind::failed, "{}", join(failures, "\n")).because(cause);
}

BackupEntry save_last_backup(Workspace& workspace, const std::string& to) {
  try {
    return create_backup(workspace, to);
  } catch (const Error& error) {
    if (error.cause() != Cause::no_backup) throw;
    const std::vector<FoundBackup> all = list_backups(workspace);
    if (all.empty()) throw;
    const FoundBackup& newest = all.back();
    workspace.progress.warn(
        fmt::format("the last backup is {}, since no new one could be made: {}", newest.entry.id(), error.what()));
    if (!newest.entry.where.starts_with('/')) return newest.entry;
    return save_at(workspace, backup::place_at(to), [&](const pki::Sink& sink) {
      workspace.shared_agents().read_backup(workspace.node(newest.holders.at(0)), newest.entry, sink);
    });
  }
}

std::vector<FoundBackup> list_backups(Workspace& workspace) {
  const Cluster cluster = workspace.cluster();
  const std::vector<RosterEntry> nodes =
      workspace.spec().backup.is_bucket() ? cluster.controllers() : backup_holders(cluster.roster);
  std::vector<BackupList> lists(nodes.size());
  parallel_for(nodes.size(), [&](size_t i) {
    try {
      lists[i] = workspace.shared_agents().backups(nodes[i]);
    } catch (const Error& error) {
      lists[i].problem = error.what();
    }
  });
  std::vector<FoundBackup> found;
  std::map<std::string, size_t> places;
  const auto add = [&](const std::vector<BackupEntry>& entries, const std::string& holder) {
    for (const BackupEntry& entry : entries) {
      if (entry.cluster_id != cluster.id && !is_one_of(entry.cluster_id, cluster.ancestors)) continue;
      const auto [place, is_new] = places.try_emplace(entry.file, found.size());
      if (is_new) found.push_back({entry});
      if (!holder.empty()) found[place->second].holders.push_back(holder);
    }
  };
  for (size_t i = 0; i < nodes.size(); ++i) {
    add(lists[i].entries, nodes[i].name);
    if (!lists[i].problem.empty() && nodes[i].role == Role::controller)
      workspace.progress.warn(fmt::format("backups on {} may be missing: {}", nodes[i].name, lists[i].problem));
  }
  if (workspace.spec().backup.is_bucket() && std::ranges::count(lists, "", &BackupList::problem) == 0)
    add(backup::entries_on(*own_bucket(workspace)), "");
  std::ranges::stable_sort(found, {}, [](const FoundBackup& one) { return one.entry.time; });
  return found;
}

std::vector<FoundBackup> backups_at(const std::string& place) {
  const bool is_url = lower(place).starts_with("s3://");
  if (!is_url && !std::filesystem::is_directory(place)) throw Error(ErrorKind::invalid, "there is no folder {}", place);
  const size_t query = is_url ? std::min(place.find('?'), place.size()) : place.size();
  const std::string path = place.substr(0, query);
  std::vector<FoundBackup> found;
  for (BackupEntry& entry :
       backup::entries_on(*backup::place_at(path + (path.ends_with('/') ? "" : "/") + place.substr(query)).storage))
    found.push_back({std::move(entry)});
  return found;
}

bool is_place(const std::string& typed) { return contains(typed, "/") || contains(typed, ".") || os::exists(typed); }

FoundBackup find_backup(Workspace& workspace, const std::string& typed) {
  const std::vector<FoundBackup> all = list_backups(workspace);
  const std::string wanted = lower(trim(typed));
  if (wanted == "latest" && !all.empty()) {
    // The cluster that this one was restored from may run on, and share its bucket.
    const std::string id = workspace.cluster().id;
    return std::ranges::max(all, {}, [&](const FoundBackup& one) {
      return std::tuple(one.entry.cluster_id == id, one.entry.time, one.entry.era);
    });
  }
  const auto found = std::ranges::find(all, wanted, [](const FoundBackup& one) { return lower(one.entry.id()); });
  if (found != all.end()) return *found;
  throw Error(ErrorKind::invalid, "cluster {} has no backup{}", workspace.name,
              wanted == "latest" ? "" : " \"" + typed + "\"")
      .next(all.empty() ? "`slipway backup create` makes one" : "`slipway backup list` shows them");
}

void remove_backup(Workspace& workspace, const FoundBackup& found) {
  if (found.holders.empty()) return own_bucket(workspace)->remove(found.entry.file);
  // A holder may be sending it to another just now.
  for (int pass = 0; pass < 2 && (pass == 0 || sleep_for(500ms)); ++pass) {
    for (const std::string& holder : found.holders)
      with_context(holder, [&] { workspace.shared_agents().remove_backup(workspace.node(holder), found.entry); });
  }
}

OpenBackup::OpenBackup(const std::string& place, const Secret& backup_key)
    : folder_(large_scratch()), name(place), key(backup_key), contents(open_at(place, backup_key, folder_.path())) {}

OpenBackup::OpenBackup(Workspace& workspace, const FoundBackup& found, const Secret& backup_key)
    : folder_(large_scratch()),
      name(found.entry.id()),
      key(backup_key),
      contents(open_found(workspace, found, backup_key, folder_.path())) {}

Spec OpenBackup::spec() const { return spec_in(contents.state, contents.manifest.revision); }

const AssetSet& OpenBackup::assets() const { return assets_in(contents.state, contents.manifest.revision); }

backup::Rehearsal verify_backup(Workspace& workspace, const OpenBackup& backup) {
  const Spec spec = backup.spec();
  const auto program = [&](const std::string& name) { return workspace.assets.program(spec, backup.assets(), name); };
  const backup::EtcdPrograms programs{program("etcd"), program("etcdctl"), program(restorer_in(backup.assets()).name)};
  workspace.progress.update(workspace.name, "restoring it into a scratch etcd");
  return with_context("backup " + backup.name,
                      [&] { return backup::rehearse(backup.contents, programs, etcd_prefix(spec)); });
}

}  // namespace slipway::app
