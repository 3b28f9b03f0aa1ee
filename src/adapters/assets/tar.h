// Tar archives as streams. Nothing is unpacked by a member's own path.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "adapters/assets/cache.h"

struct archive;

namespace slipway::assets {

struct TarMember {
  enum class Type { file, symlink, hard_link, other };
  std::string path;  // with no leading "./"
  Type type = Type::file;
  int64_t size = 0;
  std::string target;  // of a link
  mode_t mode = 0644;
};

// Reads a tar that is plain, or compressed by gzip, zstd, xz or bzip2. Bad data is an Error of kind `invalid`.
class TarReader {
 public:
  explicit TarReader(const os::Path& path);
  std::optional<TarMember> next();
  // The content of the member that next() gave.
  void read(const Sink& sink);

 private:
  [[noreturn]] void fail() const;

  os::Fd file_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool begun_ = false;
};

// Writes a plain GNU tar with no times or owners, so that the same members always give the same bytes. This is not
// libarchive's, whose writers all link in libxml2.
class TarWriter {
 public:
  explicit TarWriter(Sink sink) : sink_(std::move(sink)) {}

  // A file or a symbolic link. A file's content follows, by write().
  void begin(const TarMember& member);
  void write(std::string_view bytes);
  void add(const std::string& path, std::string_view content, mode_t mode = 0644);
  void add_file(const std::string& path, const os::Path& file, mode_t mode = 0644);
  void finish();

 private:
  void write_header(const TarMember& member, char type);
  void pad();

  Sink sink_;
  uint64_t written_ = 0;
};

}  // namespace slipway::assets
