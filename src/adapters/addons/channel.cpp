#include "adapters/addons/channel.h"

#include "adapters/addons/ranges.h"
#include "adapters/http/download.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"
#include "core/spec/decode.h"

namespace slipway::addons {
namespace {

// A bucket's region and endpoint are in the query, and hold for all that is in it.
std::string beside(const std::string& location, const std::string& name) {
  const bool is_local = location.starts_with('/');
  if (contains(name, "://")) {
    if (name.starts_with("http://") || name.starts_with("https://") || name.starts_with("s3://")) return name;
    throw Error(ErrorKind::invalid, "its manifest is not a relative path, nor an http, https or s3 URL");
  }
  if (is_local) return (os::Path(location).parent_path() / name).lexically_normal();
  const size_t query = std::min(location.find('?'), location.size());
  const size_t root = std::min(location.find('/', location.find("://") + 3), query);
  const os::Path path = (("/" / os::Path(location.substr(root, query - root))).parent_path() / name).lexically_normal();
  return location.substr(0, root) + path.native() + (location.starts_with("s3://") ? location.substr(query) : "");
}

std::string index_of(const std::string& location) {
  if (location.starts_with('/')) return std::filesystem::is_directory(location) ? location + "/addon.yaml" : location;
  const size_t query = std::min(location.find('?'), location.size());
  const std::string path = location.substr(0, query);
  if (is_one_of(os::Path(path).extension().native(), {".yaml", ".yml", ".json"})) return location;
  return path + (path.ends_with('/') ? "" : "/") + "addon.yaml" + location.substr(query);
}

std::string listed_version(const Json& entry) {
  const std::string version = dig_text(entry, "/version");
  return version.empty() ? "0.0.0" : version;
}

// kOps treats a hash as a mere sign of change, so one that is no SHA-256 is let pass. It hashes the trimmed text.
void check_hash(const Manifest& manifest, const std::string& hash) {
  if (!is_sha256_hex(hash) || hash == sha256_hex(manifest.bytes) || hash == sha256_hex(trim(manifest.bytes))) return;
  throw Error(ErrorKind::invalid, "{} has SHA-256 {}, but its manifestHash is {}", manifest.origin,
              sha256_hex(manifest.bytes), hash)
      .next("if the manifest is the one you mean, correct the channel");
}

std::vector<std::pair<std::string, Json>> choose(const std::string& text, const Version& kubernetes) {
  const std::vector<Json> documents = parse_yaml(text, [](const std::string& scalar) { return Json(scalar); });
  if (documents.size() != 1 || dig_text(documents.front(), "/kind") != "Addons")
    throw Error(ErrorKind::invalid, "it is not one document of kind Addons")
        .next("name a plain manifest under `manifests`");
  std::vector<std::pair<std::string, Json>> chosen;
  for (const Json& entry : dig(documents.front(), "/spec/addons")) {
    std::string name = dig_text(entry, "/name");
    if (name.empty()) name = dig_text(documents.front(), "/metadata/name");
    with_context(name, [&] {
      if (dig_text(entry, "/manifest").empty()) throw Error(ErrorKind::invalid, "it names no manifest");
      if (!is_in_range(kubernetes, dig_text(entry, "/kubernetesVersion"))) return;
      const auto rival = std::ranges::find_if(chosen, [&](const auto& other) { return other.first == name; });
      if (rival == chosen.end()) {
        chosen.emplace_back(name, entry);
      } else if (is_gteq(compare_releases(listed_version(entry), listed_version(rival->second)))) {
        rival->second = entry;
      }
    });
  }
  if (chosen.empty()) throw Error(ErrorKind::invalid, "it has nothing for Kubernetes {}", kubernetes.str());
  return chosen;
}

}  // namespace

std::vector<Manifest> read_channel(const std::string& location, const Version& kubernetes,
                                   const std::function<std::string(const std::string&)>& read) {
  const std::string index = index_of(location);
  const std::string bytes = read(index);
  std::vector<Manifest> manifests;
  for (const auto& choice :
       with_context(http::printable(index), [&] { return choose(spec::decode_text(bytes), kubernetes); })) {
    with_context(choice.first, [&] {
      const std::string where = beside(index, dig_text(choice.second, "/manifest"));
      manifests.push_back({http::printable(where), read(where)});
      check_hash(manifests.back(), lower(dig_text(choice.second, "/manifestHash")));
    });
  }
  return manifests;
}

}  // namespace slipway::addons
