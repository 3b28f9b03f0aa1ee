apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens:
  - token: "${token}"
certificateKey: "${certificateKey}"
localAPIEndpoint:
  advertiseAddress: ${address}
nodeRegistration:
  criSocket: unix:///run/containerd/containerd.sock
patches:
  directory: /opt/kubeadm/patches
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v${kubernetes}
controlPlaneEndpoint: 127.0.0.1:6553
# Slipway's kind of key. The default, RSA, is slower to make.
encryptionAlgorithm: ECDSA-P256
networking:
  podSubnet: 10.244.0.0/16
  serviceSubnet: 10.96.0.0/16
etcd:
  local:
    imageTag: ${etcd}-0
dns:
  imageTag: v${coredns}
controllerManager:
  extraArgs:
    # The default lies under /usr, which is read-only.
    - {name: flex-volume-plugin-dir, value: /var/lib/kubelet/volume-plugins}
---
# What Slipway's kubelets also need on machines that share the host's kernel and disk.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
failSwapOn: false
failCgroupV1: false
evictionHard:
  memory.available: 100Mi
  nodefs.available: 0%
  nodefs.inodesFree: 0%
  imagefs.available: 0%
imageGCHighThresholdPercent: 100
oomScoreAdj: 0
volumePluginDir: /var/lib/kubelet/volume-plugins
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: nftables
conntrack: {maxPerCore: 0}
oomScoreAdj: 0
