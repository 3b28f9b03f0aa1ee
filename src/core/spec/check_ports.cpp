#include <map>

#include "core/spec/binding.h"
#include "core/spec/checks.h"

namespace slipway::spec {

// A controller runs every one of these, so all must differ. The VXLAN port is UDP, and clashes with none.
void check_ports(const Review& review) {
  static const std::map<int, std::string_view> fixed = {{kAgentPort, "Slipway's agent"},
                                                        {10248, "the kubelet's health check"},
                                                        {kKubeProxyMetricsPort, "kube-proxy's metrics"}};
  std::map<int, std::string> path_by_port;
  const auto claim = [&](const std::string& path, int port) {
    if (!review.sound(path)) return;
    const std::string number = std::to_string(port);
    if (const auto owner = fixed.find(port); owner != fixed.end()) {
      review.findings.add(review.at(path), "{} clashes with the fixed port of {}; choose another",
                          review.cite(path, number), owner->second);
    } else if (const auto [first, is_free] = path_by_port.emplace(port, path); !is_free) {
      review.findings.add(review.at(path, first->second), "{} clashes with {}; give each a port of its own",
                          review.cite(path, number), review.cite(first->second, number));
    }
  };

  const Spec& spec = review.spec;
  if (spec.expose_metrics) path_by_port[kEtcdMetricsPort] = "spec.exposeMetrics";
  claim("spec.api.port", spec.api.port);
  claim("spec.discovery.apiPort", spec.discovery.api_port);
  claim("spec.discovery.etcdPort", spec.discovery.etcd_port);
  claim("spec.etcd.clientPort", spec.etcd.client_port);
  claim("spec.etcd.peerPort", spec.etcd.peer_port);
  claim("spec.controllerManager.port", spec.controller_manager.port);
  claim("spec.scheduler.port", spec.scheduler.port);
  claim("spec.kubelet.port", spec.kubelet.port);
  claim("spec.kubeProxy.healthPort", spec.kube_proxy.port);
  for (size_t i = 0; i < spec.discovery.services.size(); ++i) {
    claim(item_path("spec.discovery.services", i) + ".localPort", spec.discovery.services[i].local_port);
  }
}

}  // namespace slipway::spec
