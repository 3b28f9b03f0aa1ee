#include "core/spec/decode.h"

#include <boost/endian/conversion.hpp>
#include <boost/locale/utf.hpp>
#include <iterator>

#include "base/error.h"
#include "core/spec/findings.h"
#include "core/spec/load.h"

namespace slipway::spec {
namespace {

using namespace std::string_view_literals;
namespace utf = boost::locale::utf;

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

constexpr char kMalformedUtf8 = '\xff';

// It stops at half a pair or half a unit, and ends the text with a malformed byte, which the caller reports with its
// line.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto load = big_endian ? boost::endian::load_big_u16 : boost::endian::load_little_u16;
  std::u16string units;
  for (; bytes.size() >= 2; bytes.remove_prefix(2))
    units += static_cast<char16_t>(load(reinterpret_cast<const unsigned char*>(&bytes.front())));
  std::string text;
  for (auto next = units.begin(); next != units.end();) {
    const utf::code_point code = utf::utf_traits<char16_t>::decode(next, units.end());
    if (!utf::is_valid_codepoint(code)) return text + kMalformedUtf8;
    utf::utf_traits<char>::encode(code, std::back_inserter(text));
  }
  return bytes.empty() ? text : text + kMalformedUtf8;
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
  auto next = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
  return utf::is_valid_codepoint(code) ? next - text.begin() : 0;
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
