#include "frontends/import/settings.h"

#include "adapters/addons/objects.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/model/spec.h"
#include "core/spec/decode.h"
#include "core/spec/names.h"
#include "frontends/import/printer.h"

namespace slipway::importing {
namespace {

Strings parted(std::string_view text) { return words(join(split(text, ','), " ")); }

// The tag, if it is an image's name.
std::string tag_of(const std::string& text) {
  const std::string name = text.substr(0, text.find('@'));
  return contains(name, "://") ? name : name.substr(name.find_last_of(":/") + 1);
}

// "1.33" and "stable-1.33" too.
std::optional<Version> series_in(const std::string& text) {
  return Version::parse(text.substr(std::min(text.find_first_of("0123456789"), text.size())) + ".0");
}

}  // namespace

void set_name(Draft& draft, const Field& from, const std::string& otherwise) {
  const std::string given(trim(from.text()));
  draft.name = as_label(given, spec::kMaxClusterName);
  if (draft.name.empty() || draft.source.secrets.found_in(std::string_view(given))) {
    draft.name = otherwise;
    draft.choose("the name " + otherwise + ", since the source gives none", "", from);
  } else if (draft.name != given) {
    from.changed("a cluster's name is a DNS label of at most 40 characters");
  }
}

void set_kubernetes(Draft& draft, const Field& from) {
  const std::string place = "/kubernetes/version";
  const std::string tag = tag_of(std::string(trim(from.text())));
  const auto exact = Version::find(tag);
  const auto given = exact ? exact : series_in(tag);
  if (!given && !tag.empty() && !contains(from.peek(), "/") && !tag.starts_with("stable") && !tag.starts_with("latest"))
    from.refuse("this is no release of Kubernetes; write one such as v" + kDefaultKubernetes.str());
  const bool is_untested = given && Version{given->major, given->minor, 0} > kDefaultKubernetes;
  const bool is_runnable = given && *given >= kOldestKubernetes && given->major == kOldestKubernetes.major &&
                           (!is_untested || draft.may_be_untested);
  draft.version = is_runnable && (exact || given->minor != kDefaultKubernetes.minor) ? *given : kDefaultKubernetes;
  draft.at(place) = draft.version.str();
  if (!given) {
    draft.choose("the source names no release of Kubernetes", place, from);
  } else if (!is_runnable && is_untested) {
    draft.choose(
        fmt::format("the source has Kubernetes {}, which the catalogue's add-ons do not run on", given->series()),
        place, from);
  } else if (!is_runnable) {
    draft.choose(fmt::format("the source has Kubernetes {}, and the oldest that Slipway runs is {}; check your "
                             "workloads for APIs that have gone since",
                             given->series(), kOldestKubernetes.series()),
                 place, from);
  } else if (!exact) {
    draft.choose("the source names only the minor", place, from);
  } else if (is_untested) {
    draft.choose("it is kept, though Slipway is tested only up to " + kDefaultKubernetes.series(), place, from);
  } else if (!Version::parse(tag)) {
    from.changed("nodes run upstream's own build of that release");
  }
}

void set_release(Draft& draft, const std::string& program, const Field& from) {
  const auto release = Version::find(tag_of(from.text()));
  const Version oldest = program == "etcd" ? Version{3, 4, 0} : Version{1, 6, 0};
  if (release && *release >= oldest) {
    draft.put("/" + program + "/version", release->str(), from);
  } else if (!from.peek().empty()) {
    from.changed(
        fmt::format("it names no release from {} on, so Slipway's own choice of {} runs", oldest.series(), program));
  }
}

void set_ranges(Draft& draft, const std::string& kind, const Field& from) {
  Strings ranges;
  for (const Field& item : from.is_list() ? from.items() : std::vector{from}) ranges.push_back(item.text());
  set_ranges(draft, kind, ranges, from);
}

void set_ranges(Draft& draft, const std::string& kind, const Strings& ranges, const Field& from) {
  Json list = Json::array();
  for (const std::string& text : parted(join(ranges, ","))) {
    std::optional<Cidr> range = Cidr::parse(text);
    if (!range) from.refuse("a range such as 10.96.0.0/16 is expected here");
    const int shortest = range->address.bits() - 20;
    if (kind == "serviceCIDRs" && range->prefix < shortest) {
      range->prefix = shortest;
      from.changed(fmt::format("it is cut to /{}, the largest range that Services may have", shortest));
    }
    list.push_back(range->network().str());
  }
  if (!list.empty()) draft.put("/network/" + kind, list, from);
}

void set_endpoint(Draft& draft, const Field& from) {
  std::string host(trim(from.text()));
  if (host.empty()) return;
  const bool is_url = contains(host, "://");
  if (is_url) host = split(host.substr(host.find("://") + 3), '/').front();
  if (is_url && (!contains(host, ":") || host.ends_with(']'))) host += ":443";
  if (draft.put("/api/endpoint", host, from))
    draft.ask("kubeconfigs will name this address, so it must lead to the new controllers", "/api/endpoint");
}

void add_sans(Draft& draft, const Field& list) {
  for (const Field& name : list.items()) {
    if (!is_one_of(name.text(), {"", "localhost", "127.0.0.1"})) draft.append("/api/extraSANs", name.text(), name);
  }
}

void add_upstream(Draft& draft, const Field& from) {
  for (const std::string& address : parted(from.text())) draft.append("/dns/upstreams", address, from);
}

void set_proxy(Draft& draft, std::string url, const Field& from) {
  if (url.empty()) return;
  if (!contains(url, "://")) url = "http://" + url;
  const size_t start = url.find("://") + 3;
  const size_t at = url.rfind('@');
  const bool has_password = at != std::string::npos && at > start;
  if (has_password) draft.source.secrets.add(url.substr(start, at - start));
  if (has_password) url.erase(start, at + 1 - start);
  if (!draft.put("/httpProxy/url", url, from) || !has_password) return;
  draft.put("/httpProxy/credentials/secret", draft.need_secret("http-proxy", from));
  from.changed("its USER:PASSWORD is taken from the stored secret http-proxy");
}

void add_no_proxy(Draft& draft, const Field& from) {
  if (draft.get("/httpProxy").is_null()) return from.leave("there is no proxy");
  for (const std::string& name : parted(from.text())) draft.append("/httpProxy/noProxy", name, from);
}

void add_mirror(Draft& draft, const std::string& registry, const Field& url) {
  if (registry == "*")
    return draft.ask("a mirror of every registry is left out; list each one under `registries`", "", url);
  const std::string text = url.text();
  if (!text.empty())
    draft.append(draft.item("/registries", "host", registry, url) + "/mirrors",
                 contains(text, "://") ? text : "https://" + text, url);
}

std::string free_addon_name(const Draft& draft, const std::string& wanted) {
  // Helm's limit on a release's name is 53.
  const std::string stem = as_label(wanted, 49).empty() ? "manifest" : as_label(wanted, 49);
  std::set<std::string> taken = {"coredns"};
  draft.source.spend(draft.get("/addons").size());
  for (const Json& addon : draft.get("/addons")) taken.insert(dig_text(addon, "/name"));
  std::string name = stem;
  for (int number = 2; taken.contains(name); ++number) name = fmt::format("{}-{}", stem, number);
  return name;
}

std::string add_manifest(Draft& draft, const std::string& name, const std::string& text, const Field& from) {
  from.take();
  std::vector<Json> objects;
  try {
    objects = addons::parse_objects(text);
  } catch (const Error& error) {
    from.refuse(error.what());
  }
  Strings kept;
  for (const Json& object : objects) {
    const bool is_definition = addons::ref_of(object).is_definition();
    if (is_definition || !draft.source.secrets.found_in(object)) {
      kept.push_back(commented_yaml(object, {}));
    } else {
      draft.ask(addons::ref_of(object).str() + " is left out, since it holds a secret; add it to the add-on as a file",
                "", from);
    }
  }
  if (kept.empty()) return "";
  std::string place = draft.item("/addons", "name", free_addon_name(draft, name), from);
  draft.at(place)["manifests"] = Json::array({join(kept, "---\n")});
  return place;
}

std::string add_manifest_url(Draft& draft, const std::string& name, const Field& url) {
  const std::string text(trim(url.text()));
  if (draft.source.secrets.found_in(std::string_view(text))) {
    draft.ask("it is left out, since it holds a secret; add it yourself", "", url);
    return "";
  }
  const std::string file = split(split(text, '?').front(), '/').back();
  std::string place =
      draft.item("/addons", "name", free_addon_name(draft, name.empty() ? split(file, '.').front() : name), url);
  draft.at(place)["manifests"] = Json::array({Json{{"url", text}, {"sha256", kNoDigest}}});
  draft.ask("the sha256 of what the URL gives", place + "/manifests/0/sha256", url);
  return place;
}

void mention_pod_security(Draft& draft) {
  if (!draft.get("/security/podSecurity").is_null()) return;
  draft.put("/security/podSecurity", "baseline");
  draft.choose("the source enforces no Pod Security; label the namespaces that need more, or make this privileged",
               "/security/podSecurity");
}

std::string as_block(const std::string& text) { return text.ends_with('\n') ? text : text + "\n"; }

std::optional<std::string> decoded(const Field& from) {
  std::string bytes;
  try {
    bytes = from_base64(join(words(from.text()), ""));
  } catch (const Error&) {
    from.refuse("base64 is expected here");
  }
  for (std::string_view rest = bytes; !rest.empty(); rest.remove_prefix(spec::character_length(rest))) {
    if (spec::character_length(rest) == 0 || spec::is_control(rest.front())) return std::nullopt;
  }
  return bytes;
}

}  // namespace slipway::importing
