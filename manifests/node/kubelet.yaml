apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: ${address}
port: ${port}
readOnlyPort: 0
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: true}
  x509:
    clientCAFile: ${authority}
authorization: {mode: Webhook}
tlsCertFile: ${certificate}
tlsPrivateKeyFile: ${certificate}
containerRuntimeEndpoint: unix://${containerd}
cgroupDriver: ${cgroupDriver}
resolvConf: ${resolvConf}
staticPodPath: ${staticPods}
clusterDomain: ${domain}
clusterDNS: ["${dns}"]
featureGates: ${featureGates}
serializeImagePulls: false
# The default lies under /usr, which may be read-only.
volumePluginDir: /var/lib/kubelet/volume-plugins
