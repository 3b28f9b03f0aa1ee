#include "base/redact.h"

#include <algorithm>

#include "base/encoding.h"

namespace slipway {
namespace {

const std::string kMask = "***";
constexpr const char* kEnds = " \t\r\n\"'\\,;)]}<>";

void mask_all(std::string& text, const std::string& secret) {
  if (secret.empty() || secret == kMask) return;
  for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + kMask.size()))
    text.replace(at, secret.size(), kMask);
}

void mask_keys(std::string& text) {
  const std::string mark = "PRIVATE KEY-----";
  for (size_t at = text.find(mark); at != std::string::npos;) {
    const size_t begin = at + mark.size();
    const size_t end = std::min(text.find("-----END", begin), text.size());
    text.replace(begin, end - begin, kMask);
    const size_t closing = text.find(mark, begin);
    at = closing == std::string::npos ? closing : text.find(mark, closing + 1);
  }
}

void mask_urls(std::string& line) {
  for (size_t at = line.find("://"); at != std::string::npos; at = line.find("://", at + 1)) {
    const size_t end = std::min(line.find_first_of(" \t\r\"'\\", at), line.size());
    if (const size_t query = line.find('?', at); query < end) line.replace(query + 1, end - query - 1, kMask);
    const size_t user = line.rfind('@', line.find_first_of("/? \t\"'", at + 3));
    if (user != std::string::npos && user > at) line.replace(at + 3, user - at - 3, kMask);
  }
}

void mask_after(std::string& line, size_t begin) {
  const char quote = begin > 0 && (line[begin - 1] == '"' || line[begin - 1] == '\'') ? line[begin - 1] : '\0';
  const size_t end = std::min(quote != '\0' ? line.find(quote, begin) : line.find_first_of(kEnds, begin), line.size());
  if (end > begin) line.replace(begin, end - begin, kMask);
}

void mask_values(std::string& line) {
  for (const std::string_view name : {"password", "passwd", "passphrase", "secret", "token", "apikey", "api-key",
                                      "api_key", "accesskey", "access_key", "key-data", "auth "}) {
    for (size_t at = lower(line).find(name); at != std::string::npos; at = lower(line).find(name, at + 1)) {
      const size_t sign = line.find_first_not_of(
          "\\\"' ", at + name.size() + (lower(line.substr(at + name.size(), 4)) == "_key" ? 4 : 0));
      if (sign == std::string::npos || (line[sign] != ':' && line[sign] != '=')) continue;
      const size_t value = std::min(line.find_first_not_of("\\ ", sign + 1), line.size());
      mask_after(line, value + (line[value] == '"' || line[value] == '\'' ? 1 : 0));
    }
  }
  for (const std::string_view start : {"Bearer ", "Basic ", "slipway1.", "eyJhbGci"}) {
    for (size_t at = line.find(start); at != std::string::npos; at = line.find(start, at + 1))
      mask_after(line, at + start.size());
  }
}

}  // namespace

std::string mask(std::string text, const Strings& known) {
  for (const std::string& secret : known) {
    for (const std::string& form : {secret, url_escape(secret), to_base64(secret)}) mask_all(text, form);
  }
  return text;
}

std::string redact(std::string text, const Strings& known) {
  text = mask(std::move(text), known);
  mask_keys(text);
  Strings lines = split(text, '\n');
  for (std::string& line : lines) {
    // Each search starts over, so a very long line would take very long.
    line.resize(std::min<size_t>(line.size(), 16 << 10));
    mask_urls(line);
    mask_values(line);
  }
  return join(lines, "\n");
}

}  // namespace slipway
