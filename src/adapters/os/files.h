// Reading, replacing, locking and deleting files. Every failure is an Error that names the path.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "adapters/os/fd.h"
#include "base/text.h"

namespace slipway::os {

using Path = std::filesystem::path;

// Close-on-exec is always added.
Fd open_file(const Path& path, int flags, mode_t mode = 0600);

// Follows links. False also when the path cannot be searched.
bool exists(const Path& path);
// The whole file. One of more than 64 MiB is refused.
std::string read_file(const Path& path);
std::optional<std::string> read_file_if_present(const Path& path);
// Stops after `limit` bytes.
std::string read_file(const Path& path, size_t limit);
// The whole of a program, whose symbols may take it past 64 MiB.
std::string read_program(const Path& path);
// Up to `limit` bytes from `offset`, or nothing if there is no such file.
std::string read_range(const Path& path, off_t offset, size_t limit);
void read_chunks(const Path& path, const std::function<void(std::string_view)>& take);
// 0 when there is no such file.
off_t size_of(const Path& path);
// What can still be written to the file system that holds `path`.
int64_t free_space(const Path& path);
std::string sha256_of_file(const Path& path);

// Whether a write must survive a power cut. What can be made again from a durable file need not.
enum class Durable : bool { no, yes };

// Replaces the file in one step, making its folder if need be: a reader sees the old content or the new.
void write_file(const Path& path, std::string_view content, mode_t mode = 0644, Durable durable = Durable::yes);
// The same, unless it already has this content and mode. Returns whether it wrote.
bool update_file(const Path& path, std::string_view content, mode_t mode = 0644, Durable durable = Durable::no);
// Makes a new private file from pieces. It appears whole and durable, or not at all.
using Pieces = std::function<void(const std::function<void(std::string_view)>& take)>;
void write_pieces(const Path& path, const Pieces& pieces);
// Within one file system, durably.
void move_path(const Path& from, const Path& to);
// Writes in place, for the kernel's files under /proc and /sys.
void write_setting(const Path& path, std::string_view value);
// Makes `link` a symbolic link to `target`, in one step.
void update_link(const Path& link, const Path& target);
// Makes `to`, as a hard link where the file system allows and otherwise as a copy.
void link_or_copy(const Path& from, const Path& to);

// Folders that are made get `mode` whatever the umask; those that exist are left as they are.
void make_directories(const Path& path, mode_t mode = 0755);
// Names only, sorted. Empty when there is no such folder.
Strings list_directory(const Path& path);

// Deletes a file or a tree if it exists. It follows no link, and fails at a mount point rather than cross it.
void remove_tree(const Path& path);

// An exclusive flock on `path`, which lasts as long as the descriptor. Empty if the deadline passes first.
Fd lock_file(const Path& path, const Deadline& deadline);

// A private folder that goes with its owner.
class TempDir {
 public:
  explicit TempDir(const Path& parent = std::filesystem::temp_directory_path());
  TempDir(const TempDir&) = delete;
  ~TempDir();
  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace slipway::os
