#include "app/files/asset_transfer.h"

#include "adapters/addons/renderer.h"
#include "adapters/assets/bundle.h"
#include "adapters/assets/registries.h"
#include "adapters/assets/resolve.h"
#include "adapters/http/outbound.h"
#include "adapters/store/cluster_store.h"
#include "core/render/outside.h"

namespace slipway::app {
namespace {

assets::Secrets stored_secrets(const store::Location& store_root, const std::string& cluster) {
  return [store_root, cluster, known = std::map<std::string, Secret>()](const std::string& name) mutable {
    if (!known.contains(name)) known[name] = store::ClusterStore(store_root, cluster).secret(name);
    return known[name];
  };
}

http::Outbound outbound_for(const Spec& spec, const assets::Secrets& secrets) {
  const HttpProxySpec& proxy = spec.http_proxy;
  http::Outbound outbound{.no_proxy = render::no_proxy(spec, {}), .trusted = trusted_authorities(spec)};
  if (!proxy.url.empty() && !proxy.nodes_only)
    outbound.proxy_url = render::proxy_url(proxy, proxy.secret.empty() ? Secret() : secrets(proxy.secret));
  return outbound;
}

}  // namespace

AssetTransfer::AssetTransfer(Spec spec, const store::Location& store_root, ports::Progress& progress)
    : spec_(std::move(spec)),
      secrets_(stored_secrets(store_root, spec_.name)),
      report_{[&progress, name = spec_.name](std::string_view text) { progress.update(name, std::string(text)); },
              [&progress](std::string_view text) { progress.warn(std::string(text)); }},
      cache_(assets::default_cache_directory(), outbound_for(spec_, secrets_)) {
  for (const std::string& warning : assets::warnings_about(spec_)) progress.warn(warning);
}

assets::Extras AssetTransfer::extras() {
  assets::Extras extras = addons::extras_of(spec_, {[this]() -> auto& { return cache_; }, secrets_, report_});
  if (spec_.in_cloud() && spec_.provider.cloud.program.empty()) extras.tools.emplace_back("opentofu");
  return extras;
}

assets::Inventory AssetTransfer::list() {
  return assets::take_inventory(spec_, assets::Depth::names, cache_, report_, secrets_, extras());
}

std::string AssetTransfer::bundle(const os::Path& file) {
  assets::check_bundle_destination(file);
  const auto inventory =
      assets::take_inventory(spec_, assets::Depth::host_programs, cache_, report_, secrets_, extras());
  report_.progress("writing " + file.native());
  return assets::write_bundle(inventory, cache_, file);
}

Strings AssetTransfer::fill_registry(const std::string& repository) {
  const auto inventory = assets::take_inventory(spec_, assets::Depth::pod_images, cache_, report_, secrets_, extras());
  const assets::Registries registries(spec_, secrets_, cache_);
  Strings names;
  for (const assets::ListedImage& image : inventory.images) {
    names.push_back(assets::remap_image(image.reference, repository, image.digest));
    assets::ImageName name = assets::parse_image_name(names.back());
    name.tag = assets::parse_image_name(image.reference).tag;
    // Registries clear away manifests that no tag names.
    if (name.tag.empty()) name.tag = "pinned-" + image.digest.substr(7, 12);
    report_.progress("copying " + name.repository());
    registries.push(image.sha256, name);
  }
  return names;
}

assets::MirroredFiles AssetTransfer::fill_folder(const os::Path& folder) {
  return assets::fill_mirror(spec_, folder, cache_, report_, extras());
}

}  // namespace slipway::app
