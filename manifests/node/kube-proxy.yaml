apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection:
  kubeconfig: ${kubeconfig}
mode: ${mode}
hostnameOverride: ${node}
bindAddress: ${address}
healthzBindAddress: ${health}
clusterCIDR: ${podCIDRs}
featureGates: ${featureGates}
