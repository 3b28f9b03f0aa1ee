#include "app/changes/images.h"

#include "adapters/assets/image_archive.h"
#include "base/error.h"
#include "base/parallel.h"

namespace slipway::app {

Strings load_images(Workspace& workspace, const os::Path& archive, const std::string& name) {
  workspace.lock("image load");
  workspace.joined();
  Cluster cluster = workspace.cluster();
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
  const auto earlier = std::ranges::find(cluster.loaded_images, loaded.reference, &Image::reference);
  const std::string replaced = earlier == cluster.loaded_images.end() ? sha256 : earlier->sha256;
  if (earlier != cluster.loaded_images.end()) cluster.loaded_images.erase(earlier);
  cluster.loaded_images.push_back(loaded);
  workspace.store.save(cluster);
  if (replaced != sha256) workspace.machines().unstage(replaced);
  return names;
}

}  // namespace slipway::app
