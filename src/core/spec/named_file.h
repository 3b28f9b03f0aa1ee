// The files that a spec names, read and checked along with it.
#pragma once

#include <string>

#include "core/spec/load.h"

namespace slipway::spec {

// A file may be written in the spec itself, as a block of text. That text then stands for its path.
inline bool is_in_place(const std::string& path) { return contains(path, "\n"); }

// Throws Error for what is no plain path.
std::string absolute_path(const std::string& typed, const std::string& directory);

// The content comes back decoded. Throws Error unless it is one YAML or JSON document of that `kind`.
NamedFile read_yaml_file(const std::string& path, const std::string& kind, const ReadFile& read_file);
// The same file as a free-form value's JSON.
std::string read_free_form_file(const std::string& path, const std::string& kind, const ReadFile& read_file);
NamedFile read_tree(const std::string& path, const ReadFile& digest_of);
// The content is the file's PEM certificates and nothing else. Throws Error if it has none, or has a private key.
NamedFile read_certificates(const std::string& path, const ReadFile& read_file);

}  // namespace slipway::spec
