#include "node/host/items.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>

#include "adapters/os/files.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/model/layout.h"

namespace slipway::host {
namespace {

const std::string kBegin = "# Slipway's lines begin\n";
const std::string kEnd = "# Slipway's lines end\n";

std::string file_state(const std::string& digest, unsigned mode) { return fmt::format("{} {:o}", digest, mode); }

// Every component's start asks, and a file may be large.
std::string digest_of(const std::string& path, const struct stat& info) {
  static std::mutex mutex;
  static std::map<std::string, std::pair<std::string, std::string>> known;
  if (info.st_size < (1 << 20)) return os::sha256_of_file(path);
  const std::string stamp =
      fmt::format("{} {} {}.{}", info.st_ino, info.st_size, info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
  const std::scoped_lock lock(mutex);
  if (known[path].first != stamp) known[path] = {stamp, os::sha256_of_file(path)};
  return known[path].second;
}

void copy_staged(const NodeFile& file) {
  const os::Path folder = os::Path(file.path).parent_path();
  const os::TempDir scratch(folder);
  const os::Path draft = scratch.path() / "file";
  const os::Fd out = os::open_file(draft, O_WRONLY | O_CREAT);
  os::read_chunks(layout::asset(file.staged, "file"),
                  [&](std::string_view bytes) { os::write_all(out.get(), bytes, file.path); });
  checked(::fchmod(out.get(), file.mode), "set the mode of", file.path);
  checked(::rename(draft.c_str(), file.path.c_str()), "replace", file.path);
}

// In place, since /etc/hosts may be a mount and /etc/resolv.conf a link. It is never empty on the way.
void rewrite(const std::string& path, const std::string& text) {
  const os::Fd file = os::open_file(path, O_WRONLY | O_CREAT, 0644);
  os::write_all(file.get(), text, path);
  checked(::ftruncate(file.get(), std::ssize(text)), "write", path);
  checked(::fsync(file.get()), "sync", path);
}

}  // namespace

std::string block_in(const std::string& text) {
  const size_t begin = text.find(kBegin);
  const size_t end = text.find(kEnd, begin);
  return end == std::string::npos ? "" : text.substr(begin + kBegin.size(), end - begin - kBegin.size());
}

std::string with_block(const std::string& text, const std::string& lines) {
  const size_t begin = text.find(kBegin);
  const size_t end = text.find(kEnd, begin);
  const std::string rest = end == std::string::npos ? text : text.substr(0, begin) + text.substr(end + kEnd.size());
  return lines.empty() ? rest : kBegin + lines + kEnd + rest;
}

std::string Item::read() const {
  if (kind == "sysctl") return join(words(os::read_file_if_present(path).value_or("")), " ");
  if (kind == "block") return block_in(os::read_file_if_present(path).value_or(""));
  struct stat info {};
  if (::lstat(path.c_str(), &info) < 0) return "";
  if (S_ISLNK(info.st_mode)) return std::filesystem::read_symlink(path);
  return S_ISREG(info.st_mode) ? file_state(digest_of(path, info), info.st_mode & 07777) : "no file";
}

void Item::write() const {
  if (kind == "sysctl") return os::write_setting(path, wanted);
  if (kind == "block") return rewrite(path, with_block(os::read_file_if_present(path).value_or(""), wanted));
  if (kind == "link") return os::update_link(path, wanted);
  if (!file->staged.empty()) return copy_staged(*file);
  // What the host itself may read as it boots has to be there before the agent is.
  const bool is_own = path.starts_with(layout::kConfig + "/");
  os::write_file(path, file->content, file->mode, is_own ? os::Durable::no : os::Durable::yes);
}

std::vector<Item> items_of(const NodeConfig& config) {
  std::vector<Item> items;
  for (const NodeFile& file : config.files)
    items.push_back({"file", file.path,
                     file_state(file.staged.empty() ? sha256_hex(file.content) : file.staged, file.mode), &file});
  for (const auto& [link, target] : config.links) items.push_back({"link", link, target});
  for (const auto& [path, lines] : config.blocks) items.push_back({"block", path, lines});
  for (const auto& [name, value] : config.sysctls) items.push_back({"sysctl", "/proc/sys/" + name, value});
  return items;
}

}  // namespace slipway::host
