// The components that only controllers run.
#include <array>

#include "base/json.h"
#include "core/data/embedded.h"
#include "core/model/layout.h"
#include "core/render/draft.h"
#include "core/render/template.h"

namespace slipway::render {
namespace {

using namespace authority;

// For TLS 1.2. kubelet.yaml has the same.
constexpr const char* kCiphers =
    "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,"
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,"
    "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305";

std::string url(const IpAddress& address, int port) { return "https://" + Endpoint{address, port}.str(); }

void serve_with(ComponentDraft& component, const std::string& certificate) {
  component.flag("tls-cert-file", component.certificate(certificate));
  component.flag("tls-private-key-file", component.certificate(certificate));
}

void set_feature_gates(ComponentDraft& component, const Spec& spec) {
  Strings gates;
  for (const auto& [name, on] : spec.kubernetes.feature_gates) gates.push_back(name + (on ? "=true" : "=false"));
  if (!gates.empty()) component.flag("feature-gates", join(gates, ","));
}

// The flags that found a cluster are not here: the agent adds them once, when it is told to.
void add_etcd(Draft& draft) {
  const EtcdSpec& spec = draft.spec.etcd;
  ComponentDraft etcd = draft.component("etcd");
  const std::string client_url = url(draft.address(), spec.client_port);
  const std::string peer_url = url(draft.address(), spec.peer_port);
  etcd.flag("name", draft.config.node.name)
      .flag("data-dir", layout::kEtcdData)
      .flag("listen-client-urls", url(IpAddress::loopback(), spec.client_port) + "," + client_url)
      .flag("advertise-client-urls", client_url)
      .flag("listen-peer-urls", peer_url)
      .flag("initial-advertise-peer-urls", peer_url)
      .flag("logger", "zap")
      .flag("pre-vote", "true")
      .flag("snapshot-count", 10000);
  for (const std::string prefix : {"", "peer-"}) {
    const std::string certificate = etcd.certificate(prefix.empty() ? "etcd-server" : "etcd-peer");
    etcd.flag(prefix + "cert-file", certificate)
        .flag(prefix + "key-file", certificate)
        .flag(prefix + "trusted-ca-file", etcd.authority(kEtcd))
        .flag(prefix + "client-cert-auth", "true");
  }
  const bool renamed = draft.cluster.assets->program("etcd").version >= Version{3, 6, 0};
  etcd.flag(renamed ? "watch-progress-notify-interval" : "experimental-watch-progress-notify-interval", "5s");
  if (draft.spec.expose_metrics)
    etcd.flag("listen-metrics-urls", "http://" + Endpoint{draft.address(), kEtcdMetricsPort}.str());
  etcd.finish(spec.extra_args, {});
}

void secure_apiserver(ComponentDraft& api, const Spec& spec) {
  const SecuritySpec& security = spec.security;
  const char* level = std::array{"baseline", "restricted", "privileged"}.at(static_cast<size_t>(security.pod_security));
  const std::string policy = security.audit.policy_file ? security.audit.policy_file->content
                                                        : std::string(embedded("manifests/node/audit-policy.yaml"));
  api.flag("client-ca-file", api.authority(kKubernetes))
      .flag("enable-admission-plugins", "NodeRestriction")
      .flag("admission-control-config-file",
            api.file("admission.yaml", config_text("admission.yaml", {{"level", level}})))
      .flag("audit-policy-file", api.file("audit-policy.yaml", policy))
      .flag("audit-log-path", layout::log_file("audit"))
      .flag("audit-log-maxsize", 100)
      .flag("audit-log-maxbackup", 10)
      .flag("audit-log-maxage", 30)
      .flag("service-account-issuer", "https://kubernetes.default.svc." + spec.dns.domain)
      .flag("service-account-key-file", service_account_keys_path())
      .flag("service-account-signing-key-file", service_account_key_path())
      .flag("encryption-provider-config", encryption_config_path())
      .flag("tls-cipher-suites", kCiphers)
      .flag("profiling", "false");
}

void add_apiserver(Draft& draft) {
  const Spec& spec = draft.spec;
  ComponentDraft api = draft.component("kube-apiserver");
  serve_with(api, "kube-apiserver");
  secure_apiserver(api, spec);
  api.restart_for("service-account", draft.cluster.keys.service_account_stamp);
  api.restart_for("encryption", draft.cluster.keys.encryption_stamp);
  add_identity(spec, api);
  set_feature_gates(api, spec);
  api.flag("advertise-address", draft.address().str())
      .flag("bind-address", draft.any_address().str())
      .flag("secure-port", spec.api.port)
      .flag("service-cluster-ip-range", join(as_strings(spec.network.service_cidrs), ","))
      .flag("allow-privileged", "true")
      .flag("etcd-servers", url(IpAddress::loopback(), spec.discovery.etcd_port))
      .flag("etcd-cafile", api.authority(kEtcd))
      .flag("etcd-certfile", api.certificate("kube-apiserver-etcd-client"))
      .flag("etcd-keyfile", api.certificate("kube-apiserver-etcd-client"))
      .flag("kubelet-preferred-address-types", "InternalIP")
      .flag("kubelet-certificate-authority", api.authority(kKubernetes))
      .flag("kubelet-client-certificate", api.certificate("kube-apiserver-kubelet-client"))
      .flag("kubelet-client-key", api.certificate("kube-apiserver-kubelet-client"))
      .flag("requestheader-client-ca-file", api.authority(kFrontProxy))
      .flag("requestheader-allowed-names", "front-proxy-client")
      .flag("requestheader-username-headers", "X-Remote-User")
      .flag("requestheader-group-headers", "X-Remote-Group")
      .flag("requestheader-extra-headers-prefix", "X-Remote-Extra-")
      .flag("proxy-client-cert-file", api.certificate("front-proxy-client"))
      .flag("proxy-client-key-file", api.certificate("front-proxy-client"));
  // On SIGTERM it fails /readyz and goes on serving, so that every HAProxy has stopped sending to it before it goes.
  api.flag("shutdown-delay-duration", "5s").flag("shutdown-watch-termination-grace-period", "2s");
  // Spreads HTTP/2 clients out again after a restart.
  api.flag("goaway-chance", "0.001");
  api.answers_at(url(IpAddress::loopback(), spec.api.port) + "/readyz");
  api.finish(spec.api_server.extra_args, {Gate::etcd});
}

// What the controller-manager and the scheduler share. Both use their own node's apiserver, so they never meet an
// older one. Returns the kubeconfig's path.
std::string join_local_apiserver(ComponentDraft& component, const Draft& draft, const ComponentSpec& own) {
  const Spec& spec = draft.spec;
  std::string kubeconfig = component.kubeconfig(spec.api.port);
  set_feature_gates(component, spec);
  component.flag("authentication-kubeconfig", kubeconfig)
      .flag("authorization-kubeconfig", kubeconfig)
      .flag("bind-address", (spec.expose_metrics ? draft.any_address() : IpAddress::loopback()).str())
      .flag("secure-port", own.port);
  component.answers_at(url(IpAddress::loopback(), own.port) + "/healthz");
  return kubeconfig;
}

void add_controller_manager(Draft& draft) {
  const NetworkSpec& network = draft.spec.network;
  ComponentDraft manager = draft.component("kube-controller-manager");
  serve_with(manager, "kube-controller-manager-server");
  manager.flag("kubeconfig", join_local_apiserver(manager, draft, draft.spec.controller_manager))
      .flag("cluster-name", draft.spec.name)
      .flag("controllers", "*,tokencleaner")
      .flag("allocate-node-cidrs", "true")
      .flag("cluster-cidr", join(as_strings(network.pod_cidrs), ","))
      .flag("service-cluster-ip-range", join(as_strings(network.service_cidrs), ","))
      .flag("root-ca-file", manager.authority(kKubernetes))
      .flag("cluster-signing-cert-file", layout::authority_key(kKubernetes))
      .flag("cluster-signing-key-file", layout::authority_key(kKubernetes))
      .flag("service-account-private-key-file", service_account_key_path())
      .flag("use-service-account-credentials", "true")
      .flag("terminated-pod-gc-threshold", 1000)
      .flag("flex-volume-plugin-dir", "/var/lib/kubelet/volume-plugins")
      // At the default of 20 a second, making each controller's service account holds up the start for seconds.
      .flag("kube-api-qps", 100)
      .flag("kube-api-burst", 200)
      .flag("profiling", "false");
  if (of_family(network.pod_cidrs, Family::ipv4)) manager.flag("node-cidr-mask-size-ipv4", network.node_prefix_ipv4);
  if (of_family(network.pod_cidrs, Family::ipv6)) manager.flag("node-cidr-mask-size-ipv6", network.node_prefix_ipv6);
  manager.restart_for("service-account", draft.cluster.keys.signer_stamp);
  manager.finish(draft.spec.controller_manager.extra_args, {Gate::local_apiserver});
}

void add_scheduler(Draft& draft) {
  const ComponentSpec& own = draft.spec.scheduler;
  ComponentDraft scheduler = draft.component("kube-scheduler");
  serve_with(scheduler, "kube-scheduler-server");
  const Json values = {{"kubeconfig", join_local_apiserver(scheduler, draft, own)}};
  scheduler.flag("config", scheduler.file("kube-scheduler.yaml", config_text("scheduler.yaml", values, {own.config})));
  scheduler.finish(own.extra_args, {Gate::local_apiserver});
}

}  // namespace

std::string service_account_key_path() { return layout::config_file("pki/service-account.key"); }

std::string service_account_keys_path() { return layout::config_file("pki/service-account.keys"); }
std::string encryption_config_path() { return layout::config_file("encryption.yaml"); }

void add_control_plane(Draft& draft) {
  add_etcd(draft);
  add_apiserver(draft);
  add_controller_manager(draft);
  add_scheduler(draft);
}

}  // namespace slipway::render
