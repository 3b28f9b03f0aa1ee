#include "adapters/os/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include <sys/statvfs.h>
#include "base/encoding.h"
#include "base/error.h"
#include "base/log.h"

namespace slipway::os {
namespace {

constexpr size_t kChunk = size_t{128} << 10;

std::string read_up_to(const Fd& file, size_t limit, const Path& path) {
  std::string content;
  if (struct stat info{}; ::fstat(file.get(), &info) == 0) content.reserve(std::min<size_t>(info.st_size, limit));
  while (content.size() < limit) {
    const size_t have = content.size();
    content.resize(have + std::min(std::max<size_t>(have, 4096), limit - have));
    const ssize_t count = checked(::read(file.get(), &content[have], content.size() - have), "read", path.native());
    content.resize(have + count);
    if (count == 0) break;
  }
  return content;
}

std::string read_whole(const Fd& file, const Path& path) {
  constexpr size_t kLargest = size_t{64} << 20;
  std::string content = read_up_to(file, kLargest + 1, path);
  if (content.size() > kLargest) throw Error(ErrorKind::invalid, "{} is larger than 64 MiB", path.native());
  return content;
}

Fd open_if_present(const Path& path) {
  Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno != ENOENT) throw_errno("read", path.native());
  return file;
}

// Lets `make` create a file beside `path`, and moves that into place.
void replace(const Path& path, const std::function<void(const Path&)>& make) {
  make_directories(path.parent_path());
  const Path temporary = path.parent_path() / fmt::format(".{}.{}.tmp", path.filename().native(), ::gettid());
  ::unlink(temporary.c_str());
  try {
    make(temporary);
    checked(::rename(temporary.c_str(), path.c_str()), "replace", path.native());
  } catch (const Error&) {
    ::unlink(temporary.c_str());
    throw;
  }
}

}  // namespace

Fd open_file(const Path& path, int flags, mode_t mode) {
  return Fd(checked(::open(path.c_str(), flags | O_CLOEXEC, mode), "open", path.native()));
}

bool exists(const Path& path) {
  struct stat info {};
  return ::stat(path.c_str(), &info) == 0;
}

std::string read_file(const Path& path) { return read_whole(open_file(path, O_RDONLY), path); }

std::string read_file(const Path& path, size_t limit) { return read_up_to(open_file(path, O_RDONLY), limit, path); }

std::string read_program(const Path& path) { return read_file(path, size_of(path)); }

std::optional<std::string> read_file_if_present(const Path& path) {
  const Fd file = open_if_present(path);
  if (!file) return std::nullopt;
  return read_whole(file, path);
}

std::string read_range(const Path& path, off_t offset, size_t limit) {
  const Fd file = open_if_present(path);
  if (!file) return "";
  checked(::lseek(file.get(), offset, SEEK_SET), "seek in", path.native());
  return read_up_to(file, limit, path);
}

void read_chunks(const Path& path, const std::function<void(std::string_view)>& take) {
  const Fd file = open_file(path, O_RDONLY);
  std::string chunk(kChunk, '\0');
  while (const size_t count = checked(::read(file.get(), chunk.data(), kChunk), "read", path.native())) {
    take({chunk.data(), count});
  }
}

off_t size_of(const Path& path) {
  struct stat info {};
  return ::stat(path.c_str(), &info) == 0 ? info.st_size : 0;
}

int64_t free_space(const Path& path) {
  struct statvfs disk {};
  checked(::statvfs(path.c_str(), &disk), "measure", path.native());
  return static_cast<int64_t>(disk.f_bavail * disk.f_frsize);
}

void move_path(const Path& from, const Path& to) {
  checked(::rename(from.c_str(), to.c_str()), "move " + from.native() + " to", to.native());
  ::fsync(open_file(std::filesystem::absolute(to).parent_path(), O_RDONLY).get());
}

void write_pieces(const Path& path, const Pieces& pieces) {
  const Path partial = path.native() + ".part";
  ::unlink(partial.c_str());
  const Fd file = open_file(partial, O_WRONLY | O_CREAT | O_EXCL);
  try {
    pieces([&](std::string_view piece) { write_all(file.get(), piece, path.native()); });
    checked(::fsync(file.get()), "sync", path.native());
    move_path(partial, path);
  } catch (...) {
    ::unlink(partial.c_str());
    throw;
  }
}

std::string sha256_of_file(const Path& path) {
  Sha256 hash;
  read_chunks(path, [&](std::string_view chunk) { hash.add(chunk); });
  return hash.hex();
}

void write_file(const Path& path, std::string_view content, mode_t mode, Durable durable) {
  replace(path, [&](const Path& temporary) {
    const Fd file(
        checked(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "write", path.native()));
    // Linux caches a file in pieces as large as its writes, and a program is resident by whole pieces.
    constexpr size_t kPiece = 64 << 10;
    for (size_t at = 0; at < content.size(); at += kPiece)
      write_all(file.get(), content.substr(at, kPiece), path.native());
    checked(::fchmod(file.get(), mode), "set the mode of", path.native());
    if (durable == Durable::yes) checked(::fsync(file.get()), "sync", path.native());
  });
  if (durable == Durable::yes) ::fsync(open_file(path.parent_path() / ".", O_RDONLY).get());
}

bool update_file(const Path& path, std::string_view content, mode_t mode, Durable durable) {
  struct stat info {};
  if (::stat(path.c_str(), &info) == 0 && (info.st_mode & 07777) == mode && read_file(path) == content) return false;
  write_file(path, content, mode, durable);
  return true;
}

void write_setting(const Path& path, std::string_view value) {
  write_all(open_file(path, O_WRONLY).get(), value, path.native());
}

void update_link(const Path& link, const Path& target) {
  std::error_code absent;
  if (std::filesystem::read_symlink(link, absent) == target) return;
  replace(link, [&](const Path& temporary) {
    checked(::symlink(target.c_str(), temporary.c_str()), "make the link", link.native());
  });
}

void link_or_copy(const Path& from, const Path& to) {
  std::error_code error;
  if (std::filesystem::equivalent(from, to, error)) return;
  replace(to, [&](const Path& temporary) {
    if (::link(from.c_str(), temporary.c_str()) == 0) return;
    if (!std::filesystem::copy_file(from, temporary, error)) {
      throw Error(ErrorKind::failed, "cannot copy {} to {}: {}", from.native(), to.native(), error.message());
    }
    checked(::fsync(open_file(temporary, O_RDONLY).get()), "sync", to.native());
  });
}

void make_directories(const Path& path, mode_t mode) {
  if (path.empty() || os::exists(path)) return;
  make_directories(path.parent_path(), mode);
  if (::mkdir(path.c_str(), mode) == 0) {
    ::chmod(path.c_str(), mode);
  } else if (errno != EEXIST) {
    throw_errno("make the folder", path.native());
  }
}

Strings list_directory(const Path& path) {
  Strings names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw Error(ErrorKind::failed, "cannot list {}: {}", path.native(), error.message());
  }
  std::ranges::sort(names);
  return names;
}

Fd lock_file(const Path& path, const Deadline& deadline) {
  make_directories(path.parent_path());
  Fd file = open_file(path, O_RDWR | O_CREAT);
  return poll_until(deadline, [&] { return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0; }) ? std::move(file) : Fd();
}

TempDir::TempDir(const Path& parent) {
  make_directories(parent);
  std::string pattern = parent / "slipway-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw_errno("make a folder in", parent.native());
  path_ = pattern;
}

TempDir::~TempDir() {
  try {
    remove_tree(path_);
  } catch (const Error& error) {
    log("{}", error.what());
  }
}

}  // namespace slipway::os
