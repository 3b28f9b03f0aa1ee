#include <algorithm>

#include "core/model/addons.h"
#include "core/spec/binding.h"
#include "core/spec/checks.h"

namespace slipway::spec {
namespace {

void need_one_of(const Review& review, const std::string& path, const Strings& fields) {
  Strings given;
  for (const std::string& field : fields) {
    if (!review.sound(child_path(path, field))) return;
    if (review.origins.given(child_path(path, field))) given.push_back(field);
  }
  if (given.empty()) review.findings.add(review.at(path), "{} needs {}; add one", path, alternatives(fields));
  if (given.size() < 2) return;
  review.findings.add(review.at(child_path(path, given[0]), child_path(path, given[1])),
                      "{} has both {} and {}; remove one", path, given[0], given[1]);
}

// If `field` is given, so must one of `others` be.
void needs(const Review& review, const std::string& path, const std::string& field, const Strings& others) {
  const auto may_be_there = [&](const std::string& other) {
    return review.origins.given(child_path(path, other)) || !review.sound(child_path(path, other));
  };
  if (!review.origins.given(child_path(path, field)) || std::ranges::any_of(others, may_be_there)) return;
  review.findings.add(review.at(child_path(path, field)), "{} needs {} beside it; add that, or remove this",
                      child_path(path, field), alternatives(others));
}

void check_chart(const Review& review, const ChartSource& chart, const std::string& path) {
  need_one_of(review, path, {"path", "url", "repository"});
  needs(review, path, "url", {"digest"});
  needs(review, path, "digest", {"url", "repository"});
  for (const char* field : {"name", "version"}) needs(review, path, "repository", {field});
  for (const char* field : {"name", "version", "credentials"}) needs(review, path, field, {"repository"});
  if (chart.repository.starts_with("oci://") && !chart.secret.empty()) {
    review.findings.add(review.at(path + ".credentials"),
                        "{}.credentials is not for an OCI registry; list its host under spec.registries", path);
  }
}

void check_addon(const Review& review, const AddonSpec& addon, const std::string& path, const Strings& names) {
  need_one_of(review, path,
              review.origins.given(path + ".catalog") ? Strings{"channel", "catalog"}
                                                      : Strings{"manifests", "chart", "channel", "catalog"});
  if (review.origins.given(path + ".catalog") && review.origins.given(path + ".chart"))
    need_one_of(review, path, {"manifests", "chart"});
  needs(review, path, "values", {"chart", "catalog"});
  needs(review, path, "podSecurity", {"namespace", "catalog"});
  if (review.origins.given(path + ".chart")) check_chart(review, addon.chart, path + ".chart");
  for (size_t i = 0; i < addon.manifests.size(); ++i) {
    const std::string item = item_path(path + ".manifests", i);
    if (!review.origins.given(item)) continue;
    need_one_of(review, item, {"path", "url"});
    needs(review, item, "url", {"sha256"});
    needs(review, item, "sha256", {"url"});
  }
  for (size_t i = 0; i < addon.after.size() && review.sound(path + ".after"); ++i) {
    if (is_one_of(addon.after[i], names) || is_one_of("", names)) continue;
    review.findings.add(review.at(item_path(path + ".after", i)), "{}.after: there is no add-on {}; {}", path,
                        in_quotes(addon.after[i]), suggest(addon.after[i], names));
  }
}

// Two pod networks would each undo the other.
void check_network_entry(const Review& review, const AddonSpec& addon, const std::string& path) {
  const Spec& spec = review.spec;
  if (spec.is_existing() || !is_one_of(addon.catalog, network_plugins()) || addon.name == network_addon(spec) ||
      !review.sound("spec.network.plugin"))
    return;
  const std::string& plugin = network_plugins().at(static_cast<size_t>(spec.network.plugin));
  review.findings.add(review.at(path + ".catalog"), "{}.catalog: {} would be a second pod network beside {}; {}", path,
                      addon.catalog, review.cite("spec.network.plugin", plugin),
                      plugin == addon.catalog ? "list it once" : "make them agree");
}

}  // namespace

void check_addons(const Review& review) {
  const std::vector<AddonSpec>& addons = review.spec.addons;
  if (addons.size() > kMaxAddons)
    return review.findings.add(review.at("spec.addons"), "spec.addons has more than {} add-ons; join some", kMaxAddons);
  Strings names;
  for (const AddonSpec& addon : addons) names.push_back(addon.name);
  if (const std::string network = network_addon(review.spec); !network.empty()) names.push_back(network);
  const std::map<std::string, int> ordered = depths(addons);
  Strings stuck;
  std::map<std::string, size_t> levels;  // by namespace, the first add-on that gives it one
  for (size_t i = 0; i < addons.size(); ++i) {
    const std::string path = item_path("spec.addons", i);
    check_addon(review, addons[i], path, names);
    check_network_entry(review, addons[i], path);
    if (!ordered.contains(addons[i].name)) stuck.push_back(addons[i].name);
    if (addons[i].pod_security.empty() || addons[i].namespace_name.empty()) continue;
    const AddonSpec& first = addons[levels.emplace(addons[i].namespace_name, i).first->second];
    if (first.pod_security == addons[i].pod_security) continue;
    review.findings.add(review.at(path + ".podSecurity"),
                        "{}.podSecurity: add-on {} makes that namespace {}; make them agree", path, first.name,
                        first.pod_security);
  }
  if (!stuck.empty()) {
    review.findings.add(review.at("spec.addons"),
                        "spec.addons: `after` goes round in a circle, so {} could never begin; remove a link",
                        join(stuck, ", "));
  }
}

}  // namespace slipway::spec
