// kubeadm: ClusterConfiguration and its companions, as files or as the ConfigMaps that a cluster keeps.
#include "base/error.h"
#include "frontends/import/components.h"
#include "frontends/import/groups.h"
#include "frontends/import/settings.h"
#include "frontends/import/tools.h"

namespace slipway::importing {
namespace {

using Documents = std::map<std::string, std::vector<Field>>;

bool is_kubeadms(const spec::Node& document) {
  return is_one_of(split(document.text_of("apiVersion"), '/').front(),
                   {"kubeadm.k8s.io", "kubelet.config.k8s.io", "kubeproxy.config.k8s.io"});
}

// The text of a configuration, if this is a ConfigMap that holds one.
const spec::Entry* wrapped_in(const spec::Node& document) {
  const spec::Entry* data = document.text_of("kind") == "ConfigMap" ? document.find("data") : nullptr;
  for (const char* key : {"ClusterConfiguration", "kubelet", "config.conf"}) {
    if (const spec::Entry* text = data != nullptr ? data->value->find(key) : nullptr) return text;
  }
  return nullptr;
}

bool owns(const spec::Node& document) { return is_kubeadms(document) || wrapped_in(document) != nullptr; }

void add_document(Draft& draft, Documents& documents, const spec::NodePtr& root) {
  if (!is_kubeadms(*root)) return leave_stranger(draft, root);
  const Field document = draft.source.open(root, root->text_of("kind"));
  const std::string version = document["apiVersion"].text();
  if (version.starts_with("kubeadm") && !version.ends_with("/v1beta3") && !version.ends_with("/v1beta4"))
    document["apiVersion"].refuse("only v1beta3 and v1beta4 are read; `kubeadm config migrate` converts older files");
  const std::string kind = document["kind"].text();
  if (!is_one_of(
          kind,
          words(
              "ClusterConfiguration InitConfiguration JoinConfiguration KubeletConfiguration KubeProxyConfiguration")))
    return document.leave("it steers a command of kubeadm, and describes no cluster");
  documents[kind].push_back(document);
  if (kind == "ClusterConfiguration" && documents[kind].size() > 1)
    document.refuse("this is a second cluster; import one at a time");
}

Documents read_documents(Draft& draft) {
  Documents documents;
  for (const spec::NodePtr& root : draft.source.roots()) {
    const spec::Entry* text = wrapped_in(*root);
    if (text == nullptr) {
      add_document(draft, documents, root);
      continue;
    }
    const Field wrapper = draft.source.open(root, label_of(*root));
    wrapper["data"][text->key].take();
    for (const char* key : {"apiVersion", "kind", "metadata"}) wrapper[key].take();
    for (const spec::NodePtr& inner : draft.source.roots_in(*text->value)) add_document(draft, documents, inner);
  }
  return documents;
}

void etcd(Draft& draft, const Field& section) {
  const Field local = section["local"];
  set_release(draft, "etcd", local["imageTag"]);
  Component(draft, "etcd").flags(local["extraArgs"]);
  local.leave_each("dataDir serverCertSANs peerCertSANs", "Slipway sets this itself");
  local["imageRepository"].leave("etcd is a program here, and no image");
  section["external"].leave("etcd runs on the controllers");
}

void cluster_settings(Draft& draft, const Field& cluster) {
  set_endpoint(draft, cluster["controlPlaneEndpoint"]);
  add_sans(draft, cluster.at("apiServer.certSANs"));
  set_ranges(draft, "podCIDRs", cluster.at("networking.podSubnet"));
  set_ranges(draft, "serviceCIDRs", cluster.at("networking.serviceSubnet"));
  if (!cluster.at("networking.serviceSubnet")) draft.put("/network/serviceCIDRs", Json::array({"10.96.0.0/12"}));
  draft.copy("/dns/domain", cluster.at("networking.dnsDomain"));
  etcd(draft, cluster["etcd"]);
  for (const char* section : {"apiServer", "controllerManager", "scheduler"}) {
    Component(draft, section).flags(cluster[section]["extraArgs"]);
    cluster[section].leave_each("extraVolumes", "it is a process of the host, and sees all of its files");
  }
  if (const Field registry = cluster["imageRepository"];
      !is_one_of(registry.text(), {"", "registry.k8s.io", "k8s.gcr.io"}))
    registry.leave("the core of a cluster pulls no image; see assets.source for a mirror of its programs");
  if (const Field lifetime = cluster["certificateValidityPeriod"])
    lifetime.leave("certificates last 30 days, and renew by themselves");
  cluster.leave_each("certificatesDir caCertificateValidityPeriod encryptionAlgorithm",
                     "Slipway makes and keeps the keys itself");
  cluster.leave_each("featureGates", "these gates are kubeadm's own");
  cluster.leave_each("dns", "Slipway runs its own CoreDNS");
}

Machine machine_of(Draft& draft, const Field& document, bool is_first) {
  const Field api = is_first ? document["localAPIEndpoint"] : document.at("controlPlane.localAPIEndpoint");
  const Field node = document["nodeRegistration"];
  Machine machine{add_group(draft, is_first || document["controlPlane"], document), node["name"].text(),
                  api["advertiseAddress"].text(), "", node["name"]};
  // The second is what `kubeadm config print` has.
  if (is_one_of(machine.address, {"0.0.0.0", "1.2.3.4", "::"})) {
    api["advertiseAddress"].leave("it is a placeholder");
    machine.address.clear();
  }
  if (const auto port = api["bindPort"].number(); port.value_or(0) != 0) draft.put("/api/port", *port, api["bindPort"]);
  for (const Field& taint : node["taints"].items())
    add_taint(draft, machine.group,
              fmt::format("{}={}:{}", taint["key"].text(), taint["value"].text(), taint["effect"].text()), taint);
  Component kubelet(draft, "kubelet", machine.group);
  const Field flags = node["kubeletExtraArgs"];
  for (const Field& flag : flags.is_map() ? flags.entries() : flags.items()) {
    const std::string name = flags.is_map() ? flag.key() : flag["name"].text();
    const std::string value = (flags.is_map() ? flag : flag["value"]).text();
    if (name == "node-ip" && !value.empty()) {
      (machine.address.empty() ? machine.address : machine.node_address) = split(value, ',').front();
      if (contains(value, ",")) flag.changed("the host's address of the other family is found by itself");
    } else {
      kubelet.flag(name, value, flag);
    }
  }
  node.leave_each("criSocket", "every node runs Slipway's containerd");
  return machine;
}

void leave_secrets(const Field& document) {
  for (const Field& token : document["bootstrapTokens"].items()) {
    token["token"].leave_secret();
    token.leave_rest("nodes join over SSH, or by `slipway token create`");
  }
  for (const std::string& path :
       words("certificateKey controlPlane.certificateKey discovery.bootstrapToken.token discovery.tlsBootstrapToken"))
    document.at(path).leave_secret();
  document.leave_each("discovery caCertPath", "nodes join over SSH, or by `slipway token create`");
}

void convert(Draft& draft) {
  Documents documents = read_documents(draft);
  const Field cluster = documents["ClusterConfiguration"].empty() ? Field() : documents["ClusterConfiguration"].front();
  std::vector<Field> nodes = documents["InitConfiguration"];
  const size_t founders = nodes.size();
  nodes.insert(nodes.end(), documents["JoinConfiguration"].begin(), documents["JoinConfiguration"].end());
  for (const Field& node : nodes) leave_secrets(node);
  set_name(draft, cluster["clusterName"], "kubernetes");
  set_kubernetes(draft, cluster["kubernetesVersion"]);
  cluster_settings(draft, cluster);

  bool has_proxy = !cluster.at("proxy.disabled").is_true();
  std::vector<Machine> machines;
  for (const Field& node : nodes) {
    machines.push_back(machine_of(draft, node, machines.size() < founders));
    for (const Field& phase : node["skipPhases"].items()) {
      if (phase.peek() != "addon/kube-proxy") continue;
      phase.take();
      has_proxy = false;
    }
    node.leave_rest("it steers a command of kubeadm, and describes no cluster");
  }
  if (!has_proxy) set_proxy_mode(draft, {}, "none");
  for (const Field& config : documents["KubeletConfiguration"]) Component(draft, "kubelet").config(config);
  for (const Field& config : documents["KubeProxyConfiguration"])
    has_proxy ? Component(draft, "kubeProxy").config(config) : config.leave("kube-proxy does not run");
  draft.put("/network/plugin", has_proxy ? "builtin" : "cilium");
  draft.choose(has_proxy ? "kubeadm installs no pod network. This one is built in, and enforces NetworkPolicy"
                         : "kubeadm installs no pod network, and this one also stands in for kube-proxy",
               "/network/plugin");
  settle_oidc(draft);
  mention_pod_security(draft);
  place_machines(draft, std::move(machines));
}

}  // namespace

Tool kubeadm_tool() {
  return {"kubeadm", "kubeadm", "a file with a ClusterConfiguration, or the ConfigMap kubeadm-config", owns, convert};
}

}  // namespace slipway::importing
