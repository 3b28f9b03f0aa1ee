// Files that arrive on this node by their digests. Each is named "DIGEST/NAME".
#pragma once

#include "adapters/os/files.h"

namespace slipway::agent {

// Throws for a name that is not of that form.
os::Path staged_path(const std::string& asset);
// Throws an Error of kind `conflict` unless the node has it.
os::Path staged_file(const std::string& asset);
// Those of `sizes` that are missing or of another size.
Strings lacking(const StringMap& sizes);

// Gives every staged file its SELinux label again, on a host that has SELinux.
void label_staged_files();

// Pieces come in order, from 0. The file appears only once it is whole and has its digest.
void receive_piece(const std::string& asset, off_t offset, std::string_view bytes);
void finish_receiving(const std::string& asset);

}  // namespace slipway::agent
