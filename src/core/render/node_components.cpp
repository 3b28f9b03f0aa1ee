// The components that every node runs: containerd, the kubelet and kube-proxy.
#include <fmt/core.h>

#include "base/json.h"
#include "base/toml.h"
#include "core/data/embedded.h"
#include "core/model/layout.h"
#include "core/render/draft.h"
#include "core/render/node.h"
#include "core/render/reserved.h"
#include "core/render/template.h"

namespace slipway::render {
namespace {

void add_containerd(Draft& draft) {
  const Traits& traits = draft.config.node.traits;
  const std::string ours =
      expand(embedded("manifests/node/containerd.toml"), {{"root", layout::kContainerdRoot},
                                                          {"socket", layout::kContainerdSocket},
                                                          {"pause", draft.cluster.assets->image("pause").reference},
                                                          {"confined", traits.confined ? "true" : "false"},
                                                          {"sharedHost", traits.shared_host ? "true" : "false"},
                                                          {"systemd", traits.systemd ? "true" : "false"},
                                                          {"selinux", traits.selinux ? "true" : "false"},
                                                          {"cniBin", layout::kCniBin},
                                                          {"cniConfig", layout::kCniConfig}});
  ComponentDraft containerd = draft.component("containerd");
  containerd.flag("config", containerd.file("containerd.toml", merge_toml(reach_registries(draft, containerd, ours),
                                                                          draft.spec.containerd.config)));
  containerd.finish({}, {});
}

std::vector<FreeForm> overlays(const Draft& draft, const std::string& component, std::vector<FreeForm> from_spec) {
  if (draft.config.node.traits.shared_host)
    from_spec.insert(from_spec.begin(), overlay(component + "-shared-host.yaml"));
  return from_spec;
}

// The Node has these from its first moment, so it waits for no cloud controller.
void place_node(const Placement& place, ComponentDraft& kubelet, ExtraArgs& extra) {
  if (!place.provider_id.empty()) kubelet.flag("provider-id", place.provider_id);
  Strings labels;
  for (const auto& [key, value] :
       {std::pair{"topology.kubernetes.io/region", place.region}, std::pair{"topology.kubernetes.io/zone", place.zone},
        std::pair{"node.kubernetes.io/instance-type", place.type}}) {
    if (!value.empty()) labels.push_back(fmt::format("{}={}", key, value));
  }
  // The flag adds up when it is repeated.
  if (!labels.empty()) extra["node-labels"].push_back(join(labels, ","));
}

void add_kubelet(Draft& draft) {
  const Spec& spec = draft.spec;
  const Traits& traits = draft.config.node.traits;
  ComponentDraft kubelet = draft.component("kubelet");
  offer_credentials(draft, kubelet);
  // A kubelet that starts gets new tokens for all its pods.
  kubelet.restart_for("service-account", draft.cluster.keys.signer_stamp);
  Json taint_list = Json::array();
  for (const Taint& taint : taints(spec, draft.group)) {
    taint_list.push_back({{"key", taint.key}, {"value", taint.value}, {"effect", taint.effect}});
  }
  const Json values = {{"address", draft.any_address().str()},
                       {"port", spec.kubelet.port},
                       {"authority", kubelet.authority(authority::kKubernetes)},
                       {"certificate", kubelet.certificate("kubelet-server")},
                       {"containerd", layout::kContainerdSocket},
                       {"cgroupDriver", traits.systemd ? "systemd" : "cgroupfs"},
                       {"resolvConf", traits.resolved ? layout::kResolvedUpstreams : "/etc/resolv.conf"},
                       {"staticPods", layout::kStaticPods},
                       {"domain", spec.dns.domain},
                       {"dns", spec.network.dns_service_address().str()},
                       {"featureGates", spec.kubernetes.feature_gates}};
  // They count only when the node registers, so they have a file of their own, whose change restarts nothing.
  draft.config.files.push_back(
      {layout::config_file("kubelet.d/taints.conf"), config_text("kubelet-taints.yaml", {{"taints", taint_list}})});
  const auto patches =
      overlays(draft, "kubelet",
               {reserved_resources(spec, draft.group, traits.size), spec.kubelet.config, draft.group.kubelet.config});
  kubelet.flag("config", kubelet.file("kubelet.yaml", config_text("kubelet.yaml", values, patches)))
      .flag("config-dir", layout::config_file("kubelet.d"))
      .flag("kubeconfig", kubelet.kubeconfig(spec.discovery.api_port))
      .flag("hostname-override", draft.config.node.name)
      .flag("node-ip", join(as_strings(draft.config.node.addresses), ","));
  ExtraArgs extra = draft.group.kubelet.extra_args;
  extra.insert(spec.kubelet.extra_args.begin(), spec.kubelet.extra_args.end());
  place_node(draft.config.node.placement, kubelet, extra);
  kubelet.finish(extra, {Gate::images, Gate::api});
}

void add_kube_proxy(Draft& draft) {
  const Spec& spec = draft.spec;
  ComponentDraft proxy = draft.component("kube-proxy");
  const Json values = {{"kubeconfig", proxy.kubeconfig(spec.discovery.api_port)},
                       {"mode", spec.network.service_proxy == ServiceProxy::nftables ? "nftables" : "iptables"},
                       {"address", draft.any_address().str()},
                       {"health", Endpoint{draft.any_address(), spec.kube_proxy.port}.str()},
                       {"podCIDRs", join(as_strings(spec.network.pod_cidrs), ",")},
                       {"featureGates", spec.kubernetes.feature_gates}};
  auto patches = overlays(draft, "kube-proxy", {spec.kube_proxy.config});
  const Json metrics = {{"metricsBindAddress", Endpoint{draft.any_address(), kKubeProxyMetricsPort}.str()}};
  if (spec.expose_metrics) patches.insert(patches.begin(), {compact(metrics)});
  proxy.flag("config", proxy.file("kube-proxy.yaml", config_text("kube-proxy.yaml", values, patches)));
  proxy.flag("hostname-override", draft.config.node.name);
  proxy.answers_at("http://" + Endpoint{IpAddress::loopback(), spec.kube_proxy.port}.str() + "/livez");
  proxy.finish(spec.kube_proxy.extra_args, {Gate::api});
}

}  // namespace

void add_node_components(Draft& draft) {
  add_containerd(draft);
  add_kubelet(draft);
  if (draft.spec.network.service_proxy != ServiceProxy::none) add_kube_proxy(draft);
}

}  // namespace slipway::render
