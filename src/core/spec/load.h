// The one parser of cluster files: bytes in, a checked Spec out.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "core/model/spec.h"

namespace slipway::spec {

constexpr size_t kMaxFileSize = size_t{1} << 20;

struct Source {
  std::string name;       // as the user typed it, for messages; empty for one made from flags, which has no positions
  std::string directory;  // absolute; relative paths in the file resolve against it
  std::string bytes;
};

// Gives the bytes of a file that the spec names, or throws Error. It need not read past kMaxFileSize + 1 bytes.
using ReadFile = std::function<std::string(const std::string& absolute_path)>;

// Later sources overlay earlier ones. Throws one Error of kind `invalid` whose message is every finding, one a line,
// in file order: "FILE:LINE:COL: what is wrong; suggestion".
// `digest_of` gives a NamedTree's content, and is `read_file` when it is empty.
Spec load(const std::vector<Source>& sources, const ReadFile& read_file, const ReadFile& digest_of = {});

}  // namespace slipway::spec
