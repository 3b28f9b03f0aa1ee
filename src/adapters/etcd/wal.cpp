#include "adapters/etcd/wal.h"

#include <fmt/core.h>

#include <boost/crc.hpp>
#include <cstring>

namespace slipway::etcd {
namespace {

// A segment is a run of frames: a length in 8 bytes, a protobuf record, and padding. Zeros follow the last.
constexpr size_t kLengthSize = 8;
constexpr size_t kSectorSize = 512;
// A segment is cut at 64 MB, after the entry that takes it past that.
constexpr size_t kLargestSegment = size_t{256} << 20;
// The first record of a segment carries the running checksum over from the one before.
constexpr uint64_t kChecksumRecord = 4;

using Crc32c = boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true>;

// Boost takes its starting value before the bits are reflected and inverted.
Crc32c resumed_from(uint64_t checksum) {
  uint32_t remainder = 0;
  for (int bit = 0; bit < 32; ++bit) remainder |= static_cast<uint32_t>((~checksum >> bit) & 1U) << (31 - bit);
  return Crc32c(remainder);
}

struct WalRecord {
  uint64_t type = 0;
  uint64_t checksum = 0;
  std::string_view data;
};

std::optional<uint64_t> take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

// Its fields are 1, the type; 2, the checksum of all data so far; and 3, the data.
std::optional<WalRecord> parse_record(std::string_view bytes) {
  WalRecord record;
  while (!bytes.empty()) {
    const auto tag = take_varint(bytes);
    const auto value = take_varint(bytes);
    if (!value) return std::nullopt;
    if (tag == 0x08) {
      record.type = *value;
    } else if (tag == 0x10) {
      record.checksum = *value;
    } else if (tag == 0x1A && *value <= bytes.size()) {
      record.data = bytes.substr(0, *value);
      bytes.remove_prefix(*value);
    } else {
      return std::nullopt;
    }
  }
  return record;
}

// As etcd judges it: the part of the frame that lies in some one sector is all zeros.
bool is_torn(std::string_view frame, size_t offset) {
  while (!frame.empty()) {
    const std::string_view part = frame.substr(0, kSectorSize - offset % kSectorSize);
    if (part.find_first_not_of('\0') == std::string_view::npos) return true;
    frame.remove_prefix(part.size());
    offset += part.size();
  }
  return false;
}

// The offset of the first frame that is wrong, if any is.
std::optional<size_t> first_bad_frame(std::string_view segment, bool is_last, Crc32c& running, bool is_first) {
  size_t at = 0;
  while (at + kLengthSize <= segment.size()) {
    uint64_t field = 0;
    std::memcpy(&field, segment.data() + at, kLengthSize);
    if (field == 0) break;
    const size_t size = field & ((uint64_t{1} << 56) - 1);
    const size_t padding = field >> 63 == 0 ? 0 : (field >> 56) & 7;
    const std::string_view frame = segment.substr(at + kLengthSize, size + padding);
    if (frame.size() < size + padding) return at;
    const auto record = parse_record(frame.substr(0, size));
    // Earlier segments may have been purged.
    if (record && at == 0 && is_first) running = resumed_from(record->checksum);
    if (record) running.process_bytes(record->data.data(), record->data.size());
    if (!record || record->checksum != running.checksum() || (at == 0) != (record->type == kChecksumRecord))
      return is_last && at != 0 && is_torn(frame, at + kLengthSize) ? std::nullopt : std::optional(at);
    at += kLengthSize + frame.size();
  }
  return at == 0 ? std::optional(at) : std::nullopt;
}

}  // namespace

std::string wal_damage(const os::Path& folder) {
  Strings names = os::list_directory(folder);
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".wal"); });
  if (names.empty()) return fmt::format("{} has no segment", folder.native());
  Crc32c running;
  for (const std::string& name : names) {
    const std::string segment = os::read_file(folder / name, kLargestSegment);
    if (const auto offset = first_bad_frame(segment, name == names.back(), running, name == names.front()))
      return fmt::format("its WAL segment {} is damaged at byte {}", name, *offset);
  }
  return "";
}

}  // namespace slipway::etcd
