#include "adapters/assets/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include "base/error.h"

namespace slipway::assets {
namespace {

constexpr size_t kChunk = size_t{128} << 10;
constexpr size_t kBlock = 512;
constexpr size_t kLongestName = 100;

std::string text_of(const char* text) { return text == nullptr ? "" : text; }

}  // namespace

TarReader::TarReader(const os::Path& path)
    : file_(os::open_file(path, O_RDONLY)), archive_(archive_read_new(), archive_read_free) {
  // One by one: registering every format would need libxml2.
  archive_read_support_format_tar(archive_.get());
  archive_read_support_filter_gzip(archive_.get());
  archive_read_support_filter_zstd(archive_.get());
  archive_read_support_filter_xz(archive_.get());
  archive_read_support_filter_bzip2(archive_.get());
  if (archive_read_open_fd(archive_.get(), file_.get(), kChunk) != ARCHIVE_OK) fail();
}

void TarReader::fail() const {
  const std::string reason = lower(text_of(archive_error_string(archive_.get())));
  if (!begun_ && contains(reason, "unrecognized")) {
    throw Error(ErrorKind::invalid, "it is not a tar archive")
        .because(Cause::not_an_archive)
        .next("give a tar file, plain or compressed by gzip, zstd, xz or bzip2");
  }
  throw Error(ErrorKind::invalid, "it is truncated or damaged{}", reason.empty() ? "" : " (" + reason + ")")
      .next("copy or make the archive again");
}

std::optional<TarMember> TarReader::next() {
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(archive_.get(), &entry);
  if (result == ARCHIVE_EOF) return std::nullopt;
  // A warning is about a name that this locale cannot spell.
  if (result != ARCHIVE_OK && result != ARCHIVE_WARN) fail();
  begun_ = true;
  TarMember member{.path = os::Path(text_of(archive_entry_pathname(entry))).lexically_normal()};
  if (const char* target = archive_entry_hardlink(entry)) {
    member.type = TarMember::Type::hard_link;
    member.target = os::Path(target).lexically_normal();
  } else if (archive_entry_filetype(entry) == AE_IFLNK) {
    member.type = TarMember::Type::symlink;
    member.target = text_of(archive_entry_symlink(entry));
  } else if (archive_entry_filetype(entry) == AE_IFREG) {
    member.size = archive_entry_size(entry);
  } else {
    member.type = TarMember::Type::other;
  }
  return member;
}

void TarReader::read(const Sink& sink) {
  std::string chunk(kChunk, '\0');
  while (const la_ssize_t count = archive_read_data(archive_.get(), chunk.data(), chunk.size())) {
    if (count < 0) fail();
    sink({chunk.data(), static_cast<size_t>(count)});
  }
}

void TarWriter::pad() { write(std::string((kBlock - written_ % kBlock) % kBlock, '\0')); }

void TarWriter::write_header(const TarMember& member, char type) {
  std::string block(kBlock, '\0');
  const auto put = [&](size_t offset, const std::string& text) { block.replace(offset, text.size(), text); };
  put(0, member.path.substr(0, kLongestName));
  put(100, fmt::format("{:07o}", member.mode));
  put(108, "0000000");  // user
  put(116, "0000000");  // group
  if (member.size < int64_t{8} << 30) {
    put(124, fmt::format("{:011o}", member.size));
  } else {
    // Too large for the field in octal: a marker, then big-endian binary.
    block[124] = '\x80';
    for (int i = 0; i < 8; ++i) block[135 - i] = static_cast<char>(member.size >> (8 * i));
  }
  put(136, "00000000000");  // time
  put(148, "        ");     // the checksum counts its own field as spaces
  block[156] = type;
  put(157, member.target.substr(0, kLongestName));
  put(257, "ustar  ");
  unsigned sum = 0;
  for (const unsigned char byte : block) sum += byte;
  put(148, fmt::format("{:06o}", sum) + '\0');
  pad();
  write(block);
}

void TarWriter::begin(const TarMember& member) {
  // A long name is the content of a member that comes first.
  for (const auto& [type, name] : {std::pair{'L', member.path}, std::pair{'K', member.target}}) {
    if (name.size() <= kLongestName) continue;
    write_header({.path = "././@LongLink", .size = static_cast<int64_t>(name.size() + 1)}, type);
    write(name + '\0');
  }
  write_header(member, member.type == TarMember::Type::symlink ? '2' : '0');
}

void TarWriter::write(std::string_view bytes) {
  written_ += bytes.size();
  sink_(bytes);
}

void TarWriter::add(const std::string& path, std::string_view content, mode_t mode) {
  begin({.path = path, .size = static_cast<int64_t>(content.size()), .mode = mode});
  write(content);
}

void TarWriter::add_file(const std::string& path, const os::Path& file, mode_t mode) {
  begin({.path = path, .size = os::size_of(file), .mode = mode});
  os::read_chunks(file, [&](std::string_view bytes) { write(bytes); });
}

void TarWriter::finish() {
  pad();
  write(std::string(2 * kBlock, '\0'));
}

}  // namespace slipway::assets
