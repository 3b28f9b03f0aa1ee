#include "core/spec/addon_fields.h"

#include <algorithm>

#include "base/error.h"
#include "core/data/embedded.h"
#include "core/model/addons.h"
#include "core/spec/findings.h"
#include "core/spec/named_file.h"
#include "core/spec/names.h"
#include "core/spec/outside_fields.h"
#include "core/spec/types.h"

namespace slipway::spec {
namespace {

constexpr size_t kLongestName = 53;  // Helm's limit for a release

std::string addon_name(const std::string& typed) {
  std::string name = canonical_name("name", typed);
  if (name == kDnsAddon)
    throw Error(ErrorKind::invalid, "{} is Slipway's own, is set by spec.dns, and comes first; use another name", name);
  if (name.size() <= kLongestName) return name;
  throw Error(ErrorKind::invalid, "{} has more than {} characters; shorten it", in_quotes(typed), kLongestName);
}

Binding name_of_addon(std::string& value) { return checked_text(value, "name", addon_name); }

std::string catalog_entry(const std::string& typed) {
  std::string name = lower(trim(typed));
  const Strings known = embedded_stems("catalog/addons/");
  if (is_one_of(name, known)) return name;
  const auto guess = closest(name, known);
  throw Error(ErrorKind::invalid, "the catalogue has no entry {}; {}", in_quotes(typed),
              guess ? "did you mean " + *guess + "?" : "`slipway addon catalog` lists them");
}

Binding tree(NamedTree& value, bool may_be_in_place = false) {
  Binding binding = yaml_file(value, "");
  binding.may_be_in_place = may_be_in_place;
  binding.by_digest = true;
  return binding;
}

Binding manifest(ManifestSource& source) {
  Binding binding =
      Section()
          .add("path", tree(source.path, true), "A YAML or JSON file, or a folder of them. It may stand alone.")
          .add("url", asset_url(source.url), "In place of `path`. Needs `sha256`.")
          .add("sha256", sha256(source.sha256), "The digest of what `url` gives.");
  binding.shorthand = "path";
  return binding;
}

std::string repository_url(const std::string& typed) {
  const std::string text(trim(typed));
  const bool is_oci = text.starts_with("oci://");
  if (!is_oci && !text.starts_with("http://") && !text.starts_with("https://")) {
    throw Error(ErrorKind::invalid, "{} is not a chart repository; start it with https://, http:// or oci://",
                in_quotes(typed));
  }
  std::string url;
  plain_url(url).set(is_oci ? "https" + text.substr(3) : text);
  while (url.ends_with('/')) url.pop_back();
  return is_oci ? "oci" + url.substr(5) : url;
}

// These become arguments of Helm.
bool is_word_with(std::string_view text, std::string_view extra) {
  return !text.empty() && std::isalnum(static_cast<unsigned char>(text[0])) != 0 &&
         std::ranges::all_of(text, [&](char c) {
           return std::isalnum(static_cast<unsigned char>(c)) != 0 || extra.find(c) != std::string_view::npos;
         });
}

std::string chart_name(const std::string& typed) {
  if (is_word_with(trim(typed), "._-")) return std::string(trim(typed));
  throw Error(ErrorKind::invalid, "{} is not a chart's name; write it with no repository, such as nats",
              in_quotes(typed));
}

std::string chart_version(const std::string& typed) {
  std::string text(trim(typed));
  if (is_word_with(text, ".+-") && Version::parse(text.substr(0, text.find_first_of("+-")))) return text;
  throw Error(ErrorKind::invalid, "{} is not one release of a chart; write all of it, such as 1.2.3", in_quotes(typed));
}

std::string chart_digest(const std::string& typed) {
  std::string digest;
  sha256(digest).set(typed.starts_with("sha256:") ? typed.substr(7) : typed);
  return digest;
}

Binding chart(ChartSource& source) {
  return keyed_by(
      source, Section()
                  .add("path", tree(source.path), "Its folder, or its archive.")
                  .add("url", asset_url(source.url), "In place of `path`: its archive. Needs `digest`.")
                  .add("repository", checked_text(source.repository, "URL", repository_url),
                       "In place of `path`: an http, https or oci URL. Needs `name` and `version`.")
                  .add("name", checked_text(source.name, "text", chart_name), "Its name in the repository.")
                  .add("version", checked_text(source.version, "text", chart_version), "One release, not a range.")
                  .add("digest", checked_text(source.digest, "64 hex digits", chart_digest),
                       "The SHA-256 of its archive, or of its OCI manifest. It may start with `sha256:`.")
                  .add("credentials", credentials(source.secret),
                       "For an http or https repository: a secret that holds USER:PASSWORD. OCI uses `registries`."));
}

Binding channel(std::string& value) {
  Binding binding = checked_text(value, "path or URL", [](const std::string& typed) {
    std::string text(trim(typed));
    if (contains(text, "://") && !text.starts_with("s3://")) asset_url(text).set(std::string(text));
    return text;
  });
  binding.locate = [&value](const std::string& folder) {
    if (!contains(value, "://")) value = absolute_path(value, folder);
  };
  return binding;
}

}  // namespace

void list_network_addon(Spec& spec) {
  const std::string network = network_addon(spec);
  if (!network.empty() && std::ranges::count(spec.addons, network, &AddonSpec::name) == 0)
    spec.addons.insert(spec.addons.begin(), {.name = network, .catalog = network});
}

void settle_metrics(Spec& spec, const Origins& origins) {
  if (!origins.given("spec.exposeMetrics") && !spec.is_existing())
    spec.expose_metrics = std::ranges::count(spec.addons, "kube-prometheus-stack", &AddonSpec::catalog) > 0;
}

Binding addon(AddonSpec& spec) {
  Binding values = free_form(spec.values);
  values.has_references = true;
  values.is_set = [&spec] { return spec.values != FreeForm{}; };
  Binding timeout = duration(spec.timeout, 1s, 24h);
  timeout.is_set = [&spec] { return spec.timeout > 0s; };
  const auto space = [](const std::string& typed) { return canonical_name("name", typed); };
  Binding level = choice(spec.pod_security, {"baseline", "restricted", "privileged"});
  return Section()
      .add("name", name_of_addon(spec.name), "Its name, which is also a chart's release name.", Presence::required)
      .add("manifests", keyed_by(spec.manifests, non_empty(list(spec.manifests, manifest))), "Kubernetes objects.")
      .add("chart", chart(spec.chart), "In place of `manifests`: a Helm chart.")
      .add("channel", channel(spec.channel),
           "In place of `manifests`: a file of kind Addons, or the folder with its addon.yaml. It may be at an http, "
           "https "
           "or s3 URL.")
      .add("catalog", checked_text(spec.catalog, "name", catalog_entry),
           "In place of `manifests`: an entry of `slipway addon catalog`. A `chart` or `manifests` beside it "
           "replace the entry's.")
      .add("values", std::move(values), "For a chart or an entry. They may hold [references](addons.md#values).")
      .add("namespace", checked_text(spec.namespace_name, "name", space),
           "For objects that name none; `default` when absent. It is made if need be.")
      .add("podSecurity", keyed_by(spec.pod_security, std::move(level)), "The level to enforce in that namespace.")
      .add("after", keyed_by(spec.after, list(spec.after, name_of_addon)), "Add-ons that must be ready first.")
      .add("retain", boolean(spec.retain), "None of its objects is deleted, but by `--purge`.")
      .add("yieldTo", keyed_by(spec.yield_to, list(spec.yield_to, harmless_text)),
           "Field managers whose changes to its objects are not drift.")
      .add("timeout", std::move(timeout), "How long each of its waits may last. `--timeout` when absent.");
}

}  // namespace slipway::spec
