#include "adapters/assets/catalog.h"

#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"
#include "core/data/embedded.h"

namespace slipway::assets {
namespace {

Strings texts(const Json& value, std::string_view path, const Strings& otherwise = {}) {
  Strings list;
  for (const Json& item : dig(value, path)) list.push_back(item.get<std::string>());
  return list.empty() ? otherwise : list;
}

Asset read_asset(const Json& entry) {
  const std::string name = dig_text(entry, "/name");
  Asset asset{
      .name = name,
      .programs = texts(entry, "/programs", {name}),
      .optional_programs = texts(entry, "/optionalPrograms"),
      .version_args = texts(entry, "/versionArgs", {"--version"}),
      .url = dig_text(entry, "/upstream/url"),
      .checksums = dig_text(entry, "/upstream/checksums"),
      .archive = dig(entry, "/upstream/archive") == true,
      .conda_package = dig_text(entry, "/conda/package"),
      .debian_packages = texts(entry, "/debian/packages"),
      .folders = texts(entry, "/conda/folders", texts(entry, "/debian/folders")),
      .oldest = Version::parse(dig_text(entry, "/debian/oldest")).value_or(Version{}),
      .version = Version::parse(dig_text(entry, "/version")),
  };
  if (const Json& prefer = dig(entry, "/debian/prefer"); prefer.is_object()) {
    asset.prefer = {Version::parse(dig_text(prefer, "/atLeast")).value(), dig_text(prefer, "/suite"),
                    dig_text(prefer, "/otherwise")};
  }
  return asset;
}

Catalog read_catalog() {
  const Json file = parse_yaml(embedded("catalog/assets.yaml")).at(0);
  Catalog read;
  for (const auto& minor : dig(file, "/minors").items()) {
    for (const auto& asset : minor.value().items()) {
      read.minors[Version::parse(minor.key() + ".0").value()][asset.key()] =
          Version::parse(asset.value().get<std::string>()).value();
    }
  }
  for (const Json& entry : dig(file, "/assets")) read.assets.push_back(read_asset(entry));
  for (const Json& entry : dig(file, "/tools")) read.tools.push_back(read_asset(entry));
  return read;
}

std::optional<Version> own_field(const Spec& spec, const std::string& asset) {
  if (asset == "etcd") return spec.etcd.version;
  if (asset == "containerd") return spec.containerd.version;
  return std::nullopt;
}

Wanted wanted_of(const Spec& spec, const Asset& asset) {
  const auto& versions = catalog().minors.at(nearest_minor(spec.kubernetes.version));
  const auto listed = versions.find(asset.name);
  Wanted wanted{&asset, listed == versions.end() ? asset.version.value_or(spec.kubernetes.version) : listed->second,
                listed == versions.end()};
  std::optional<Version> demanded = own_field(spec, asset.name);
  for (const AssetOverride& entry : spec.assets.overrides) {
    if (entry.name != asset.name) continue;
    if (entry.version && demanded && entry.version != demanded) {
      throw Error(ErrorKind::invalid, "spec.{}.version is {}, but its override's version is {}", asset.name,
                  demanded->str(), entry.version->str())
          .next("remove one of them");
    }
    if (entry.version) demanded = entry.version;
    wanted.url = entry.url;
    wanted.sha256 = lower(entry.sha256);
    // A build of one's own need not be of the cluster's release.
    if (!entry.url.empty()) wanted.pinned = false;
  }
  if (demanded) {
    wanted.version = *demanded;
    wanted.pinned = true;
  }
  return wanted;
}

}  // namespace

const Catalog& catalog() {
  static const Catalog read = read_catalog();
  return read;
}

Version nearest_minor(const Version& kubernetes) {
  const auto later = catalog().minors.upper_bound(kubernetes);
  return (later == catalog().minors.begin() ? later : std::prev(later))->first;
}

std::vector<Wanted> wanted_by(const Spec& spec) {
  std::vector<Wanted> list;
  for (const Asset& asset : catalog().assets) list.push_back(wanted_of(spec, asset));
  return list;
}

Wanted wanted_tool(const Spec& spec, const std::string& name) {
  for (const auto* list : {&catalog().tools, &catalog().assets}) {
    if (const auto tool = std::ranges::find(*list, name, &Asset::name); tool != list->end())
      return wanted_of(spec, *tool);
  }
  throw Error(ErrorKind::failed, "the catalogue has no tool {}", name);
}

std::string architecture() {
#if defined(__x86_64__)
  return "amd64";
#elif defined(__aarch64__)
  return "arm64";
#else
#error "the catalogue covers amd64 and arm64"
#endif
}

}  // namespace slipway::assets
