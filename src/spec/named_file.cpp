#include "spec/named_file.h"

#include "base/error.h"
#include "spec/decode.h"
#include "spec/document.h"

namespace slipway::spec {

// ".." is left for the system to resolve, since only it knows the symbolic links.
std::string absolute_path(const std::string& typed, const std::string& directory) {
  if (typed.empty() || typed.starts_with("~/") || contains(typed, "://") || contains(typed, "\n")) {
    throw Error(ErrorKind::invalid, "{} is not a plain path; write an absolute one, or one relative to this file",
                in_quotes(typed));
  }
  std::string path;
  for (const std::string& part : split(typed.starts_with('/') ? typed : directory + "/" + typed, '/')) {
    if (!part.empty() && part != ".") path += "/" + part;
  }
  return path.empty() ? "/" : path;
}

NamedFile read_yaml_file(const std::string& typed_path, const std::string& directory, const std::string& kind,
                         const ReadFile& read_file) {
  const std::string path = absolute_path(typed_path, directory);
  std::string bytes;
  try {
    bytes = read_file(path);
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "{}; a relative path starts at the folder of this file", error.what());
  }
  Findings findings({path});
  const NodePtr root = read_document(bytes, 0, findings);
  if (const Strings lines = findings.lines(); !lines.empty()) throw Error(ErrorKind::invalid, "{}", lines.front());
  if (root->text_of("kind") != kind) {
    throw Error(ErrorKind::invalid, "{} is not of kind {}; name a file that has \"kind: {}\"", path, kind, kind);
  }
  return {path, decode(bytes, 0)};
}

}  // namespace slipway::spec
