// The files and folders on the operator's machine that add-ons name.
#pragma once

#include "adapters/os/files.h"
#include "core/model/spec.h"

namespace slipway::addons {

// In order. A file stands for itself. Hidden ones are left out, but for .helmignore.
std::vector<os::Path> files_under(const os::Path& root);

// A NamedTree's content.
std::string digest_of_tree(const std::string& path);
// Its path, provided that it still holds what it did when the spec was read.
os::Path unchanged(const NamedFile& tree);

}  // namespace slipway::addons
