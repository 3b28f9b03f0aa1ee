#include "adapters/protocol/compression.h"

#include <zstd.h>

#include "base/error.h"

namespace slipway::protocol {

std::string compress(std::string_view bytes) {
  // Go programs shrink to under a third, at some 400 MB a second. Higher levels gain little.
  constexpr int kLevel = 1;
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), kLevel);
  if (ZSTD_isError(size) != 0) throw Error(ErrorKind::failed, "cannot compress: {}", ZSTD_getErrorName(size));
  return packed.substr(0, size);
}

std::optional<std::string> decompress(std::string_view packed, size_t limit) {
  const unsigned long long size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > limit) return std::nullopt;
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != size) return std::nullopt;
  return bytes;
}

}  // namespace slipway::protocol
