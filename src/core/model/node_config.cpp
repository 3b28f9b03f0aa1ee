#include "core/model/node_config.h"

#include "core/model/layout.h"

namespace slipway {

std::set<std::string> staged_paths(const NodeConfig& config) {
  std::set<std::string> paths;
  for (const auto& [link, target] : config.links) paths.insert(target);
  for (const Image& image : config.images) paths.insert(layout::asset(image.sha256, "image.tar"));
  for (const Component& component : config.components) paths.insert(component.argv.front());
  for (const NodeFile& file : config.files) {
    if (!file.staged.empty()) paths.insert(layout::asset(file.staged, "file"));
  }
  return paths;
}

}  // namespace slipway
