#include "app/images/images.h"

#include "adapters/assets/image_archive.h"
#include "base/error.h"
#include "base/parallel.h"

namespace slipway::app {

namespace {

using Images = std::vector<Image>;

std::string awaiting_key(const std::string& cluster_id) { return "images/" + cluster_id; }

// The holder may be an apply that is waiting for this very image.
bool lock_unless_held(Workspace& workspace) {
  try {
    workspace.lock("image load");
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::locked) throw;
    workspace.use_keys();
    return false;
  }
}

}  // namespace

Images images_awaiting_record(store::Documents& documents, const std::string& cluster_id) {
  try {
    return cluster_id.empty() ? Images{} : documents.get<Images>(awaiting_key(cluster_id)).value_or(Images{});
  } catch (const Error& error) {
    // Someone may have been given only the cluster's own part of the store.
    if (error.kind() != ErrorKind::denied) throw;
    return {};
  }
}

void forget_awaiting_images(store::Documents& documents, const std::string& cluster_id, const Images& recorded) {
  documents.change<Images>(awaiting_key(cluster_id), [&](std::optional<Images>& images) {
    if (images) std::erase_if(*images, [&](const Image& image) { return std::ranges::count(recorded, image) > 0; });
    if (images && images->empty()) images.reset();
  });
}

Strings load_images(Workspace& workspace, const os::Path& archive, const std::string& name) {
  const bool has_lock = lock_unless_held(workspace);
  workspace.joined();
  Cluster cluster = workspace.cluster();
  const Images awaiting = images_awaiting_record(workspace.documents(), cluster.id);
  add_loaded_images(cluster, awaiting);
  for (const RosterEntry& node : cluster.roster) {
    if (with_context(node.name, [&] { return workspace.machines().describe(node.name).running; })) continue;
    throw Error(ErrorKind::failed, "{} is stopped, so it would be left without the image", node.name)
        .next("`slipway start` starts it");
  }
  const auto agents = workspace.agents(cluster);
  const os::TempDir scratch = workspace.assets.scratch();
  const os::Path prepared = scratch.path() / "image.tar";
  Strings names = assets::prepare_image_archive(archive, prepared, name);
  const std::string sha256 = os::sha256_of_file(prepared);
  try {
    parallel_for(
        cluster.roster.size(),
        [&](size_t i) {
          const RosterEntry& node = cluster.roster[i];
          workspace.progress.update(node.name, "loading");
          with_context(node.name, [&] {
            workspace.machines().stage(node.name, {{"image.tar", sha256, prepared}});
            agents->load_image(node, sha256);
          });
          workspace.progress.update(node.name, "loaded");
        },
        8);
  } catch (const Error&) {
    if (std::ranges::count(cluster.loaded_images, sha256, &Image::sha256) == 0) workspace.machines().unstage(sha256);
    throw;
  }

  // It stays staged for nodes that join later, in place of an earlier archive of the same names.
  const Image loaded{"", join(names, " "), sha256};
  if (!has_lock) {
    workspace.documents().change<Images>(awaiting_key(cluster.id), [&](std::optional<Images>& images) {
      if (!images) images.emplace();
      images->push_back(loaded);
    });
    return names;
  }
  const auto earlier = std::ranges::find(cluster.loaded_images, loaded.reference, &Image::reference);
  const std::string replaced = earlier == cluster.loaded_images.end() ? sha256 : earlier->sha256;
  add_loaded_images(cluster, {loaded});
  workspace.store.save(cluster);
  if (!awaiting.empty()) forget_awaiting_images(workspace.documents(), cluster.id, awaiting);
  if (replaced != sha256) workspace.machines().unstage(replaced);
  return names;
}

}  // namespace slipway::app
