#include "assets/image_name.h"

#include <algorithm>
#include <cctype>

#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"

namespace slipway::assets {
namespace {

bool is_path_part(std::string_view part) {
  // Runs of lower-case letters and digits, joined by a dot, one or two underscores, or any number of hyphens.
  std::string joint = "start";
  for (const char c : part) {
    if ((c < 'a' || c > 'z') && (c < '0' || c > '9')) {
      joint += c;
    } else if (is_one_of(joint, {"start", ".", "_", "__"}) || joint.find_first_not_of('-') == std::string::npos) {
      joint.clear();
    } else {
      return false;
    }
  }
  return joint.empty();
}

bool is_tag(std::string_view tag) {
  return !tag.empty() && tag.size() <= 128 && tag.front() != '.' && tag.front() != '-' &&
         std::ranges::all_of(tag, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.' || c == '-'; });
}

bool is_registry(const std::string& text) {
  const size_t colon = text.ends_with(']') ? std::string::npos : text.rfind(':');
  const std::string host = lower(text.substr(0, colon));
  return (is_dns_name(host) || (host.starts_with('[') && host.ends_with(']'))) &&
         (colon == std::string::npos || parse_integer(text.substr(colon + 1)).value_or(0) > 0);
}

}  // namespace

std::string full_image_name(std::string_view name) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) throw Error(ErrorKind::invalid, "\"{}\" is not an image name: {}", name, rule);
  };
  const size_t at = name.find('@');
  Strings parts = split(name.substr(0, at), '/');
  require(!parts.empty(), "it is empty");
  std::string suffix = ":latest";
  if (const size_t colon = parts.back().find(':'); colon != std::string::npos) {
    suffix = parts.back().substr(colon);
    parts.back().erase(colon);
    require(is_tag(suffix.substr(1)), "a tag has up to 128 letters, digits, underscores, dots and hyphens");
  }
  if (at != std::string_view::npos) {
    // The CRI drops a tag that comes with a digest.
    suffix = name.substr(at);
    require(suffix.starts_with("@sha256:") && is_sha256_hex(suffix.substr(8)), "a digest is sha256: and 64 hex digits");
  }

  std::string registry = "docker.io";
  const std::string first = parts.front();
  if (parts.size() > 1 && (first.find_first_of(".:") != std::string::npos || first == "localhost")) {
    require(is_registry(first), "its registry is not a host and port");
    if (first != "index.docker.io") registry = first;
    parts.erase(parts.begin());
  }
  require(std::ranges::all_of(parts, is_path_part),
          "a repository has lower-case letters and digits, with dots, underscores or hyphens between them");
  if (registry == "docker.io" && parts.size() == 1) parts.insert(parts.begin(), "library");
  return registry + "/" + join(parts, "/") + suffix;
}

}  // namespace slipway::assets
