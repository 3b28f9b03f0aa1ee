#include "core/spec/decode.h"

#include <array>

#include "base/error.h"
#include "core/spec/findings.h"
#include "core/spec/load.h"

namespace slipway::spec {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

void append_utf8(std::string& text, char32_t code) {
  constexpr std::array<unsigned, 4> kLead = {0x00, 0xc0, 0xe0, 0xf0};
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(kLead[tail] | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
}

// Half a pair or half a unit comes out as malformed UTF-8, which the caller reports with its line.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t i) -> char32_t {
    if (i + 1 >= bytes.size()) return 0xd800;
    return static_cast<unsigned char>(bytes[big_endian ? i : i + 1]) << 8 |
           static_cast<unsigned char>(bytes[big_endian ? i + 1 : i]);
  };
  std::string text;
  for (size_t i = 0; i < bytes.size(); i += 2) {
    char32_t code = unit(i);
    if ((code & 0xfc00) == 0xd800 && (unit(i + 2) & 0xfc00) == 0xdc00) {
      i += 2;
      code = 0x10000 + ((code & 0x3ff) << 10) + (unit(i) & 0x3ff);
    }
    append_utf8(text, code);
  }
  return text;
}

std::string to_utf8(std::string_view bytes) {
  // Without a mark, UTF-16 shows in the zero half of its first character, which is ASCII in any spec.
  const bool even = !bytes.empty() && bytes.size() % 2 == 0;
  if (bytes.starts_with("\xfe\xff") || (even && bytes[0] == 0 && bytes[1] != 0)) return from_utf16(bytes, true);
  if (bytes.starts_with("\xff\xfe") || (even && bytes[0] != 0 && bytes[1] == 0)) return from_utf16(bytes, false);
  return std::string(bytes);
}

}  // namespace

std::string decode_any_size(std::string_view bytes, int source) {
  Position at{source};
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
    throw Finding{at, "the file is UTF-32; save it as UTF-8"};
  }
  const std::string utf8 = to_utf8(bytes);
  std::string_view rest = utf8;
  while (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());

  std::string text;
  while (!rest.empty()) {
    const size_t length = rest.starts_with("\r\n") ? 2 : character_length(rest);
    if (length == 0) throw Finding{at, "these bytes are not valid UTF-8 or UTF-16; save the file as UTF-8"};
    if (rest[0] == 0) throw Finding{at, "a NUL byte is not allowed; remove it, or save the file as UTF-8 text"};
    if (is_control(rest[0])) {
      throw Finding{at, fmt::format("the control character U+{:04X} is not allowed; remove it", int{rest[0]})};
    }
    if (rest[0] == '\r' || rest[0] == '\n') {
      text += '\n';
      at = {source, at.line + 1, 1};
    } else {
      text += rest.substr(0, length);
      ++at.column;
    }
    rest.remove_prefix(length);
  }
  return text;
}

size_t character_length(std::string_view text) {
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < length) return 0;
  char32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < kSmallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

bool is_control(char c) {
  return (static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' && c != '\r') || c == '\x7f';
}

std::string decode(std::string_view bytes, int source) {
  if (bytes.size() > kMaxFileSize)
    throw Finding{{source}, "the file is larger than the limit of 1 MiB; is it the right one?"};
  return decode_any_size(bytes, source);
}

std::string decode_text(std::string_view bytes) {
  try {
    return decode_any_size(bytes, 0);
  } catch (const Finding& finding) {
    throw Error(ErrorKind::invalid, "line {}: {}", finding.at.line, finding.message);
  }
}

}  // namespace slipway::spec
