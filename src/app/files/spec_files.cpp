#include "app/files/spec_files.h"

#include <unistd.h>

#include <array>

#include "adapters/addons/catalog.h"
#include "adapters/addons/trees.h"
#include "adapters/os/files.h"
#include "base/error.h"
#include "core/spec/load.h"

namespace slipway::app {
namespace {

// One byte more than the limit is enough for the parser to refuse it.
constexpr size_t kEnough = spec::kMaxFileSize + 1;

std::string read_bounded(const std::string& path) {
  try {
    return os::read_file(path, kEnough);
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "{}", error.what());
  }
}

std::string read_stdin() {
  std::string text;
  std::array<char, 65536> buffer;
  while (text.size() < kEnough) {
    const ssize_t count = checked(::read(STDIN_FILENO, buffer.data(), buffer.size()), "read stdin");
    if (count == 0) break;
    text.append(buffer.data(), count);
  }
  return text;
}

}  // namespace

spec::Source read_source(const std::string& file) {
  if (file.empty()) throw Error(ErrorKind::invalid, "-f was given an empty name");
  if (file == "-") return {"stdin", std::filesystem::current_path(), read_stdin()};
  return {file, std::filesystem::absolute(file).parent_path(), read_bounded(file)};
}

Spec load_sources(const std::vector<spec::Source>& sources, const StringMap& kept) {
  const auto or_kept = [&](std::string (*read)(const std::string&)) {
    return [&kept, read](const std::string& path) {
      return kept.contains(path) && !os::exists(path) ? kept.at(path) : read(path);
    };
  };
  Spec spec = spec::load(sources, or_kept(read_bounded), or_kept(addons::digest_of_tree));
  Strings warnings;
  addons::expand_addons(spec, warnings);
  return spec;
}

Spec load_spec(const Strings& files) {
  std::vector<spec::Source> sources;
  for (const std::string& file : files) sources.push_back(read_source(file));
  return load_sources(sources);
}

}  // namespace slipway::app
