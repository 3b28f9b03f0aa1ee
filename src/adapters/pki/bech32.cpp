#include "adapters/pki/bech32.h"

#include <array>
#include <cstdint>

namespace slipway::pki {
namespace {

constexpr std::string_view kDigits = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
constexpr size_t kChecksumDigits = 6;

uint32_t checksum(const std::string& prefix, const std::string& values) {
  constexpr std::array<uint32_t, 5> kGenerator{0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3};
  uint32_t sum = 1;
  const auto add = [&](uint32_t value) {
    const uint32_t top = sum >> 25;
    sum = ((sum & 0x1ffffff) << 5) ^ value;
    for (size_t i = 0; i < kGenerator.size(); ++i) sum ^= ((top >> i) & 1) * kGenerator.at(i);
  };
  for (const unsigned char c : prefix) add(c >> 5);
  add(0);
  for (const unsigned char c : prefix) add(c & 31);
  for (const unsigned char value : values + std::string(kChecksumDigits, '\0')) add(value);
  return sum ^ 1;
}

// Bits that are left over are padded when the groups get smaller, and dropped when they get larger.
std::string regroup(std::string_view groups, int from, int to) {
  std::string result;
  uint32_t held = 0;
  int bits = 0;
  for (const unsigned char group : groups) {
    held = (held << from) | group;
    for (bits += from; bits >= to; bits -= to) result += static_cast<char>((held >> (bits - to)) & ((1U << to) - 1));
  }
  if (bits > 0 && to < from) result += static_cast<char>((held << (to - bits)) & ((1U << to) - 1));
  return result;
}

}  // namespace

std::string to_bech32(const std::string& prefix, std::string_view bytes) {
  const std::string values = regroup(bytes, 8, 5);
  std::string text = prefix + "1";
  for (const unsigned char value : values) text += kDigits[value];
  const uint32_t sum = checksum(prefix, values);
  for (size_t i = kChecksumDigits; i > 0; --i) text += kDigits[(sum >> (5 * (i - 1))) & 31];
  return text;
}

std::optional<std::string> from_bech32(const std::string& prefix, const std::string& text) {
  std::string values;
  for (size_t i = prefix.size() + 1; i + kChecksumDigits < text.size(); ++i)
    values += static_cast<char>(kDigits.find(text[i]) & 31);
  std::string bytes = regroup(values, 5, 8);
  if (to_bech32(prefix, bytes) != text) return std::nullopt;
  return bytes;
}

}  // namespace slipway::pki
