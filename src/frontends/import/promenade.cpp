// Airship's Promenade: a site's documents, once Deckhand's rules have rendered them.
#include <algorithm>

#include "adapters/os/files.h"
#include "base/address.h"
#include "base/error.h"
#include "frontends/import/armada.h"
#include "frontends/import/components.h"
#include "frontends/import/deckhand.h"
#include "frontends/import/groups.h"
#include "frontends/import/settings.h"
#include "frontends/import/tools.h"

namespace slipway::importing {
namespace {

constexpr const char* kOwnKeys = "Slipway makes new keys and certificates";

Site read_site(Draft& draft) {
  for (const spec::NodePtr& root : draft.source.roots()) {
    if (!is_airship_document(*root)) leave_stranger(draft, root);
  }
  Site site;
  for (const Rendered& document : render_documents(draft.source)) {
    const Field data = draft.source.open(document.data, document.schema + " " + document.name);
    const std::string kind = document.kind();
    if (kind == "deckhand/LayeringPolicy" || kind == "deckhand/DataSchema") {
      data.take();
    } else if (document.is_secret) {
      data.leave("it is a secret; where an add-on needs it, the spec refers to a stored one");
    } else if (is_one_of(split(kind, '/').front(), {"promenade", "armada"}) || kind == "pegleg/SiteDefinition" ||
               kind == "shipyard/DeploymentConfiguration") {
      site[kind].push_back({document.name, data, document.schema.ends_with("/v1")});
    } else {
      data.leave(kind.starts_with("drydock/") ? "it sets up bare metal, and Slipway starts from hosts that run"
                                              : "it counts only where it is substituted");
    }
  }
  return site;
}

Field only(Site& site, const std::string& kind) {
  if (site[kind].size() > 1) site[kind][1].data.refuse("this is a second one; import one site at a time");
  return site[kind].empty() ? Field() : site[kind].front().data;
}

void network(Draft& draft, const Field& settings) {
  set_ranges(draft, "podCIDRs", settings.at("kubernetes.pod_cidr"));
  set_ranges(draft, "serviceCIDRs", settings.at("kubernetes.service_cidr"));
  draft.copy("/dns/domain", settings.at("dns.cluster_domain"));
  for (const Field& server : settings.at("dns.upstream_servers").items()) add_upstream(draft, server);
  for (const auto& [path, place] : {std::pair{"kubernetes.apiserver_port", "/api/port"},
                                    {"kubernetes.haproxy_port", "/discovery/apiPort"},
                                    {"etcd.container_port", "/etcd/clientPort"},
                                    {"etcd.haproxy_port", "/discovery/etcdPort"}}) {
    if (const Field port = settings.at(path); port.number()) draft.put(place, port.number().value_or(0), port);
  }
  settings.leave_each("dns.service_ip kubernetes.service_ip etcd.service_ip",
                      "the API has the first Service address, and DNS the tenth");
  settings.leave_each("dns.bootstrap_validation_checks", "`slipway check` proves the cluster");
  settings.leave_each("ntp", "Slipway manages no operating system");
  set_proxy(draft, settings.at("proxy.url").text(), settings.at("proxy.url"));
  for (const Field& name : settings.at("proxy.additional_no_proxy").items()) add_no_proxy(draft, name);
}

void control_plane(Draft& draft, const Field& genesis) {
  set_release(draft, "etcd", genesis.at("images.kubernetes.etcd"));
  for (const std::string& key : words("heartbeat_interval election_timeout snapshot_count cipher_suites")) {
    if (const Field value = genesis["etcd"][key]) Component(draft, "etcd").flag(key, value.text(), value);
  }
  for (const char* key : {"arguments", "command_prefix"})
    Component(draft, "apiServer").flags(genesis["apiserver"][key]);
  genesis.at("apiserver.encryption").leave("Slipway encrypts Secrets with a new key");
  genesis.leave_each("images apiserver controller-manager scheduler etcd haproxy",
                     "it is a process of the host here, and no pod");
}

// Those that set up what Slipway runs in its own way.
bool is_promenades_own(const std::string& path) {
  return std::ranges::any_of(words("kube containerd docker /etc/genesis/ /opt/cni"),
                             [&](const std::string& part) { return contains(path, part); });
}

void files(Draft& draft, const std::string& group, const Field& list) {
  for (const Field& file : list.items()) {
    const std::string path = file["path"].peek();
    if (is_promenades_own(path)) {
      file.leave("Slipway brings and sets up Kubernetes and containerd itself");
    } else if (file["content"]) {
      add_file(draft, group, path, file["content"].text(), file["mode"].number(), file);
    } else if (const Field url = file.at("url tar_url")) {
      Json item = {{"path", path},
                   {"mode", fmt::format("{:04o}", file["mode"].number().value_or(0644))},
                   {"url", url.text()},
                   {"sha256", kNoDigest}};
      if (file["tar_path"]) item["member"] = file["tar_path"].text();
      const size_t index = draft.get(group + "/files").size();
      draft.append(group + "/files", item, file);
      if (draft.get(group + "/files").size() > index)
        draft.ask("the sha256 of what the URL gives", fmt::format("{}/files/{}", group, index), url);
    } else {
      file.leave("a file has content or a URL");
    }
  }
}

struct Host {
  std::string name;
  std::string address;
  bool is_controller = false;
  Field settings;  // a Genesis or a KubernetesNode
  Field from;
};

Host& host_named(std::vector<Host>& hosts, const std::string& name, const Field& from) {
  const auto found = std::ranges::find(hosts, name, &Host::name);
  if (hosts.size() > 1000) from.refuse("there are more machines than the limit of 1000");
  return found != hosts.end() ? *found : hosts.emplace_back(Host{.name = name, .from = from});
}

std::vector<Field> labels_of(const Field& settings) {
  std::vector<Field> labels = settings.at("labels.static").items();
  for (Field& label : settings.at("labels.dynamic").items()) labels.push_back(std::move(label));
  return labels;
}

// A catalogue has a certificate for each kubelet, and one for each member of etcd.
void hosts_of_catalogue(Draft& draft, const Field& catalogue, std::vector<Host>& hosts,
                        std::set<std::string>& members) {
  for (const Field& authority : catalogue["certificate_authorities"].entries()) {
    for (const Field& certificate : authority["certificates"].items()) {
      const std::string subject = certificate["common_name"].peek();
      for (const Field& name : certificate["hosts"].items()) {
        if (authority.key() == "kubernetes-etcd") members.insert(name.peek());
        if (subject.starts_with("system:node:") && IpAddress::parse(name.peek())) {
          Host& host = host_named(hosts, subject.substr(subject.rfind(':') + 1), name);
          if (host.address.empty()) host.address = name.text();
        }
      }
      if (authority.key() == "kubernetes" && certificate["document_name"].peek() == "apiserver")
        add_sans(draft, certificate["hosts"]);
    }
  }
  catalogue.leave_rest(kOwnKeys);
}

std::vector<Machine> machines_of(Draft& draft, Site& site) {
  const Field genesis = only(site, "promenade/Genesis");
  std::vector<Host> hosts;
  for (const char* kind : {"promenade/Genesis", "promenade/KubernetesNode"}) {
    for (const SiteDocument& node : site[kind]) {
      Host& host = host_named(hosts, node.data["hostname"] ? node.data["hostname"].text() : node.name,
                              node.data.at("hostname ip"));
      if (host.settings) continue;
      host.settings = node.data;
      host.address = node.data["ip"].text();
      host.is_controller =
          node.data.node() == genesis.node() || std::ranges::any_of(labels_of(node.data), [](const Field& label) {
            return is_one_of(label.peek(), {"kubernetes-apiserver=enabled", "kubernetes-etcd=enabled"});
          });
    }
  }
  std::set<std::string> members;
  for (const SiteDocument& catalogue : site["promenade/PKICatalog"])
    hosts_of_catalogue(draft, catalogue.data, hosts, members);

  std::vector<Machine> machines;
  for (const Host& host : hosts) {
    const bool controls = host.is_controller || (labels_of(host.settings).empty() && members.contains(host.name));
    const std::string group = add_group(draft, controls, host.from);
    const std::string outside = host.settings["external_ip"].text();
    machines.push_back({group, host.name, outside.empty() ? host.address : outside, host.address, host.from});
    for (const Field& label : labels_of(host.settings)) {
      const std::string key = split(label.text(), '=').front();
      if (key.starts_with("kubernetes-") || key == "promenade-genesis" || key == "coredns" || key == "calico-etcd") {
        label.leave("it places one of Promenade's own charts");
      } else {
        add_label(draft, group, key, label.text().substr(std::min(key.size() + 1, label.text().size())), label);
      }
    }
    host.settings.leave_each("join_ip join_ips", "nodes join over SSH");
    files(draft, group, only(site, "promenade/HostSystem")["files"]);
    files(draft, group, host.settings["files"]);
    for (const Field& line : only(site, "promenade/KubernetesNetwork")["hosts_entries"].items())
      add_host_alias(draft, group, line["ip"], line["names"]);
  }
  return machines;
}

// Such a site runs Armada on a cluster that something else has built.
void only_charts(Draft& draft, Site& site, const Strings& manifests) {
  if (site["armada/Manifest"].empty())
    draft.source.refuse(draft.source.roots().front()->at,
                        "the site has no promenade/Genesis and no armada/Manifest that is not abstract; give the "
                        "folders of all its layers");
  set_kubernetes(draft, {});
  add_charts(draft, site, manifests);
  draft.spec = {{"kubernetes", draft.get("/kubernetes")},
                {"provider", {{"existing", Json::object()}}},
                {"addons", draft.get("/addons")}};
  draft.ask("the site has no Genesis, so its charts go on the cluster of your kubeconfig; give that cluster's release",
            "/provider");
  draft.source.leave_rest("the site builds no cluster");
}

void convert(Draft& draft) {
  Site site = read_site(draft);
  const Field definition = only(site, "pegleg/SiteDefinition");
  const Field genesis = only(site, "promenade/Genesis");
  draft.name = definition ? as_label(site["pegleg/SiteDefinition"].front().name, 40) : "";
  if (draft.name.empty()) set_name(draft, {}, "airship");
  definition.take();
  const Field deployment = only(site, "shipyard/DeploymentConfiguration");
  const Strings manifests = {genesis.at("armada.target_manifest").text(), deployment.at("armada.manifest").text()};
  deployment.leave_rest("it steers Shipyard, and describes no cluster");
  if (!genesis) return only_charts(draft, site, manifests);
  set_kubernetes(draft, genesis.at("images.kubernetes.apiserver"));
  network(draft, only(site, "promenade/KubernetesNetwork"));
  std::vector<Machine> machines = machines_of(draft, site);
  control_plane(draft, genesis);

  const Field kubelet = only(site, "promenade/Kubelet");
  Component(draft, "kubelet").flags(kubelet["arguments"]);
  Component(draft, "kubelet").config(kubelet["config_file_overrides"]);
  kubelet.leave_each("images", "Slipway makes its own pause image");
  const Field system = only(site, "promenade/HostSystem");
  if (system["packages"])
    draft.ask("Slipway installs only the packages that it needs; see to any others yourself", "", system["packages"]);
  system.leave_rest("Slipway manages no operating system");
  for (const SiteDocument& docker : site["promenade/Docker"]) {
    for (const Field& host : docker.data.at("config.insecure-registries").items())
      draft.put(draft.item("/registries", "host", host.text(), host) + "/plainHTTP", true, host);
    docker.data.leave_rest("every node runs containerd");
  }

  add_charts(draft, site, manifests);
  genesis.leave_each("armada enable_operator armada_helm_bootstrap", "Slipway applies the charts itself");
  settle_oidc(draft);
  mention_pod_security(draft);
  place_machines(draft, std::move(machines));
}

}  // namespace

Strings layers_above(const std::string& folder) {
  const os::Path definition = os::Path(folder) / "site-definition.yaml";
  const os::Path repository = (os::Path(folder) / ".." / "..").lexically_normal();
  if (!os::exists(definition) || !os::exists(repository / "global")) return {};
  const std::vector<spec::Source> files = {{definition, "", os::read_file(definition, spec::kMaxFileSize)}};
  Source source(files);
  const std::string type = source.open(source.roots().front()).at("data.site_type").text();
  if (contains(type, "/") || type.starts_with('.'))
    throw Error(ErrorKind::invalid, "{}: site_type is not a folder's name", definition.native());
  Strings layers = {repository / "global"};
  if (!type.empty() && os::exists(repository / "type" / type)) layers.push_back(repository / "type" / type);
  return layers;
}

Tool promenade_tool() {
  return {"promenade", "Airship", "a site's folder, with its promenade/Genesis document", is_airship_document, convert};
}

}  // namespace slipway::importing
