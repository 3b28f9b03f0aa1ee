#include "core/data/embedded.h"

#include <set>

#include "base/error.h"

// A row of the table that CMakeLists.txt writes. A row of nulls ends it.
struct EmbeddedFile {
  const char* name;
  const char* begin;
  const char* end;
};
extern "C" const EmbeddedFile slipway_embedded_files[];

namespace slipway {

std::string_view embedded(std::string_view name) {
  for (const EmbeddedFile* file = slipway_embedded_files; file->name != nullptr; ++file) {
    if (file->name == name) return {file->begin, file->end};
  }
  throw Error(ErrorKind::failed, "{} is not built into this binary", name);
}

std::vector<std::string> embedded_stems(std::string_view folder) {
  std::set<std::string> stems;
  for (const EmbeddedFile* file = slipway_embedded_files; file->name != nullptr; ++file) {
    const std::string_view name = file->name;
    if (name.starts_with(folder)) stems.emplace(name.substr(folder.size(), name.rfind('.') - folder.size()));
  }
  return {stems.begin(), stems.end()};
}

std::vector<std::string> embedded_names(std::string_view folder) {
  std::vector<std::string> names;
  for (const EmbeddedFile* file = slipway_embedded_files; file->name != nullptr; ++file) {
    const std::string_view name = file->name;
    if (name.starts_with(folder) && name.find('/', folder.size()) == std::string_view::npos)
      names.emplace_back(name.substr(folder.size()));
  }
  return names;
}

}  // namespace slipway
