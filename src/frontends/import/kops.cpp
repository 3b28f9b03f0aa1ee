// kOps: a Cluster with its InstanceGroups and SSHCredentials.
#include "frontends/import/kops.h"

#include "base/address.h"
#include "base/error.h"
#include "base/quantity.h"
#include "base/time.h"
#include "base/yaml.h"
#include "frontends/import/components.h"
#include "frontends/import/groups.h"
#include "frontends/import/settings.h"
#include "frontends/import/tools.h"

namespace slipway::importing {
namespace {

constexpr const char* kNoStore = "kOps's own bookkeeping has no counterpart; see --state";

bool owns(const spec::Node& document) {
  return is_one_of(split(document.text_of("apiVersion"), '/').front(), {"kops.k8s.io", "kops"});
}

// Those whose flag is not spelled with their own letters.
std::string flag_for(const std::string& section, const std::string& key) {
  static const StringMap flags = {
      {"loglevel", "v"},
      {"logformat", "logging-format"},
      {"kubeconfigpath", "kubeconfig"},
      {"podmanifestpath", "pod-manifest-path"},
      {"imagegchighthresholdpercent", "image-gc-high-threshold"},
      {"imagegclowthresholdpercent", "image-gc-low-threshold"},
      {"volumeplugindirectory", "volume-plugin-dir"},
      {"registrypullqps", "registry-qps"},
      {"podpidslimit", "pod-max-pids"},
      {"compactioninterval", "etcd-compaction-interval"},
      {"appendadmissionplugins", "enable-admission-plugins"},
      {"auditlogmaxbackups", "audit-log-maxbackup"},
      {"authenticationconfigfile", "authentication-config"},
      {"requestheaderextraheaderprefixes", "requestheader-extra-headers-prefix"},
      {"enableprofiling", "profiling"},
      {"enablecontentionprofiling", "contention-profiling"},
      {"concurrenthorizontalpodaustoscalersyncs", "concurrent-horizontal-pod-autoscaler-syncs"},
      {"leaderelectrenewdeadlineduration", "leader-elect-renew-deadline"}};
  return flags.contains(lower(key)) ? flags.at(lower(key)) : flag_spelled(section, key);
}

// Those that the kubelet takes only in its configuration.
std::string kubelet_setting(const std::string& key) {
  if (key == "memorySwapBehavior") return "memorySwap/swapBehavior";
  if (key == "crashLoopBackOffMaxContainerRestartPeriod") return "crashLoopBackOff/maxContainerRestartPeriod";
  return is_one_of(key, words("imageMinimumGCAge imageMaximumGCAge maxParallelImagePulls shutdownGracePeriod "
                              "shutdownGracePeriodCriticalPods eventRecordQPS nodeLeaseDurationSeconds"))
             ? key
             : "";
}

std::string flag_value(const Field& field) {
  Strings parts;
  if (field.is_map()) {
    for (const Field& entry : field.entries()) parts.push_back(entry.key() + "=" + entry.text());
  } else {
    for (const Field& item : field.is_list() ? field.items() : std::vector{field}) parts.push_back(item.text());
  }
  return join(parts, ",");
}

void plugin(Draft& draft, const Field& chosen) {
  const std::string name = lower(chosen.key());
  if (name == "calico") {
    const bool crosses = is_one_of(lower(chosen["ipipMode"].text()), {"", "crosssubnet"});
    chosen["crossSubnet"].leave("kOps ignores it too");
    if (const Field secure = chosen["wireguardEnabled"]; secure.is_true())
      draft.ask("pods' traffic is not encrypted until Calico's FelixConfiguration says so", "", secure);
    const bool may_ipip = !draft.get("/provider/aws").is_null() || !draft.get("/provider/openstack").is_null();
    const bool is_vxlan = lower(chosen["encapsulationMode"].text()) == "vxlan";
    if (!may_ipip && !is_vxlan)
      chosen.at("encapsulationMode ipipMode crossSubnet").changed("this cloud's network needs VXLAN");
    if (lower(chosen["ipipMode"].peek()) == "never") chosen["ipipMode"].changed("pods cross between zones in a tunnel");
    draft.put("/network/plugin", "calico");
    draft.put("/network/encapsulation", is_vxlan || !may_ipip ? "vxlan" : crosses ? "ipipCrossSubnet" : "ipip");
  } else if (name == "cilium" || name == "flannel" || name == "amazonvpc") {
    draft.put("/network/plugin", name == "amazonvpc" ? "amazon-vpc" : name);
    if (const Field backend = chosen.at("backend tunnel"); !is_one_of(backend.text(), {"", "vxlan"}))
      backend.changed("pods' traffic goes by VXLAN");
    if (const Field hubble = chosen.at("hubble.enabled"); hubble)
      draft.put(draft.entry(name) + "/values/hubble/enabled", hubble.is_true(), hubble);
    if (const Field secure = chosen["enableEncryption"]; secure.is_true())
      draft.ask("pods' traffic is not encrypted until Cilium's `encryption` values say so", "", secure);
    for (const Field& variable : name == "amazonvpc" ? chosen["env"].items() : std::vector<Field>())
      draft.put(draft.entry("amazon-vpc") + "/values/env" + step(variable["name"].text()), variable["value"].text(),
                variable);
  } else if (name == "cni" || name == "external") {
    draft.put("/network/plugin", "none");
    draft.ask("kOps installed no pod network. Choose one here, or list the add-on that brings it as `network`",
              "/network/plugin");
  } else {
    const bool had_policies = is_one_of(name, words("weave canal kuberouter romana kindnet"));
    draft.put("/network/plugin", "builtin");
    return draft.choose(fmt::format("Slipway has no {}; this one enforces NetworkPolicy, {}", chosen.key(),
                                    had_policies ? "as that does" : "which that does not"),
                        "/network/plugin", chosen);
  }
  chosen.leave_rest("the catalogue's chart is set by its own values");
}

void network(Draft& draft, const Field& spec) {
  const Field whole = spec.at("nonMasqueradeCIDR networking.nonMasqueradeCIDR");
  const std::optional<Cidr> range = Cidr::parse(whole ? whole.text() : "100.64.0.0/10");
  if (!range) whole.refuse("a range such as 100.64.0.0/10 is expected here");
  const Field pods = spec.at("podCIDR networking.podCIDR");
  const Field services = spec.at("serviceClusterIPRange networking.serviceClusterIPRange");
  if (range->family() == Family::ipv6) {
    for (const Field& field : {whole, pods, services})
      draft.choose("IPv4, since a cloud's machines have no IPv6 here", "", field);
  } else {
    set_ranges(draft, "podCIDRs", pods);
    set_ranges(draft, "serviceCIDRs", services);
    // kOps gives pods the upper half.
    if (!pods && range->prefix >= 8 && range->prefix < 24 && !spec.at("networking.amazonvpc networking.amazonVPC"))
      draft.put(
          "/network/podCIDRs",
          Json::array(
              {Cidr{range->network().address.plus(uint64_t{1} << (31 - range->prefix)), range->prefix + 1}.str()}),
          whole);
    else
      whole.leave("only traffic that leaves the pods' range is masqueraded");
    if (!services) draft.put("/network/serviceCIDRs", Json::array({"100.64.0.0/13"}));
  }
  for (const Field& entry : spec["networking"].entries()) {
    if (entry && draft.get("/network/plugin").is_null() &&
        is_one_of(lower(entry.key()), words("classic kubenet external cni kopeio weave flannel calico canal kuberouter "
                                            "romana amazonvpc cilium lyftvpc gce gcp kindnet")))
      plugin(draft, entry);
  }
  const Field proxy = spec["kubeProxy"];
  if (proxy["enabled"].truth() == false) set_proxy_mode(draft, proxy["enabled"], "none");
}

void dns(Draft& draft, const Field& spec) {
  const Field section = spec["kubeDNS"];
  for (const Field& domain : {spec["clusterDNSDomain"], section["domain"]}) draft.copy("/dns/domain", domain);
  if (section["externalCoreFile"]) {
    draft.copy("/dns/corefile", section["externalCoreFile"]);
    section.leave_each("upstreamNameservers stubDomains", "externalCoreFile is the whole Corefile");
  } else {
    for (const Field& server : section["upstreamNameservers"].items()) add_upstream(draft, server);
    std::string blocks;
    for (const Field& zone : section["stubDomains"].entries()) {
      Strings servers;
      for (const Field& server : zone.items()) {
        if (!IpAddress::parse(server.text()) && !Endpoint::parse(server.text()))
          server.refuse("an address is expected here");
        servers.push_back(server.text());
      }
      const std::string name = lower(zone.key().substr(0, zone.key().find_last_not_of('.') + 1));
      if (!is_dns_name(name)) zone.refuse("a domain's name is expected here");
      blocks += fmt::format("{}:53 {{\n  errors\n  cache 30\n  forward . {}\n}}\n", name, join(servers, " "));
    }
    if (!blocks.empty()) draft.put("/dns/extraCorefile", blocks, section["stubDomains"]);
  }
  section.leave_rest("Slipway runs and sizes its own CoreDNS");
}

void etcd(Draft& draft, const Field& spec) {
  for (const Field& cluster : spec["etcdClusters"].items()) {
    if (cluster["name"].peek() != "main") {
      cluster.leave("a cluster has one etcd");
      continue;
    }
    cluster["name"].take();
    set_release(draft, "etcd", cluster["version"]);
    for (const auto& [key, flag] :
         {std::pair{"heartbeatInterval", "heartbeat-interval"}, {"leaderElectionTimeout", "election-timeout"}}) {
      const auto time = parse_duration(cluster[key].text());
      time ? Component(draft, "etcd").flag(flag, std::to_string(time->count()), cluster[key])
           : cluster[key].leave("it is no duration");
    }
    for (const Field& variable : cluster.at("manager.env").items()) {
      const std::string name = variable["name"].peek();
      if (name.starts_with("ETCD_") && !name.starts_with("ETCD_MANAGER_"))
        Component(draft, "etcd").flag(lower(name.substr(5)), variable["value"].text(), variable);
    }
    const Field every = cluster.at("manager.backupInterval");
    draft.put("/backup/every", every ? every.text() : "15m", every);
    draft.ask("backups stay on the controllers' disks until `to` names a bucket", "/backup", cluster["backups"]);
    cluster["etcdMembers"].leave_rest("each controller is a member, on a volume of the cloud's own making");
    cluster.leave_rest("the agent runs etcd, with no etcd-manager");
  }
}

void oidc(Draft& draft, const Field& settings) {
  for (const char* key : {"issuerURL", "clientID", "usernameClaim", "usernamePrefix", "groupsPrefix"})
    draft.copy(std::string("/security/oidc/") + key, settings[key]);
  for (const Field& claim : settings["groupsClaims"].items()) draft.copy("/security/oidc/groupsClaim", claim);
  for (const Field& claim : settings["requiredClaims"].entries())
    draft.copy("/security/oidc/requiredClaims" + step(claim.key()), claim);
}

void downloads(Draft& draft, const Field& spec) {
  const Field assets = spec["assets"];
  for (const auto& [key, place] :
       {std::pair{"fileRepository", "/assets/source"}, {"containerRegistry", "/assets/imageRepository"}}) {
    draft.copy(place, assets[key]);
    if (assets[key])
      draft.ask("Slipway needs other files and images than kOps: fill this with `slipway asset copy`", place,
                assets[key]);
  }
  for (const char* registry : {"registry.k8s.io", "docker.io", "quay.io", "ghcr.io"})
    add_mirror(draft, registry, assets["containerProxy"]);
  assets["containerProxy"].changed("it is the mirror of four well-known registries, and images keep their names");
  const Field runtime = spec["containerd"];
  for (const Field& registry : runtime["registryMirrors"].entries()) {
    for (const Field& url : registry.items()) add_mirror(draft, registry.key(), url);
  }
  set_release(draft, "containerd", runtime["version"]);
  for (const char* key : {"configOverride", "configAdditions"}) {
    if (runtime[key])
      draft.ask("it is left out, since Slipway writes containerd's config; put your own changes in containerd.config",
                "", runtime[key]);
  }
  if (spec["containerRuntime"].text() == "docker") spec["containerRuntime"].changed("every node runs containerd");
  spec.leave_each("docker", "every node runs containerd");

  const Field proxy = spec.at("egressProxy networking.egressProxy");
  if (const Field host = proxy.at("httpProxy.host")) {
    const std::string port = proxy.at("httpProxy.port").text();
    set_proxy(draft, host.text() + (port.empty() ? "" : ":" + port), host);
  }
  add_no_proxy(draft, proxy["excludes"]);
}

void addons(Draft& draft, const Field& spec) {
  for (const auto& [key, entry] : {std::pair{"certManager", "cert-manager"},
                                   {"metricsServer", "metrics-server"},
                                   {"nodeProblemDetector", "node-problem-detector"}}) {
    const Field section = spec[key];
    if (section["enabled"].is_true() && section["managed"].truth() != false) draft.entry(entry, section);
    section.leave_rest("the catalogue's chart is set by its own values");
  }
  for (const Field& addon : spec["addons"].items()) {
    const Field manifest = addon["manifest"];
    const Strings parts = split(manifest.text(), '/');
    if (!contains(manifest.peek(), "://")) {
      draft.ask("it is left out, since it names one of kOps's own channels; list what you need of it under `addons`",
                "", manifest);
      continue;
    }
    const std::string file = split(parts.back(), '.').front();
    const std::string place = draft.item(
        "/addons", "name", free_addon_name(draft, file == "addon" || file.empty() ? parts.at(parts.size() - 2) : file),
        manifest);
    if (!draft.put(place + "/channel", manifest.text(), manifest)) draft.dropped.insert(place);
  }
  for (const std::string& path :
       words("awsLoadBalancerController nodeTerminationHandler podIdentityWebhook snapshotController karpenter "
             "externalDns externalDNS "
             "cloudProvider.aws.loadBalancerController cloudProvider.aws.nodeTerminationHandler "
             "cloudProvider.aws.podIdentityWebhook")) {
    const Field section =
        path.starts_with("cloudProvider") && !spec["cloudProvider"].is_map() ? Field() : spec.at(path);
    if (!section) continue;
    section["enabled"].is_true()
        ? draft.ask("it is left out, since the catalogue has no such entry; list its chart under `addons`", "", section)
        : section.leave("the catalogue has no such entry");
  }
}

KopsCluster read_documents(Draft& draft, Field& name, std::vector<Field>& keys) {
  KopsCluster cluster;
  std::vector<Field> owners;
  for (const spec::NodePtr& root : draft.source.roots()) {
    if (!owns(*root)) {
      leave_stranger(draft, root);
      continue;
    }
    const Field document = draft.source.open(root, label_of(*root));
    const std::string version = split(document["apiVersion"].text(), '/').back();
    if (version != "v1alpha2" && version != "v1alpha3")
      document["apiVersion"].refuse("only v1alpha2 and v1alpha3 are read; `kops get -o yaml` prints the first");
    const std::string kind = document["kind"].text();
    owners.push_back(document.at("metadata.labels")["kops.k8s.io/cluster"]);
    for (const char* key : {"creationTimestamp", "generation"}) document["metadata"][key].take();
    if (kind == "Cluster") {
      if (name) document.refuse("this is a second cluster; import one at a time");
      name = document.at("metadata.name");
      if (!name || !document["spec"]) document.refuse("a Cluster needs metadata.name and spec");
      cluster.spec = document["spec"];
    } else if (kind == "InstanceGroup") {
      cluster.groups.push_back(document);
    } else if (kind == "SSHCredential") {
      document.at("metadata.name").take();
      keys.push_back(document.at("spec.publicKey"));
    } else {
      document.leave("it describes no cluster");
    }
  }
  if (!name)
    draft.source.refuse(draft.source.roots().front()->at,
                        "there is no Cluster; add the file that `kops get cluster -o yaml` prints");
  for (const Field& owner : owners) {
    if (owner && owner.text() != name.peek()) owner.changed("it names another cluster, and is imported as this one's");
  }
  return cluster;
}

void convert(Draft& draft) {
  Field name;
  std::vector<Field> keys;
  KopsCluster cluster = read_documents(draft, name, keys);
  const Field& spec = cluster.spec;
  for (const std::string& path : words("gossipConfig.secret gossipConfig.secondary.secret "
                                       "dnsControllerGossipConfig.secret cloudConfig.vSpherePassword"))
    spec.at(path).leave_secret();
  set_name(draft, name, "kops");
  set_kubernetes(draft, spec["kubernetesVersion"]);
  cluster.cloud = kops_cloud_name(spec);
  kops_provider(draft, cluster);
  for (const Field& key : keys) {
    cluster.cloud.empty() ? key.leave("local machines have no SSH")
                          : draft.append("/provider/" + cluster.cloud + "/authorizedKeys", trim(key.text()), key);
  }
  add_sans(draft, spec.at("additionalSans api.additionalSANs"));
  network(draft, spec);
  dns(draft, spec);
  kops_groups(draft, cluster);
  etcd(draft, spec);
  for (const auto& [section, key] : {std::pair{"apiServer", "kubeAPIServer"},
                                     {"controllerManager", "kubeControllerManager"},
                                     {"scheduler", "kubeScheduler"},
                                     {"kubeProxy", "kubeProxy"}})
    kops_flags(draft, section, spec[key]);
  oidc(draft, spec.at("authentication.oidc"));
  settle_oidc(draft);
  for (const char* path : {"authentication.aws", "authentication.kopeio"}) {
    if (spec.at(path))
      draft.ask(
          "it is left out; people get in by `slipway kubeconfig`, security.oidc or security.authenticationWebhook", "",
          spec.at(path));
  }
  spec.at("authorization.rbac").take();
  spec.at("authorization.alwaysAllow").changed("RBAC is always on");
  spec["encryptionConfig"].changed("Slipway encrypts Secrets with a new key of its own");
  mention_pod_security(draft);
  downloads(draft, spec);
  addons(draft, spec);
  spec.leave_each("channel configBase configStore secretStore keyStore target gossipConfig dnsControllerGossipConfig",
                  kNoStore);
  cluster.cloud.empty() ? ask_for_machines(draft) : settle_cloud(draft, cluster.cloud);
}

}  // namespace

void kops_flags(Draft& draft, const std::string& section, const Field& settings, const std::string& group) {
  Component component(draft, section, group);
  for (const Field& field : settings.entries()) {
    const std::string& key = field.key();
    if (!field || key == "enabled" || key == "taints" || key == "nodeLabels") continue;
    if (key == "leaderElection") {
      kops_flags(draft, section, field);
    } else if (key == "featureGates") {
      for (const Field& gate : field.entries()) set_feature_gate(draft, gate.key(), gate.text(), gate);
    } else if (is_one_of(key, words("image env cpuRequest cpuLimit memoryRequest memoryLimit"))) {
      field.leave("it is a process of the host here, and no pod");
    } else if (key == "oidcRequiredClaim") {
      for (const Field& claim : field.items()) component.flag("oidc-required-claim", claim.text(), claim);
    } else if (is_one_of(key, words("horizontalPodAutoscalerTolerance kubeAPIQPS auditWebhookBatchThrottleQps"))) {
      const auto amount = parse_quantity(field.text());
      if (!amount) field.refuse("a quantity such as 100m is expected here");
      component.flag(flag_for(section, key), fmt::format("{:g}", *amount), field);
    } else if (section == "kubelet" && !group.empty() &&
               !draft.get(group + "/kubelet/extraArgs" + step(flag_for(section, key))).is_null()) {
      field.leave("the group's own value stands over it");
    } else if (section == "kubelet" && !kubelet_setting(key).empty()) {
      draft.put(group + "/kubelet/config/" + kubelet_setting(key), field.json(), field);
    } else if (section == "scheduler" && (key == "qps" || key == "burst")) {
      draft.put("/scheduler/config/clientConnection/" + key, kubernetes_scalar(field.text()), field);
    } else if (const std::string flag = flag_for(section, key); !flag.empty()) {
      flag_value(field).empty() ? field.take() : component.flag(flag, flag_value(field), field);
    } else {
      field.leave("Kubernetes has no such flag now");
    }
  }
}

Tool kops_tool() {
  return {"kops", "kOps", "what `kops get -o yaml` prints: a Cluster and its InstanceGroups", owns, convert};
}

}  // namespace slipway::importing
