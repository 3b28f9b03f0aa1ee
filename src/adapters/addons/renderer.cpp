#include "adapters/addons/renderer.h"

#include "adapters/addons/catalog.h"
#include "adapters/addons/channel.h"
#include "adapters/addons/helm.h"
#include "adapters/addons/hooks.h"
#include "adapters/addons/secrecy.h"
#include "adapters/addons/trees.h"
#include "adapters/addons/wiring.h"
#include "adapters/assets/image_name.h"
#include "adapters/http/download.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/spec/decode.h"
#include "core/spec/named_file.h"

namespace slipway::addons {
namespace {

constexpr const char* kInPlace = "in the spec";

bool is_in_place(const ManifestSource& source) { return source.path && spec::is_in_place(source.path->path); }

// The catalogue's entry if it is one that has no chart, or null.
Json wiring_of(const AddonSpec& addon) {
  Json entry = addon.catalog.empty() || !addon.chart.empty() ? Json() : entry_named(addon.catalog);
  return entry.contains("chart") ? Json() : entry;
}

std::string source_of(const AddonSpec& addon) {
  if (const Json entry = wiring_of(addon); !entry.is_null())
    return fmt::format("catalog {} {}", addon.catalog, dig_text(entry, "/version"));
  if (!addon.catalog.empty() && !addon.chart.version.empty())
    return fmt::format("catalog {} {}", addon.catalog, addon.chart.version);
  if (!addon.chart.empty()) return "chart " + describe(addon.chart);
  if (!addon.channel.empty()) return "channel " + http::printable(addon.channel);
  Strings names;
  for (const ManifestSource& source : addon.manifests) {
    const os::Path file = source.path ? source.path->path : split(source.url, '?').front();
    names.push_back(is_in_place(source) ? kInPlace : file.filename().native());
  }
  return "manifests " + join(names, ", ");
}

// No path is among them, since each operator has their own checkout.
std::string inputs_of(const AddonSpec& addon, const Values& values, const std::vector<Manifest>& channel,
                      const Spec& spec) {
  Strings inputs = {addon.name, spec.assets.image_repository};
  for (const ManifestSource& source : addon.manifests)
    inputs.push_back(source.path ? source.path->content : source.sha256);
  for (const Manifest& manifest : channel) inputs.push_back(sha256_hex(manifest.bytes));
  if (const Json entry = wiring_of(addon); !entry.is_null())
    inputs.insert(inputs.end(), {compact(entry), addon.namespace_name, values.json});
  if (const ChartSource& chart = addon.chart; !chart.empty()) {
    inputs.insert(inputs.end(), {chart.path             ? chart.path->content
                                 : chart.digest.empty() ? describe(chart)
                                                        : chart.digest,
                                 addon.namespace_name, spec.kubernetes.version.series(), values.json});
  }
  return sha256_hex(compact(inputs));
}

bool suits(const Revision& revision, const std::string& inputs, const std::set<std::string>& apis) {
  return revision.inputs == inputs &&
         std::ranges::all_of(revision.asked, [&](const auto& api) { return apis.contains(api.first) == api.second; });
}

std::vector<Manifest> read_manifests(const AddonSpec& addon, Supplies& supplies) {
  std::vector<Manifest> manifests;
  for (const ManifestSource& source : addon.manifests) {
    if (!source.path) {
      manifests.push_back({http::printable(source.url), supplies.current(supplies.file(source.url, source.sha256))});
      continue;
    }
    if (is_in_place(source)) {
      manifests.push_back({std::string("the text ") + kInPlace, source.path->content});
      continue;
    }
    for (const os::Path& file : files_under(unchanged(*source.path))) {
      if (file == source.path->path || is_one_of(lower(file.extension().native()), {".yaml", ".yml", ".json"}))
        manifests.push_back({file, os::read_file(file)});
    }
  }
  return manifests;
}

Manifest render_chart(const AddonSpec& addon, const Values& values, Supplies& supplies, const ClusterSnapshot& snapshot,
                      Revision& revision) {
  const os::Path chart = supplies.chart(addon.chart);
  const os::Path helm = supplies.helm();
  const auto head = snapshot.heads.find(addon.name);
  Templating with{addon.name,
                  addon.namespace_name,
                  supplies.spec.kubernetes.version,
                  snapshot.kinds.apis(),
                  head != snapshot.heads.end() && head->second.settled != 0,
                  {},
                  values.json};
  const Questions questions = with_context(describe(addon.chart), [&] { return questions_of(chart); });
  for (const std::string& api : questions.apis) revision.asked[api] = with.apis.contains(api);
  Manifest output{"what its chart renders"};
  const auto run = [&](const os::Path& kubeconfig) {
    with.kubeconfig = kubeconfig;
    output.bytes = template_chart(helm, chart, with);
  };
  // Until there is a cluster to ask, this stands for nothing.
  if (snapshot.client == nullptr && questions.looks_up) revision.asked["v1/Namespace"] = false;
  questions.looks_up&& snapshot.client != nullptr ? snapshot.with_kubeconfig(run) : run({});
  return output;
}

// Istio's gateways ask for "auto", which its injector replaces.
std::optional<std::string> image_of(const Json& container) {
  try {
    const std::string image = dig_text(container, "/image");
    return image == "auto" ? std::nullopt : std::optional(assets::parse_image_name(image).str());
  } catch (const Error&) {
    return std::nullopt;
  }
}

Release release_of(const std::vector<Manifest>& manifests, const AddonSpec& addon, const Values& values,
                   const std::string& repository) {
  std::vector<Json> objects;
  for (const Manifest& manifest : manifests) {
    std::ranges::move(with_context(manifest.origin, [&] { return parse_objects(spec::decode_text(manifest.bytes)); }),
                      std::back_inserter(objects));
  }
  if (!addon.catalog.empty()) wire(wiring_of(addon), parse_json(values.json), addon.namespace_name, objects);
  Release release;
  for (Json& object : objects) {
    each_container(object, [&](Json& container) {
      if (const auto image = image_of(container); image && !repository.empty())
        container["image"] = assets::remap_image(*image, repository);
    });
    std::vector<Json>& list = !addon.chart.empty() && is_hook(object) ? release.hooks : release.objects;
    // Subcharts often bring the same definitions.
    if (!ref_of(object).is_definition() || std::ranges::count(list, object) == 0) list.push_back(std::move(object));
  }
  if (release.objects.size() > kMostObjects)
    throw Error(ErrorKind::invalid, "it has more than {} objects", kMostObjects);
  if (release.objects.empty() && release.hooks.empty())
    throw Error(ErrorKind::invalid, "it gives no objects").next("to remove an add-on, take it out of the spec");
  return release;
}

std::optional<Goal> stored(const std::string& name, const std::string& inputs, const ClusterSnapshot& snapshot) {
  const auto head = snapshot.heads.find(name);
  if (head == snapshot.heads.end()) return std::nullopt;
  const std::set<std::string> apis = snapshot.kinds.apis();
  for (auto revision = head->second.revisions.rbegin(); revision != head->second.revisions.rend(); ++revision) {
    if (!suits(*revision, inputs, apis)) continue;
    if (auto release = Records(*snapshot.client).release(name, *revision))
      return Goal{.revision = *revision, .release = std::make_shared<const Release>(std::move(*release))};
  }
  return std::nullopt;
}

}  // namespace

Goal Renderer::render(const AddonSpec& addon, const Values& values, Supplies& supplies, ClusterSnapshot& snapshot) {
  const Spec& spec = supplies.spec;
  std::vector<Manifest> manifests;
  if (!addon.channel.empty())
    manifests = read_channel(addon.channel, spec.kubernetes.version,
                             [&](const std::string& where) { return supplies.current(where); });
  const std::string inputs = inputs_of(addon, values, manifests, spec);
  std::optional<Goal> goal = stored(addon.name, inputs, snapshot);
  if (!goal && rendered_.contains(inputs) && suits(rendered_.at(inputs).revision, inputs, snapshot.kinds.apis()))
    goal = rendered_.at(inputs);
  if (!goal) {
    Revision revision{.source = source_of(addon), .inputs = inputs};
    Release release;
    Secrecy secrecy;
    secrecy.add(values.hidden);
    secrecy.guard([&] {
      if (!addon.manifests.empty()) manifests = read_manifests(addon, supplies);
      if (!addon.chart.empty()) manifests = {render_chart(addon, values, supplies, snapshot, revision)};
      release = release_of(manifests, addon, values, spec.assets.image_repository);
    });
    release.hidden = values.hidden;
    revision.digest = release.digest();
    // Its own definitions do not count as news once they are served.
    Kinds own;
    for (const Json& object : release.objects) own.add_definition(object);
    for (const std::string& api : own.apis()) revision.asked.erase(api);
    goal = rendered_[inputs] = {.revision = revision, .release = std::make_shared<const Release>(std::move(release))};
  }
  for (const auto* list : {&goal->release->objects, &goal->release->hooks}) {
    for (const Json& object : *list) snapshot.kinds.add_definition(object);
  }
  goal->settings = {addon.namespace_name, addon.pod_security, addon.after, addon.yield_to, addon.retain};
  return std::move(*goal);
}

assets::Extras extras_of(Spec spec, const Outside& outside) {
  spec.assets.image_repository.clear();
  Supplies supplies(spec, outside);
  Generated generated;
  const Resolver resolver{spec, outside.secret, generated, true};
  ClusterSnapshot snapshot;
  Strings warnings;
  for (const AddonSpec& addon : expand_addons(spec, warnings)) {
    const Goal goal = with_context("add-on " + addon.name, [&] {
      return Renderer().render(addon, resolver.resolve(addon.values), supplies, snapshot);
    });
    for (const auto* list : {&goal.release->objects, &goal.release->hooks}) {
      for (Json object : *list) {
        each_container(object, [&](const Json& container) {
          if (const auto image = image_of(container)) supplies.used.images.insert(*image);
        });
      }
    }
  }
  return std::move(supplies.used);
}

}  // namespace slipway::addons
