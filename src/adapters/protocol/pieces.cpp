#include "adapters/protocol/pieces.h"

#include "adapters/os/files.h"
#include "adapters/protocol/compression.h"
#include "base/error.h"
#include "base/text.h"

namespace slipway::protocol {
namespace {

constexpr size_t kMostKept = 32;

}  // namespace

Piece decode_piece(std::string_view body) {
  const size_t end = body.find('\n');
  const Strings head = words(body.substr(0, end));
  const auto number = [&](size_t i) { return head.size() == 3 ? parse_integer(head[i]).value_or(-1) : -1; };
  if (end == std::string::npos || number(1) < 0 || number(2) < number(1))
    throw Error(ErrorKind::invalid, "a piece starts with NAME OFFSET SIZE");
  body.remove_prefix(end + 1);
  auto bytes = decompress(body, kPieceSize);
  if (!bytes)
    throw Error(ErrorKind::invalid, "a piece of {} is damaged, or unpacks to over {} MiB", head[0], kPieceSize >> 20);
  return {head[0], number(1), number(2), std::move(*bytes)};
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
  if (piece->packed.empty()) piece->packed = compress(os::read_range(file.source, offset, kPieceSize));
  return head + piece->packed;
}

}  // namespace slipway::protocol
