// A file on its way to a node, as the bodies of kUpload, compressed with zstd.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "engine/ports/machines.h"

namespace slipway::protocol {

constexpr size_t kPieceSize = size_t{2} << 20;

struct Piece {
  std::string name;  // "DIGEST/NAME"
  off_t offset = 0;
  off_t file_size = 0;
  std::string bytes;
};

// Refuses one that is damaged, or that unpacks to more than kPieceSize.
Piece decode_piece(std::string_view body);

// Safe for several threads. It keeps the latest pieces, so nodes that are sent a file together share its packing.
class PieceMaker {
 public:
  std::string body(const ports::StagedFile& file, off_t offset);

 private:
  struct Kept {
    std::string sha256;
    off_t offset = 0;
    std::mutex mutex;
    std::string packed;
  };
  std::shared_ptr<Kept> kept(const std::string& sha256, off_t offset);

  std::mutex mutex_;
  std::deque<std::shared_ptr<Kept>> latest_;
};

}  // namespace slipway::protocol
