#include "adapters/assets/image_name.h"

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

// No host name has an underscore, so one can stand for the colon before a port.
std::string as_path_part(const std::string& registry) {
  std::string part;
  for (const char c : lower(registry)) {
    if (c != '[' && c != ']') part += c == ':' ? '_' : c;
  }
  return registry.starts_with('[') ? "ipv6" + part + (part.ends_with('_') ? "0" : "") : part;
}

}  // namespace

std::string ImageName::str() const {
  return repository() + (tag.empty() ? "" : ":" + tag) + (digest.empty() ? "" : "@" + digest);
}

ImageName parse_image_name(std::string_view name) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) throw Error(ErrorKind::invalid, "\"{}\" is not an image name: {}", name, rule);
  };
  const size_t at = name.find('@');
  Strings parts = split(name.substr(0, at), '/');
  require(!parts.empty(), "it is empty");
  ImageName image{.registry = "docker.io", .tag = at == std::string_view::npos ? "latest" : ""};
  if (const size_t colon = parts.back().find(':'); colon != std::string::npos) {
    image.tag = parts.back().substr(colon + 1);
    parts.back().erase(colon);
    require(is_tag(image.tag), "a tag has up to 128 letters, digits, underscores, dots and hyphens");
  }
  if (at != std::string_view::npos) {
    image.digest = name.substr(at + 1);
    require(image.digest.starts_with("sha256:") && is_sha256_hex(image.digest.substr(7)),
            "a digest is sha256: and 64 hex digits");
  }

  const std::string first = parts.front();
  if (parts.size() > 1 && (first.find_first_of(".:") != std::string::npos || first == "localhost")) {
    require(is_registry(first), "its registry is not a host and port");
    if (first != "index.docker.io") image.registry = first;
    parts.erase(parts.begin());
  }
  require(std::ranges::all_of(parts, is_path_part),
          "a repository has lower-case letters and digits, with dots, underscores or hyphens between them");
  if (image.registry == "docker.io" && parts.size() == 1) parts.insert(parts.begin(), "library");
  image.path = join(parts, "/");
  return image;
}

std::string full_image_name(std::string_view name) {
  ImageName image = parse_image_name(name);
  if (!image.digest.empty()) image.tag.clear();
  return image.str();
}

std::string remap_image(std::string_view image, const std::string& repository, const std::string& digest) {
  ImageName name = parse_image_name(image);
  if (name.digest.empty()) name.digest = digest;
  // With that tag the kubelet would ask the registry at every start, digest or not.
  if (!name.digest.empty() && name.tag == "latest") name.tag.clear();
  if (repository.empty() || name.repository().starts_with(repository + "/")) return name.str();
  name.registry = repository + "/" + as_path_part(name.registry);
  return name.str();
}

}  // namespace slipway::assets
