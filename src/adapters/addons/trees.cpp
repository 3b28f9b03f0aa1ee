#include "adapters/addons/trees.h"

#include "base/encoding.h"
#include "base/error.h"

namespace slipway::addons {
namespace {

constexpr size_t kMostFiles = 10'000;
constexpr int64_t kMostBytes = int64_t{64} << 20;
constexpr int kDeepest = 32;

struct Walk {
  void visit(const os::Path& path, int depth) {
    std::error_code error;
    const auto status = std::filesystem::status(path, error);
    if (error) throw Error(ErrorKind::invalid, "cannot read {}: {}", path.native(), error.message());
    if (++seen > kMostFiles) refuse(fmt::format("{} files", kMostFiles));
    if (depth > kDeepest) refuse(fmt::format("{} levels of folders", kDeepest));
    if (is_regular_file(status)) {
      bytes += os::size_of(files.emplace_back(path));
      if (bytes > kMostBytes) refuse(fmt::format("{} MiB", kMostBytes >> 20));
      return;
    }
    if (!is_directory(status)) throw Error(ErrorKind::invalid, "{} is neither a file nor a folder", path.native());
    for (const std::string& name : os::list_directory(path)) {
      if (!name.starts_with('.') || name == ".helmignore") visit(path / name, depth + 1);
    }
  }

  [[noreturn]] void refuse(const std::string& limit) const {
    throw Error(ErrorKind::invalid, "{} has more than {}", root.native(), limit);
  }

  const os::Path& root;
  std::vector<os::Path> files;
  size_t seen = 0;
  int64_t bytes = 0;
};

}  // namespace

std::vector<os::Path> files_under(const os::Path& root) {
  Walk walk{root};
  walk.visit(root, 0);
  return std::move(walk.files);
}

std::string digest_of_tree(const std::string& path) {
  Sha256 hash;
  for (const os::Path& file : files_under(path))
    hash.add(fmt::format("{} {}\n", os::sha256_of_file(file), file.native().substr(path.size())));
  return hash.hex();
}

os::Path unchanged(const NamedFile& tree) {
  if (os::exists(tree.path) && digest_of_tree(tree.path) == tree.content) return tree.path;
  throw Error(ErrorKind::invalid, "{} is no longer as it was when this spec was read", tree.path)
      .next("put it back, or apply the spec's file again");
}

}  // namespace slipway::addons
