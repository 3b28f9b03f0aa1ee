// Finding and reading the files that are imported.
#include "adapters/os/files.h"
#include "base/error.h"
#include "frontends/import/tools.h"

namespace slipway::importing {
namespace {

constexpr size_t kLargestFile = size_t{8} << 20;
constexpr size_t kLargestTotal = size_t{32} << 20;
constexpr size_t kMostEntries = 20'000;

class Gatherer {
 public:
  void add(const os::Path& path, bool is_named) {
    if (++entries_ > kMostEntries)
      throw Error(ErrorKind::invalid, "there are more files than the limit of {}; name a smaller folder", kMostEntries);
    std::error_code failure;
    const os::Path real = std::filesystem::canonical(path, failure);
    if (!failure && !seen_.insert(real).second) return;
    if (std::filesystem::is_directory(path, failure)) return add_folder(path, is_named);
    const bool is_document = is_one_of(lower(path.extension().native()), {".yaml", ".yml", ".json"});
    if (is_named || (is_document && std::filesystem::is_regular_file(path, failure))) read(path, path);
  }

  void read(const os::Path& path, const std::string& name) {
    std::string bytes = os::read_file(path, kLargestFile + 1);
    if (bytes.size() > kLargestFile)
      throw Error(ErrorKind::invalid, "{} is larger than the limit of 8 MiB; is it the right file?", name);
    total_ += bytes.size();
    if (total_ > kLargestTotal)
      throw Error(ErrorKind::invalid, "the files are larger in all than the limit of 32 MiB; name a smaller folder");
    files.push_back({name, std::filesystem::absolute(name).parent_path(), std::move(bytes)});
  }

  std::vector<spec::Source> files;

 private:
  void add_folder(const os::Path& folder, bool is_named) {
    // A chart's templates are not YAML.
    if (!is_named && os::exists(folder / "Chart.yaml")) return;
    for (const std::string& name : os::list_directory(folder)) {
      if (!name.starts_with('.')) add(folder / name, false);
    }
  }

  std::set<os::Path> seen_;
  size_t entries_ = 0;
  size_t total_ = 0;
};

}  // namespace

std::vector<spec::Source> gather(const std::string& tool, const Strings& paths) {
  Gatherer gatherer;
  try {
    for (const std::string& path : paths) {
      if (path.empty()) throw Error(ErrorKind::invalid, "a path is empty");
      for (const std::string& layer : tool == "promenade" ? layers_above(path) : Strings()) gatherer.add(layer, true);
      path == "-" ? gatherer.read("/dev/stdin", "stdin") : gatherer.add(path, true);
    }
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "{}", error.what());
  }
  if (gatherer.files.empty()) throw Error(ErrorKind::invalid, "{} holds no YAML or JSON file", join(paths, ", "));
  return std::move(gatherer.files);
}

}  // namespace slipway::importing
