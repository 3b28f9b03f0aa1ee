#include "adapters/protocol/pieces.h"

#include <zstd.h>

#include "adapters/os/files.h"
#include "base/error.h"
#include "base/text.h"

namespace slipway::protocol {
namespace {

constexpr size_t kMostKept = 32;
// Go programs shrink to under a third, at some 400 MB a second. Higher levels gain little.
constexpr int kLevel = 1;

std::string pack(std::string_view bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), kLevel);
  if (ZSTD_isError(size) != 0) throw Error(ErrorKind::failed, "cannot compress: {}", ZSTD_getErrorName(size));
  return packed.substr(0, size);
}

std::string unpack(std::string_view packed, const std::string& name) {
  const unsigned long long size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  std::string bytes(size <= kPieceSize ? size : 0, '\0');
  if (size > kPieceSize || ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != size)
    throw Error(ErrorKind::invalid, "a piece of {} is damaged, or unpacks to over {} MiB", name, kPieceSize >> 20);
  return bytes;
}

}  // namespace

Piece decode_piece(std::string_view body) {
  const size_t end = body.find('\n');
  const Strings head = words(body.substr(0, end));
  const auto number = [&](size_t i) { return head.size() == 3 ? parse_integer(head[i]).value_or(-1) : -1; };
  if (end == std::string::npos || number(1) < 0 || number(2) < number(1))
    throw Error(ErrorKind::invalid, "a piece starts with NAME OFFSET SIZE");
  body.remove_prefix(end + 1);
  return {head[0], number(1), number(2), unpack(body, head[0])};
}

std::shared_ptr<PieceMaker::Kept> PieceMaker::kept(const std::string& sha256, off_t offset) {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Kept>& piece : latest_) {
    if (piece->offset == offset && piece->sha256 == sha256) return piece;
  }
  if (latest_.size() == kMostKept) latest_.pop_front();
  return latest_.emplace_back(std::make_shared<Kept>(sha256, offset));
}

std::string PieceMaker::body(const ports::StagedFile& file, off_t offset) {
  const std::string head = fmt::format("{}/{} {} {}\n", file.sha256, file.name, offset, os::size_of(file.source));
  const std::shared_ptr<Kept> piece = kept(file.sha256, offset);
  const std::scoped_lock lock(piece->mutex);
  if (piece->packed.empty()) piece->packed = pack(os::read_range(file.source, offset, kPieceSize));
  return head + piece->packed;
}

}  // namespace slipway::protocol
