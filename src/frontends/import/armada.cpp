#include "frontends/import/armada.h"

#include <algorithm>

#include "adapters/os/files.h"
#include "core/spec/findings.h"
#include "frontends/import/components.h"
#include "frontends/import/settings.h"

namespace slipway::importing {
namespace {

constexpr const char* kReplaced = "Slipway does this chart's work itself, and takes only its flags, ports and tunnel";

const SiteDocument& named(Site& site, const std::string& kind, const Field& name) {
  const std::vector<SiteDocument>& all = site[kind];
  const auto found = std::ranges::find(all, name.text(), &SiteDocument::name);
  if (found == all.end())
    name.refuse(fmt::format("there is no {} {}; is a layer's folder missing?", kind, spec::in_quotes(name.text())));
  return *found;
}

// The chart's own name, whatever the site calls its release.
std::string stem_of(const Field& chart) {
  std::string path = chart.at("source.subpath").peek();
  path.erase(path.find_last_not_of("/.") + 1);
  return as_label(path.empty() ? chart["chart_name"].peek() : split(path, '/').back());
}

void component(Draft& draft, const std::string& section, const Field& values, const std::string& key) {
  Component own(draft, section);
  own.flags(values[key]["arguments"]);
  for (const Field& flag : values[key]["tls"].entries()) {
    if (flag.key().starts_with("tls-")) own.flag(flag.key(), flag.text(), flag);
  }
  const Field prefix = values["command_prefix"];
  if (prefix.is_list()) own.flags(prefix);
  for (const Field& file : values["conf"].entries()) {
    if (file.is_map()) own.flags(file["command_options"]);
  }
}

void further_services(Draft& draft, const Field& values) {
  for (const Field& space : values.at("conf.anchor.services").entries()) {
    for (const Field& service : space.entries()) {
      if (service.key() == "kubernetes" || service.key() == "kubernetes-apiserver" ||
          service.key() == "kubernetes-etcd")
        continue;
      for (const Field& line : service.at("conf_parts.frontend").items()) {
        const auto port =
            line.peek().starts_with("bind ") ? parse_integer(trim(split(line.peek(), ':').back())) : std::nullopt;
        if (port)
          draft.append("/discovery/services",
                       {{"namespace", space.key()}, {"name", service.key()}, {"localPort", *port}}, line);
      }
    }
  }
}

void calico(Draft& draft, const Field& values) {
  const Field given =
      values.at("networking.encapsulation networking.settings.ippool.ipip.mode conf.node.CALICO_IPV4POOL_IPIP");
  const std::string mode = lower(given.text());
  const bool is_off = values.at("networking.settings.ippool.ipip.enabled").truth() == false ||
                      is_one_of(mode, {"none", "never", "off"});
  draft.put("/network/plugin", "calico");
  draft.put("/network/encapsulation",
            is_off                      ? "none"
            : mode.starts_with("vxlan") ? "vxlan"
            : contains(mode, "cross")   ? "ipipCrossSubnet"
                                        : "ipip",
            given);
}

// Takes the settings that such a chart holds. Returns false for any other chart.
bool is_replaced(Draft& draft, const Field& chart) {
  const std::string stem = stem_of(chart);
  const Field values = chart["values"];
  const std::string release = chart["release"].peek();
  if (stem == "apiserver" || stem == "scheduler" || stem == "controller-manager") {
    component(draft,
              stem == "apiserver"   ? "apiServer"
              : stem == "scheduler" ? stem
                                    : "controllerManager",
              values, stem == "controller-manager" ? "controller_manager" : stem);
  } else if (stem == "haproxy" && values.at("conf.anchor")) {
    further_services(draft, values);
  } else if (stem == "calico" || stem == "tigera-operator") {
    calico(draft, values);
  } else if (stem == "coredns") {
    if (const Field file = values.at("conf.coredns.corefile"))
      draft.ask("Slipway has its own Corefile; put what you added to this one in dns.extraCorefile", "", file);
  } else if (stem == "etcd" ? !contains(release, "kubernetes") && !contains(release, "calico")
                            : !is_one_of(stem, words("proxy promenade armada podsecuritypolicy"))) {
    return false;
  }
  chart.changed(kReplaced);
  return true;
}

void chart_source(Draft& draft, const std::string& place, const Field& chart) {
  const Field source = chart["source"];
  const std::string type = source["type"].text();
  const std::string location = source["location"].text();
  const std::string below = source["subpath"].text();
  const std::string reference = source["reference"].text();
  const bool is_secret = draft.source.secrets.found_in(std::string_view(location));
  const os::Path folder =
      (os::Path(source["location"] ? source["location"].folder() : "/") / location / below).lexically_normal();
  const Strings needs = [&] {
    Strings names;
    for (const Field& name : chart["dependencies"].items()) names.push_back(name.text());
    return names;
  }();
  const std::string also = needs.empty() ? "" : fmt::format(", with {} in its charts/", join(needs, " and "));
  if (type == "local" && !is_secret && os::exists(folder / "Chart.yaml")) {
    draft.put(place + "/chart/path", folder.native(), source["location"]);
    if (!needs.empty()) draft.ask("the chart must be whole" + also, place + "/chart", chart["dependencies"]);
  } else if (type == "tar" && !is_secret) {
    draft.put(place + "/chart", {{"url", location}, {"digest", kNoDigest}}, source["location"]);
    draft.ask(fmt::format("the archive's sha256; it must hold {} and nothing else",
                          below.empty() || below == "." ? "the chart" : below),
              place + "/chart", source["location"]);
  } else {
    // The domain is reserved, so nothing can be fetched from it.
    draft.put(place + "/chart", {{"repository", "https://charts.invalid"},
                                 {"name", stem_of(chart).empty() ? "chart" : stem_of(chart)},
                                 {"version", "0.0.0"}});
    const std::string where =
        is_secret ? "its source" : location + (type == "git" && !reference.empty() ? " at " + reference : "");
    draft.ask(fmt::format("a repository, or {{path: DIR}} with a copy of {} from {}{}", below.empty() ? "." : below,
                          where, also),
              place + "/chart", source["location"]);
  }
  source.leave_rest("Slipway clones no repository");
}

// Returns its name.
std::string add_chart(Draft& draft, const Field& chart, const std::string& prefix, const Strings& after) {
  const Field release = chart["release"];
  if (!release) chart.refuse("a chart needs a release");
  const std::string wanted = (prefix.empty() ? "" : prefix + "-") + release.text();
  std::string name = free_addon_name(draft, wanted);
  if (name != wanted) release.changed("an add-on's name is a short DNS label, and its own");
  const std::string place = draft.item("/addons", "name", name, release);
  chart["chart_name"].take();
  draft.copy(place + "/namespace", chart["namespace"]);
  if (!is_one_of(chart["namespace"].peek(), {"", "kube-system"})) draft.put(place + "/podSecurity", "privileged");
  if (!after.empty()) draft.put(place + "/after", after);
  const Field timeout = chart.at("wait.timeout timeout");
  if (timeout.number().value_or(0) > 0) draft.put(place + "/timeout", timeout.text() + "s", timeout);
  if (chart["protected"]) draft.put(place + "/retain", true, chart["protected"]);
  chart_source(draft, place, chart);
  draft.put_values(place, "", chart["values"]);
  chart.leave_rest("Slipway waits for all of a chart's objects, runs its hooks, and runs no tests");
  return name;
}

}  // namespace

void add_charts(Draft& draft, Site& site, const Strings& manifests) {
  std::vector<SiteDocument> chosen;
  for (const std::string& name : manifests) {
    const auto found = std::ranges::find(site["armada/Manifest"], name, &SiteDocument::name);
    if (found != site["armada/Manifest"].end()) chosen.push_back(*found);
  }
  if (chosen.empty()) chosen = site["armada/Manifest"];
  std::set<std::string> done;
  Strings before;  // what the next group waits for
  for (const SiteDocument& manifest : chosen) {
    const std::string prefix = manifest.data["release_prefix"].text();
    for (const Field& group_name : manifest.data["chart_groups"].items()) {
      const SiteDocument& group = named(site, "armada/ChartGroup", group_name);
      const bool in_turn = group.data["sequenced"].truth().value_or(!group.is_v1);
      for (const char* key : {"name", "description"}) group.data[key].take();
      Strings added;
      for (const Field& chart_name : group.data["chart_group"].items()) {
        const SiteDocument& chart = named(site, "armada/Chart", chart_name);
        if (!done.insert(chart.name).second || is_replaced(draft, chart.data)) continue;
        const std::string name = add_chart(draft, chart.data, prefix, in_turn && !added.empty() ? added : before);
        if (in_turn) added.clear();
        added.push_back(name);
      }
      if (!added.empty()) before = added;
    }
  }
  if (std::ranges::any_of(draft.get("/addons"), [](const Json& addon) { return addon.contains("podSecurity"); }))
    draft.choose("Armada enforced no Pod Security, so these charts' namespaces are privileged", "/addons");
  for (const char* kind : {"armada/Manifest", "armada/ChartGroup", "armada/Chart"}) {
    for (const SiteDocument& document : site[kind])
      document.data.leave_rest("no manifest that the site deploys has it");
  }
}

}  // namespace slipway::importing
