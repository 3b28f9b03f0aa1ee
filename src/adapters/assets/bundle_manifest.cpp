#include "adapters/assets/bundle_manifest.h"

#include <algorithm>
#include <cctype>

#include "adapters/assets/image_name.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::assets {
namespace {

constexpr int kFormat = 1;

Json to_json(const std::vector<Program>& programs) {
  Json list = Json::array();
  for (const Program& program : programs)
    list.push_back({{"name", program.name}, {"version", program.version.str()}, {"sha256", program.sha256}});
  return list;
}

std::string field(const Json& entry, const std::string& name, bool (*is_valid)(std::string_view)) {
  std::string text = dig_text(entry, "/" + name);
  if (is_valid(text)) return text;
  throw Error(ErrorKind::invalid, "its list of contents has a bad {}", name).next("make the bundle again");
}

bool is_file_name(std::string_view text) {
  return !text.empty() && text.front() != '.' && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) || contains("._+-", std::string(1, c));
  });
}

bool is_version(std::string_view text) { return Version::parse(text).has_value(); }

bool is_digest(std::string_view text) { return text.starts_with("sha256:") && is_sha256_hex(text.substr(7)); }

std::vector<Program> programs_in(const Json& list) {
  std::vector<Program> programs;
  for (const Json& entry : list) {
    programs.push_back({field(entry, "name", is_file_name), Version::parse(field(entry, "version", is_version)).value(),
                        field(entry, "sha256", is_sha256_hex)});
  }
  return programs;
}

}  // namespace

std::string write_manifest(const Inventory& inventory) {
  Json manifest = {{"format", kFormat},
                   {"slipway", slipway_version()},
                   {"kubernetes", inventory.kubernetes.str()},
                   {"architecture", inventory.architecture},
                   {"hostFiles", to_json(inventory.host_files)}};
  for (const Release& release : inventory.releases) {
    manifest["releases"].push_back({{"asset", release.asset},
                                    {"origin", release.origin},
                                    {"override", release.override_sha256},
                                    {"programs", to_json(release.programs)}});
  }
  for (const ListedFile& file : inventory.files)
    manifest["files"].push_back({{"path", file.path}, {"origin", file.origin}, {"sha256", file.sha256}});
  for (const ListedImage& image : inventory.images) {
    manifest["images"].push_back(
        {{"name", image.name}, {"reference", image.reference}, {"digest", image.digest}, {"sha256", image.sha256}});
  }
  return pretty(manifest);
}

void check_manifest_format(const std::string& text) {
  const Json manifest = Json::parse(text, nullptr, false);
  if (const int64_t format = dig_number(manifest, "/format"); format > kFormat) {
    throw Error(ErrorKind::invalid, "it has format {}, from Slipway {}, and Slipway {} reads only format {}", format,
                dig_text(manifest, "/slipway"), slipway_version(), kFormat)
        .next("use that release, or make the bundle with this one");
  }
}

Inventory read_manifest(const std::string& text) {
  const Json manifest = parse_json(text);
  Inventory inventory{.kubernetes = Version::parse(field(manifest, "kubernetes", is_version)).value(),
                      .architecture = field(manifest, "architecture", is_file_name),
                      .host_files = programs_in(dig(manifest, "/hostFiles"))};
  for (const Json& entry : dig(manifest, "/releases")) {
    inventory.releases.push_back({field(entry, "asset", is_file_name), dig_text(entry, "/origin"),
                                  dig_text(entry, "/override"), programs_in(dig(entry, "/programs"))});
  }
  for (const Json& entry : dig(manifest, "/files"))
    inventory.files.push_back(
        {dig_text(entry, "/path"), dig_text(entry, "/origin"), field(entry, "sha256", is_sha256_hex)});
  for (const Json& entry : dig(manifest, "/images")) {
    inventory.images.push_back({dig_text(entry, "/name"), parse_image_name(dig_text(entry, "/reference")).str(),
                                field(entry, "digest", is_digest), field(entry, "sha256", is_sha256_hex)});
  }
  return inventory;
}

}  // namespace slipway::assets
