apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection:
  kubeconfig: ${kubeconfig}
mode: ${mode}
bindAddress: ${address}
healthzBindAddress: ${health}
clusterCIDR: ${podCIDRs}
# Its syncs send only what changed, and the default of a second would hold up every new endpoint.
nftables: {minSyncPeriod: 100ms}
featureGates: ${featureGates}
