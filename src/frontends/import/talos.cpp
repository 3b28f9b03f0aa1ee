// Talos: machine configs, as the one v1alpha1 document or as the many that take its place. A setting has a path in
// each.
#include <algorithm>

#include "base/encoding.h"
#include "frontends/import/components.h"
#include "frontends/import/groups.h"
#include "frontends/import/printer.h"
#include "frontends/import/settings.h"
#include "frontends/import/talos.h"
#include "frontends/import/tools.h"

namespace slipway::importing {
namespace {

bool is_main(const spec::Node& document) {
  return document.find("kind") == nullptr &&
         (document.text_of("version") == "v1alpha1" || document.find("machine") != nullptr);
}

bool is_part(const spec::Node& document) {
  return document.text_of("apiVersion") == "v1alpha1" && !document.text_of("kind").empty();
}

// As `talosctl get machineconfig -o yaml` prints it.
bool is_resource(const spec::Node& document) {
  const spec::Entry* metadata = document.find("metadata");
  return metadata != nullptr && metadata->value->text_of("type").starts_with("MachineConfigs.") &&
         document.find("spec") != nullptr;
}

bool owns(const spec::Node& document) { return is_main(document) || is_part(document) || is_resource(document); }

class Reader {
 public:
  explicit Reader(Draft& draft) : draft_(draft) {}

  std::vector<TalosConfig> read() {
    int file = -1;
    for (const spec::NodePtr& root : draft_.source.roots()) {
      if (std::exchange(file, root->at.source) != root->at.source || is_resource(*root)) close();
      is_resource(*root) ? add_resource(root) : add(root);
    }
    close();
    // A file with no machine of its own is a patch for all of them.
    if (configs_.empty()) configs_.emplace_back();
    for (TalosConfig& config : configs_) config.parts.insert(config.parts.end(), shared_.begin(), shared_.end());
    return std::move(configs_);
  }

 private:
  void add_resource(const spec::NodePtr& root) {
    const Field wrapper = draft_.source.open(root);
    // The same machine's is printed twice.
    if (wrapper.at("metadata.id").peek() == "persistent")
      return wrapper.leave("it is the stored copy of a running config");
    const Field body = wrapper["spec"];
    for (const spec::NodePtr& inner :
         body.is_map() ? std::vector{body.node()} : draft_.source.roots_in(*root->find("spec")->value))
      add(inner);
    current_.address = wrapper["node"].peek();
    wrapper.take();
    close();
  }

  void add(const spec::NodePtr& root) {
    if (is_part(*root)) {
      const Field part = current_.parts.emplace_back(draft_.source.open(root, label_of(*root)));
      for (const char* key : {"apiVersion", "kind"}) part[key].take();
    } else if (is_main(*root)) {
      const Field main = draft_.source.open(root);
      if (!main.at("machine.type"))
        return draft_.ask(
            "it has no machine.type, so it is a patch; apply it with `talosctl machineconfig patch`, and import the "
            "result",
            "", main);
      if (current_.main) close();
      current_.main = main;
      for (const char* key : {"version", "persist"}) main[key].take();
    } else {
      leave_stranger(draft_, root);
    }
  }

  void close() {
    if (!current_.main) shared_.insert(shared_.end(), current_.parts.begin(), current_.parts.end());
    if (current_.main) configs_.push_back(current_);
    current_ = {};
  }

