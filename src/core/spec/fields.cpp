#include "core/spec/fields.h"

#include "base/error.h"
#include "core/spec/addon_fields.h"
#include "core/spec/care_fields.h"
#include "core/spec/cloud_fields.h"
#include "core/spec/host_fields.h"
#include "core/spec/named_file.h"
#include "core/spec/names.h"
#include "core/spec/outside_fields.h"
#include "core/spec/types.h"

namespace slipway::spec {
namespace {

std::string cluster_name(const std::string& typed) { return canonical_name("cluster name", typed); }
std::string group_name(const std::string& typed) { return canonical_name("group name", typed); }
std::string object_name(const std::string& typed) { return canonical_name("name", typed); }

Binding kubernetes(KubernetesSpec& spec) {
  return Section()
      .add("version", version(spec.version), "The release to run, as MAJOR.MINOR.PATCH with an optional `v`.",
           kRequired)
      .add("featureGates", map(spec.feature_gates, check_feature_gate_name, boolean),
           "Feature gates, given to every Kubernetes component.");
}

Binding local_provider(LocalProviderSpec& spec) {
  return Section()
      .add("egress", boolean(spec.egress),
           "Whether nodes and pods reach the outside, by NAT. `false` seals the cluster.")
      .add("apiPort", port(spec.api_port), "The API's port on this machine's loopback. A free one when absent.")
      .add("nodeCIDRs", ranges(spec.node_cidrs),
           "The machines' own network, one range a family. The first address is the network, the second the gateway.");
}

Binding provider(ProviderSpec& spec) {
  const auto one_of = [&spec](ProviderKind kind, Binding section) {
    section.is_set = [&spec, kind] { return spec.kind == kind; };
    section.choose = [&spec, kind] { spec.kind = kind; };
    return section;
  };
  Section section;
  section
      .add("local", one_of(ProviderKind::local, local_provider(spec.local)),
           "Machines made of namespaces on this one. The default, unless a group lists hosts.")
      .add("ssh", one_of(ProviderKind::ssh, ssh_provider(spec.ssh)),
           "Hosts that exist. What is left out comes from your own SSH config.")
      .add("existing", one_of(ProviderKind::existing, existing_provider(spec.existing)),
           "A cluster that was [built elsewhere](existing.md). Slipway runs only add-ons and hooks on it.");
  for (size_t i = 0; i < cloud_names().size(); ++i) {
    const auto kind = static_cast<Cloud>(i);
    Binding cloud = cloud_provider(spec.cloud, kind);
    cloud.is_set = [&spec, kind] { return spec.kind == ProviderKind::cloud && spec.cloud.kind == kind; };
    cloud.choose = [&spec, kind] { spec.kind = ProviderKind::cloud, spec.cloud.kind = kind; };
    section.add(cloud_names()[i].c_str(), std::move(cloud), "A [cloud](clouds.md).");
  }
  return section;
}

Binding api(ApiSpec& spec) {
  return Section()
      .add("port", port(spec.port), "Where each apiserver listens.")
      .add("endpoint", host_and_port(spec.endpoint),
           "What people outside the cluster use, such as a load balancer's name.")
      .add("virtualIP", virtual_ip(spec.virtual_ip),
           "An address that moves to a controller whose apiserver works. Not on a cloud.")
      .add("extraSANs", list(spec.extra_sans, subject_name), "Further names for the apiservers' certificates.");
}

Binding haproxy(HaproxySpec& spec) {
  return Section()
      .add("bindAddress", address(spec.bind_address),
           "An address to listen on beside loopback. etcd's port stays on loopback.")
      .add("maxConnections", integer(spec.max_connections, 1, 1'000'000), "The most connections at once.")
      .add("connectTimeout", duration(spec.connect_timeout, 1ms, 10min),
           "How long a backend has to accept a connection.")
      // HAProxy counts milliseconds in 31 bits.
      .add("idleTimeout", duration(spec.idle_timeout, 1s, 24 * 24h), "How long a silent connection stays open.");
}

Binding discovered_service(DiscoveredService& service) {
  return Section()
      .add("namespace", checked_text(service.namespace_name, "name", object_name), "The Service's namespace.")
      .add("name", checked_text(service.name, "name", object_name), "The Service's name.", kRequired)
      .add("port", service_port(service.port), "One of the Service's ports. May be left out if it has only one.")
      .add("localPort", port(service.local_port), "Where each node offers it.", kRequired);
}

Binding discovery(DiscoverySpec& spec) {
  return Section()
      .add("apiPort", port(spec.api_port), "Where every node reaches the API.")
      .add("etcdPort", port(spec.etcd_port), "Where controllers reach etcd.")
      .add("haproxy", haproxy(spec.haproxy), "HAProxy's own settings.")
      .add("services", list(spec.services, discovered_service, {"namespace", "name", "port"}),
           "Further Services to offer on every node.");
}

Binding network(NetworkSpec& spec) {
  // The controllers' agents read the spec, and those of an earlier release refuse a field that they do not know.
  Binding metadata = boolean(spec.allow_metadata);
  metadata.is_set = [&spec] { return spec.allow_metadata; };
  return Section()
      .add("podCIDRs", ranges(spec.pod_cidrs),
           "Pods' addresses, one range a family. The first family is the primary one.")
      .add("serviceCIDRs", ranges(spec.service_cidrs),
           "Services' addresses, in the families and order of `podCIDRs`. From /12 to /28, or /108 to /124.")
      .add("nodePrefixIPv4", integer(spec.node_prefix_ipv4, 8, 30),
           "The size of each node's share of the IPv4 pod range.")
      .add("nodePrefixIPv6", integer(spec.node_prefix_ipv6, 8, 126),
           "The size of each node's share of the IPv6 pod range.")
      .add("plugin", enumeration(spec.plugin, network_plugins()), "The [pod network](catalog.md#networks).")
      .add("encapsulation", enumeration(spec.encapsulation, {"none", "vxlan", "ipip", "ipipCrossSubnet"}),
           "How pod traffic crosses between nodes: by plain routes, or in a tunnel. `vxlan` is the default on hosts. "
           "IPIP needs Calico.")
      .add("vxlanPort", port(spec.vxlan_port), "The tunnel's UDP port.")
      .add("mtu", integer(spec.mtu, 1350, 65535),
           "The MTU of the path between nodes. The least of the first hosts' links when absent.")
      .add("serviceProxy", enumeration(spec.service_proxy, {"nftables", "iptables", "none"}),
           "kube-proxy's mode. `none` leaves Services to Cilium, or to a network of your own.")
      .add("allowMetadata", std::move(metadata),
           "Let pods reach a cloud's metadata service, which gives them the machine's role. `false` when absent.");
}

Binding dns(DnsSpec& spec) {
  return Section()
      .add("domain", dns_name(spec.domain), "The cluster's DNS domain.")
      .add("upstreams", optional_list(spec.upstreams, resolver),
           "Resolvers for names outside the cluster, on port 53 unless one is given. The machines' own when absent.")
      .add("extraCorefile", text(spec.extra_corefile), "Added to Slipway's Corefile.")
      .add("corefile", text(spec.corefile),
           "Replaces Slipway's Corefile, so it excludes `extraCorefile` and `upstreams`.");
}

Section with_flags(ExtraArgs& flags) {
  Section section;
  section.add("extraArgs", extra_args(flags), "Further flags, named without dashes. A list repeats the flag.");
  return section;
}

Section with_config(Tuning& tuning) {
  Section section = with_flags(tuning.extra_args);
  section.add("config", free_form(tuning.config),
              "Fields of the component's own configuration, merged over Slipway's.");
  return section;
}

Binding etcd(EtcdSpec& spec) {
  return with_flags(spec.extra_args)
      .add("version", version(spec.version), "The release to run, 3.4 or later. The catalogue's when absent.")
      .add("clientPort", port(spec.client_port), "Where each member serves clients.")
      .add("peerPort", port(spec.peer_port), "Where each member serves the others.");
}

Binding containerd(ContainerdSpec& spec) {
  return Section()
      .add("version", version(spec.version), "The release to run. The catalogue's when absent.")
      .add("config", toml(spec.config), "Merged over Slipway's config.toml.");
}

Binding security(SecuritySpec& spec) {
  return Section()
      .add("encryption", enumeration(spec.encryption, {"secretbox", "aescbc", "none"}),
           "How Secrets are stored in etcd.")
      .add("podSecurity", enumeration(spec.pod_security, {"baseline", "restricted", "privileged"}),
           "The Pod Security level that is enforced outside kube-system.")
      .add("audit",
           Section().add("policyFile", yaml_file(spec.audit.policy_file, "Policy"),
                         "A YAML file of kind Policy, in place of Slipway's policy."),
           "The apiservers' audit log.")
      .add("certificateLifetime", duration(spec.certificate_lifetime, 1min, 3653 * 24h),
           "How long the certificates of nodes and components last: a minute to ten years.")
      .add("oidc", oidc(spec.oidc), "An OpenID Connect provider whose tokens the API takes.")
      .add("authenticationWebhook", webhook(spec.authentication_webhook), "Asked about any other bearer token.")
      .add("authorizationWebhook", webhook(spec.authorization_webhook),
           "Asked about requests that RBAC does not allow.");
}

Binding asset_override(AssetOverride& asset) {
  return Section()
      .add("name", choice(asset.name, overridable_assets()), "The asset.", kRequired)
      .add("version", version(asset.version), "The release to take from the source, or the one that `url` holds.")
      .add("url", asset_url(asset.url), "An http, https or file URL. Needs `version` and `sha256`.")
      .add("sha256", sha256(asset.sha256), "The digest of what `url` gives.");
}

Binding assets(AssetsSpec& spec) {
  return Section()
      .add("source", asset_source(spec.source),
           "`upstream`, `packages`, a mirror's http(s) URL or a bundle's path. Chosen by what this machine has when "
           "absent.")
      .add("overrides", list(spec.overrides, asset_override, {"name"}), "Other releases or builds of single assets.")
      .add("imageRepository", image_repository(spec.image_repository),
           "Where `asset copy` put the images. Their names are rewritten to match.");
}

Binding taint(Taint& value) {
  return Section()
      .add("key", label_key(value.key), "As a label's key.", kRequired)
      .add("value", label_value(value.value), "As a label's value.")
      .add("effect", choice(value.effect, {"NoSchedule", "PreferNoSchedule", "NoExecute"}),
           "What happens to pods that do not tolerate it.", kRequired);
}

Binding node_group(NodeGroup& group) {
  Binding count = integer(group.count, 0, kMaxNodes);
  count.is_set = [&group] { return !group.hosts && !group.scales(); };
  Section section;
  section
      .add("name", checked_text(group.name, "name", group_name),
           "A counted group's nodes are NAME-1, NAME-2 and so on.", kRequired)
      .add("role", enumeration(group.role, {"controller", "worker"}), "Controllers run etcd and the control plane.")
      .add("count", std::move(count), "The number of nodes, for the local provider, the clouds and a pool.")
      .add("hosts", hosts(group.hosts), "Its nodes, for the ssh provider. More may join by a token.")
      .add("labels", map(group.labels, check_label_key, label_value), "Labels for its nodes.")
      .add("taints", list(group.taints, taint), "Taints for its nodes.")
      .add("schedulable", boolean(group.schedulable),
           "Whether ordinary pods may run on its nodes. If not, a controller has the `NoSchedule` taint "
           "`node-role.kubernetes.io/control-plane`, and a worker `slipway/unschedulable`. Unless it is given, workers "
           "are schedulable, and controllers are only while the spec has no workers.")
      .add("kubelet", with_config(group.kubelet), "Merged over `spec.kubelet` for this group.");
  add_host_settings(section, group);
  add_machine_settings(section, group);
  add_care_settings(section, group);
  return section;
}

Binding rollout(RolloutSpec& spec) {
  return Section()
      .add("maxUnavailable", integer(spec.max_unavailable, 0, kMaxNodes),
           "How many workers of a group may be out of service at once. Controllers always go one at a time. On a cloud "
           "it is 0 unless `maxSurge` is given.")
      .add("maxSurge", integer(spec.max_surge, 0, 100),
           "Extra workers that a group gets while its nodes are drained. Each lets one more go at once. 1 on a cloud; "
           "refused on SSH hosts.")
      .add("drainTimeout", duration(spec.drain_timeout, 1s, 24h), "How long a node's pods have to leave.");
}

std::string series(const std::string& typed) {
  const auto release = Version::parse(typed + ".0");
  if (!release) throw Error(ErrorKind::invalid, "\"{}\" is not a minor release; write it as 1.34", typed);
  return release->series();
}

Binding hook(Hook& spec) {
  Binding run = non_empty(list(spec.run, text));
  run.locate = [&spec](const std::string& folder) {
    if (spec.directory.empty()) spec.directory = folder;
  };
  Binding directory = checked_text(spec.directory, "path", [](const std::string& typed) { return typed; });
  directory.locate = [&spec](const std::string& folder) { spec.directory = absolute_path(spec.directory, folder); };
  return Section()
      .add("name", checked_text(spec.name, "name", object_name), "What plans and errors call it.", kRequired)
      .add("at", enumeration(spec.at, hook_points()), "When it runs.", kRequired)
      .add("toVersion", checked_text(spec.to_version, "MAJOR.MINOR", series),
           "Run it only in upgrades to a release of this Kubernetes minor.")
      .add("run", std::move(run), "The program and its arguments. No shell reads them.", kRequired)
      .add("timeout", duration(spec.timeout, 1s, 24h), "How long it may take.")
      .add("directory", std::move(directory), "Where it runs. The folder of the file that gives `run` when absent.");
}

Binding all_fields(Spec& spec) {
  const char* const listens = "Where it serves HTTPS.";
  return Section()
      .add("deletionProtection", boolean(spec.deletion_protection), "Makes `destroy` refuse.")
      .add("kubernetes", kubernetes(spec.kubernetes), "The Kubernetes release.", kRequired)
      .add("provider", provider(spec.provider), "Where the machines come from.")
      .add("api", api(spec.api), "The Kubernetes API.")
      .add("discovery", discovery(spec.discovery), "The HAProxy on each node, through which it finds the API and etcd.")
      .add("network", network(spec.network), "Pod and Service networking.")
      .add("dns", dns(spec.dns), "CoreDNS.")
      .add("etcd", etcd(spec.etcd), "etcd, with a member on each controller.")
      .add("containerd", containerd(spec.containerd), "The container runtime.")
      .add("apiServer", with_flags(spec.api_server.extra_args), "kube-apiserver.")
      .add("controllerManager",
           with_flags(spec.controller_manager.extra_args).add("port", port(spec.controller_manager.port), listens),
           "kube-controller-manager.")
      .add("scheduler", with_config(spec.scheduler).add("port", port(spec.scheduler.port), listens), "kube-scheduler.")
      .add("kubelet", with_config(spec.kubelet).add("port", port(spec.kubelet.port), listens),
           "The kubelet of every node.")
      .add(
          "kubeProxy",
          with_config(spec.kube_proxy).add("healthPort", port(spec.kube_proxy.port), "Where it answers health checks."),
          "kube-proxy.")
      .add("exposeMetrics", boolean(spec.expose_metrics),
           "Serves the components' [metrics](monitoring.md#components) on the nodes' addresses. True by default beside "
           "the entry kube-prometheus-stack.")
      .add("security", security(spec.security), "Encryption, admission, auditing and certificates.")
      .add("assets", assets(spec.assets), "Where the binaries come from.")
      .add("registries", list(spec.registries, registry, {"host"}), "How nodes pull images, for workloads too.")
      .add("trustedCAs", list(spec.trusted_cas, certificates_file),
           "Files of PEM certificates, trusted for downloads, for pulls and by the apiservers.")
      .add("httpProxy", http_proxy(spec.http_proxy),
           "For downloads, host packages and pulls. No traffic of the cluster's own uses it.")
      .add("nodeGroups", non_empty(list(spec.node_groups, node_group, {"name"})),
           "The nodes: 1, 3 or 5 controllers in all, and at most 5000 nodes.", kRequired)
      .add("rollout", rollout(spec.rollout), "How nodes take their turns in a change.")
      .add("hooks", list(spec.hooks, hook, {"name"}),
           "Programs to run at points of an upgrade, on the operator's machine.")
      .add("backup", backup(spec.backup), "Where backups go, and how often one is made.")
      .add("addons", list(spec.addons, addon, {"name"}), "What runs on the cluster. See [Add-ons](addons.md).");
}

void hide_if_existing(Binding& section, const std::string& path, const Spec& spec) {
  for (Field& field : section.fields) {
    const std::string child = child_path(path, field.name);
    if (is_one_of(child, {"spec.kubernetes", "spec.dns"})) {
      hide_if_existing(field.value, child, spec);
    } else if (!is_for_existing(child)) {
      field.value.is_set = [&spec, own = field.value.is_set] { return !spec.is_existing() && (!own || own()); };
    }
  }
}

Binding cluster(Spec& spec) {
  Binding section = all_fields(spec);
  hide_if_existing(section, "spec", spec);
  return section;
}

void collect_paths(const Binding& binding, const std::string& path, Strings& paths) {
  if (binding.shape == Shape::list) collect_paths(sample_item(binding), path + "[]", paths);
  for (const Field& field : binding.fields) {
    paths.push_back(child_path(path, field.name));
    collect_paths(field.value, child_path(path, field.name), paths);
  }
}

}  // namespace

bool is_for_existing(const std::string& path) {
  static const Strings fields = words(
      "deletionProtection kubernetes kubernetes.version provider dns dns.domain assets registries trustedCAs httpProxy "
      "hooks addons");
  return is_one_of(path.substr(path.find('.') + 1), fields);
}

Binding declare(Spec& spec) {
  return Section()
      .add("apiVersion", constant("slipway/v1"), "The version of this format.", kRequired)
      .add("kind", constant("Cluster"), "What the file describes.", kRequired)
      .add("metadata",
           Section().add("name", checked_text(spec.name, "name", cluster_name), "The cluster's name.", kRequired),
           "What identifies the cluster.", kRequired)
      .add("spec", cluster(spec), "The cluster.", kRequired);
}

const Strings& declared_paths() {
  static const Strings paths = [] {
    Spec scratch;
    Strings found;
    collect_paths(declare(scratch), "", found);
    return found;
  }();
  return paths;
}

}  // namespace slipway::spec
