#include "providers/local/kept_trees.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "adapters/os/process.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::local {
namespace {

void add_to_seal(Sha256& seal, const os::Path& root, const os::Path& name) {
  const os::Path path = root / name;
  struct stat info {};
  checked(::lstat(path.c_str(), &info), "look at", path.native());
  std::error_code not_a_link;
  const std::string content =
      S_ISREG(info.st_mode) ? os::sha256_of_file(path) : std::filesystem::read_symlink(path, not_a_link).native();
  seal.add(
      fmt::format("{1}{0}{2:o} {3} {4} {5}{0}", '\0', name.native(), info.st_mode, info.st_uid, info.st_gid, content));
  if (!S_ISDIR(info.st_mode)) return;
  for (const std::string& entry : os::list_directory(path)) add_to_seal(seal, root, name / entry);
}

// Of every name, mode, owner and content.
std::string seal_of(const os::Path& tree) {
  Sha256 seal;
  add_to_seal(seal, tree, ".");
  return seal.hex();
}

void leave_newest(const os::Path& folder, size_t count) {
  std::vector<std::pair<std::filesystem::file_time_type, std::string>> entries;
  for (const std::string& name : os::list_directory(folder)) {
    if (!is_sha256_hex(name)) continue;
    std::error_code gone;
    entries.emplace_back(std::filesystem::last_write_time(folder / name, gone), name);
  }
  std::ranges::sort(entries, std::greater{});
  for (size_t i = count; i < entries.size(); ++i) os::remove_tree(folder / entries[i].second);
}

}  // namespace

void link_tree(const os::Path& from, const os::Path& to) {
  os::make_directories(to.parent_path());
  if (os::run({{"cp", "-alT", "--", from, to}}, 1min).code == 0) return;
  os::remove_tree(to);
  os::run_checked({{"cp", "-aT", "--", from, to}}, 1min);
}

void KeptTrees::keep(const std::string& key, const os::Path& tree) const {
  try {
    os::make_directories(folder_.parent_path());
    os::make_directories(folder_, 0700);
    os::remove_tree(folder_ / key);
    leave_newest(folder_, kLimit - 1);
    // No lock and no fsync: one that is torn, or mixed with another process's, does not match its seal.
    link_tree(tree, folder_ / key / "tree");
    os::write_file(folder_ / key / "seal", seal_of(tree), 0600, os::Durable::no);
  } catch (const Error&) {
    // The cache may be read-only, or full.
  }
}

bool KeptTrees::take(const std::string& key, const os::Path& to) const {
  const os::Path draft = to.native() + ".new";
  try {
    os::remove_tree(draft);
    const std::string seal = os::read_file(folder_ / key / "seal");
    link_tree(folder_ / key / "tree", draft);
    if (seal_of(draft) == seal) {
      os::move_path(draft, to);
      ::utimensat(AT_FDCWD, (folder_ / key).c_str(), nullptr, 0);
      return true;
    }
  } catch (const Error&) {
    // None was kept, or another process has just made room.
  }
  os::remove_tree(draft);
  return false;
}

}  // namespace slipway::local