  Draft& draft_;
  TalosConfig current_;
  std::vector<TalosConfig> configs_;
  std::vector<Field> shared_;
};

void leave_secrets(const TalosConfig& config) {
  for (const std::string& path :
       words("machine.token machine.ca machine.acceptedCAs machine.systemDiskEncryption cluster.id cluster.secret "
             "cluster.token "
             "cluster.aescbcEncryptionSecret cluster.secretboxEncryptionSecret cluster.ca cluster.acceptedCAs "
             "cluster.aggregatorCA cluster.serviceAccount cluster.etcd.ca")) {
    const Field field = config.main.at(path);
    path.ends_with("DiskEncryption") ? field.leave("Slipway manages no operating system") : field.leave_secret();
  }
  for (const std::string& kind : words("KubeAPIServerCAConfig KubeAggregatorCAConfig DiscoveryIdentityConfig")) {
    for (const Field& part : config.all(kind)) {
      for (const std::string& key : words("issuingCA acceptedCAs clusterSecret clusterID")) part[key].leave_secret();
    }
  }
  for (const Field& part : config.all("KubeServiceAccountConfig"))
    part.leave("the new cluster signs tokens with new keys, as their own issuer");
  for (const Field& part : config.all("KubeEtcdEncryptionConfig"))
    part.leave("Slipway encrypts Secrets with a new key");
}

void flannel(Draft& draft, const Field& flags, const Field& policies) {
  for (const Field& flag : flags.items()) {
    const std::string list = draft.entry("flannel", flag) + "/values/flannel/args";
    // The list replaces the chart's own.
    for (const char* usual : {"--ip-masq", "--kube-subnet-mgr"}) draft.append(list, usual);
    draft.append(list, flag.text(), flag);
  }
  if (policies.is_true()) draft.put(draft.entry("flannel", policies) + "/values/netpol/enabled", true, policies);
}

void network(Draft& draft, const TalosConfig& config) {
  set_ranges(draft, "podCIDRs", config.find("cluster.network.podSubnets", "KubeNetworkConfig", "podSubnets"));
  set_ranges(draft, "serviceCIDRs",
             config.find("cluster.network.serviceSubnets", "KubeNetworkConfig", "serviceSubnets"));
  draft.copy("/dns/domain", config.find("cluster.network.dnsDomain", "KubeNetworkConfig", "dnsDomain"));
  for (const std::string family : {"IPv4", "IPv6"}) {
    const Field size = config.one("KubeNetworkConfig")["nodeCIDRMaskSize" + family];
    if (const auto bits = size.number()) draft.put("/network/nodePrefix" + family, *bits, size);
  }
  const Field cni = config.main.at("cluster.network.cni");
  const std::string name = cni["name"].text();
  // Only controllers say which network there is.
  if (!config.is_controller()) return cni.leave_rest("the controllers' config chooses the network");
  if (const Field own = config.one("KubeFlannelCNIConfig");
      own || name == "flannel" || (name.empty() && !config.one("KubeNetworkConfig"))) {
    draft.put("/network/plugin", "flannel", cni["name"]);
    const Field backend = own["backendType"];
    if (!is_one_of(backend.text(), {"", "vxlan", "host-gw"})) backend.changed("flannel uses VXLAN");
    draft.put("/network/encapsulation", backend.peek() == "host-gw" ? "none" : "vxlan", backend);
    if (backend.peek() != "host-gw")
      draft.put("/network/vxlanPort", own["backendPort"].number().value_or(4789), own["backendPort"]);
    flannel(draft, (own ? own : cni["flannel"])["extraArgs"],
            (own ? own : cni["flannel"])["kubeNetworkPoliciesEnabled"]);
    return;
  }
  draft.put("/network/plugin", "none", cni["name"]);
  for (const Field& url : cni["urls"].items()) add_manifest_url(draft, "network", url);
  if (cni["urls"].items().empty())
    draft.ask("Talos installed no pod network. Choose one here, or name the add-on that brings it `network`",
              "/network/plugin");
}

void proxy(Draft& draft, const TalosConfig& config) {
  const Field own = config.one("KubeProxyConfig");
  const Field section = own ? own : config.main.at("cluster.proxy");
  if (section["disabled"].is_true() || section["enabled"].truth() == false) {
    set_proxy_mode(draft, section.at("disabled enabled"), "none");
    return section.leave_rest("kube-proxy does not run");
  }
  set_proxy_mode(draft, section["mode"], section["mode"].text());
  Component(draft, "kubeProxy").flags(section["extraArgs"]);
  Component(draft, "kubeProxy").config(section["config"]);
  section.leave_each("image resources", kNoPod);
}

void admission(Draft& draft, const Field& plugin) {
  if (plugin["name"].text() != "PodSecurity")
    return draft.ask("Slipway writes the admission config, so this plugin's is left out", "", plugin);
  const Field settings = plugin["configuration"];
  for (const char* key : {"apiVersion", "kind"}) settings[key].take();
  draft.copy("/security/podSecurity", settings.at("defaults.enforce"));
  for (const Field& space : settings.at("exemptions.namespaces").items()) {
    if (space.text() != "kube-system")
      draft.ask("label this namespace pod-security.kubernetes.io/enforce=privileged", "", space);
  }
  settings.leave_rest("Slipway sets only the level that is enforced");
}

void authentication(Draft& draft, const Field& settings) {
  const std::vector<Field> issuers = settings["jwt"].items();
  for (const char* key : {"apiVersion", "kind"}) settings[key].take();
  settings.leave_each("anonymous", "anonymous requests reach only the health paths");
  if (issuers.empty()) return;
  const Field& first = issuers.front();
  const std::vector<Field> audiences = first.at("issuer.audiences").items();
  // Without its rules, more people would get in than the source lets.
  if (audiences.empty() || first.at("claimValidationRules userValidationRules") ||
      !first.at("claimMappings.username.claim"))
    return draft.ask("it is left out, since security.oidc has no expressions; give the issuer there", "",
                     settings["jwt"]);
  draft.copy("/security/oidc/issuerURL", first.at("issuer.url"));
  draft.copy("/security/oidc/clientID", audiences.front());
  if (const Field ca = first.at("issuer.certificateAuthority"))
    draft.put("/security/oidc/caFile", as_block(ca.text()), ca);
  draft.copy("/security/oidc/usernameClaim", first.at("claimMappings.username.claim"));
  const std::string prefix = first.at("claimMappings.username.prefix").text();
  draft.put("/security/oidc/usernamePrefix", prefix.empty() ? "-" : prefix);
  draft.copy("/security/oidc/groupsClaim", first.at("claimMappings.groups.claim"));
  draft.copy("/security/oidc/groupsPrefix", first.at("claimMappings.groups.prefix"));
}

void control_plane(Draft& draft, const TalosConfig& config) {
  for (const auto& [name, kind] : {std::pair{"apiServer", "KubeAPIServerConfig"},
                                   {"controllerManager", "KubeControllerManagerConfig"},
                                   {"scheduler", "KubeSchedulerConfig"}}) {
    for (const Field& section : {config.main["cluster"][name], config.one(kind)}) {
      Component(draft, name).flags(section["extraArgs"]);
      Component(draft, name).config(section["config"]);
      if (section["enabled"].truth() == false) section["enabled"].leave("every controller runs it");
      section.leave_each("image extraVolumes env resources startupProbes", kNoPod);
    }
  }
  add_sans(draft, config.find("cluster.apiServer.certSANs", "KubeAPIServerConfig", "certExtraSANs"));
  const Field port = config.find("cluster.controlPlane.localAPIServerPort", "KubeAPIServerConfig", "apiPort");
  if (port.number().value_or(0) != 0) draft.put("/api/port", port.json(), port);
  if (const Field policy = config.find("cluster.apiServer.auditPolicy", "KubeAuditPolicyConfig", "configuration")) {
    if (!policy.entries().empty()) draft.put("/security/audit/policyFile", commented_yaml(policy.json(), {}), policy);
  }
  for (const Field& plugin : config.list("cluster.apiServer.admissionControl", "KubeAdmissionControlConfig"))
    admission(draft, plugin);
  authentication(draft, config.one("KubeAuthenticationConfig")["configuration"]);
  for (const Field& authorizer : config.list("cluster.apiServer.authorizationConfig", "KubeAuthorizerConfig")) {
    is_one_of(authorizer["type"].peek(), {"Node", "RBAC"})
        ? authorizer.take()
        : draft.ask("give the webhook's URL as security.authorizationWebhook", "", authorizer);
  }
  const Field etcd = config.main.at("cluster.etcd");
  set_release(draft, "etcd", etcd["image"]);
  Component(draft, "etcd").flags(etcd["extraArgs"]);
  etcd.leave_rest("etcd listens at the node's address");
  config.main.leave_each("cluster.coreDNS", "Slipway runs its own CoreDNS");
  config.one("KubeCoreDNSConfig").leave_rest("Slipway runs its own CoreDNS");
}

// Every controller has the same ones.
void manifests(Draft& draft, const TalosConfig& config, std::set<std::string>& known) {
  const auto is_new = [&](const Field& from) {
    return !from.text().empty() && known.insert(sha256_hex(from.text())).second;
  };
  const auto follow = [&](const std::string& place) {
    const size_t count = draft.get("/addons").size();
    const std::string before = count < 2 ? "" : dig_text(draft.get("/addons").at(count - 2), "/name");
    if (!place.empty() && !before.empty()) draft.append(place + "/after", before);
  };
  for (const Field& manifest : config.list("cluster.inlineManifests", "KubeInlineManifestConfig")) {
    const std::string name = manifest["name"].text();
    if (const Field text = manifest.at("contents manifest"); is_new(text))
      follow(add_manifest(draft, name, text.text(), text));
  }
  for (const char* list : {"cluster.externalCloudProvider.manifests", "cluster.extraManifests"}) {
    for (const Field& url : config.main.at(list).items()) {
      if (is_new(url)) follow(add_manifest_url(draft, "", url));
    }
  }
  for (const Field& manifest : config.all("KubeExternalManifestConfig")) {
    if (const std::string name = manifest["name"].text(); is_new(manifest["url"]))
      follow(add_manifest_url(draft, name, manifest["url"]));
    manifest["headers"].leave_secret("downloads send no headers");
  }
  config.main.at("cluster.extraManifestHeaders").leave_secret("downloads send no headers");
}

void convert(Draft& draft) {
  std::vector<TalosConfig> configs = Reader(draft).read();
  std::ranges::stable_partition(configs, &TalosConfig::is_controller);
  for (const TalosConfig& config : configs) leave_secrets(config);
  const TalosConfig& first = configs.front();
  set_name(draft, first.find("cluster.clusterName", "KubeClusterConfig", "clusterName"), "talos");
  const Field server = first.find("cluster.apiServer.image", "KubeAPIServerConfig", "image");
  set_kubernetes(draft, server ? server : first.find("machine.kubelet.image", "KubeletConfig", "image"));

  std::vector<Machine> machines;
  for (const TalosConfig& config : configs) machines.push_back(talos_machine(draft, config));
  std::set<std::string> known_manifests;
  for (const TalosConfig& config : configs) {
    const Field name = config.find("cluster.clusterName", "KubeClusterConfig", "clusterName");
    if (name && name.text() != first.find("cluster.clusterName", "KubeClusterConfig", "clusterName").peek())
      name.refuse("this machine is of another cluster; import one at a time");
    set_endpoint(draft, config.find("cluster.controlPlane.endpoint", "KubeClusterConfig", "endpoint"));
    network(draft, config);
    proxy(draft, config);
    control_plane(draft, config);
    manifests(draft, config, known_manifests);
    talos_registries(draft, config);
    const Field shared = config.main.at("cluster.allowSchedulingOnControlPlanes cluster.allowSchedulingOnMasters");
    if (shared.is_true() && !configs.back().is_controller())
      shared.leave("controllers are tainted when there are workers");
    config.main.leave_each("cluster.discovery machine.features.kubePrism", kOwnDiscovery);
    for (const Field& part : config.parts) {
      const std::string kind = part["kind"].peek();
      part.leave_rest(kind == "KubePrismConfig" || kind.starts_with("Discovery")  ? kOwnDiscovery
                      : kind.starts_with("Kube") && !kind.starts_with("KubeSpan") ? "Slipway has no such setting"
                                                                                  : kNoSystem);
    }
    config.main["machine"].leave_rest(kNoSystem);
  }
  settle_oidc(draft);
  mention_pod_security(draft);
  place_machines(draft, std::move(machines));
  if (draft.get("/provider/ssh").is_null() && !draft.get("/api/virtualIP").is_null()) {
    draft.origin_of("/api/virtualIP")
        .report(Outcome::fill_in, "a virtual IP is for hosts; with them, give it as api.virtualIP");
    draft.dropped.insert("/api/virtualIP");
  }
}

}  // namespace

std::vector<Field> TalosConfig::all(const std::string& kind) const {
  std::vector<Field> found = parts;
  std::erase_if(found, [&](const Field& part) { return part["kind"].peek() != kind; });
  return found;
}

Field TalosConfig::one(const std::string& kind) const {
  const std::vector<Field> found = all(kind);
  return found.empty() ? Field() : found.front();
}

Field TalosConfig::find(const std::string& path, const std::string& kind, const std::string& key) const {
  const Field own = one(kind).at(key);
  return own ? own : main.at(path);
}

std::vector<Field> TalosConfig::list(const std::string& path, const std::string& kind) const {
  std::vector<Field> found = main.at(path).items();
  for (Field& part : all(kind)) found.push_back(std::move(part));
  return found;
}

bool TalosConfig::is_controller() const {
  const Field type = main.at("machine.type");
  if (type && !is_one_of(type.text(), {"controlplane", "init", "worker", "join"}))
    type.refuse("it is controlplane or worker");
  return !is_one_of(type.peek(), {"worker", "join"});
}

Tool talos_tool() {
  return {"talos", "Talos", "machine configs, such as controlplane.yaml and worker.yaml", owns, convert};
}

}  // namespace slipway::importing
