apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
discovery:
  bootstrapToken:
    apiServerEndpoint: 127.0.0.1:6553
    token: "${token}"
    # The CA does not exist yet when this file is written.
    unsafeSkipCAVerification: true
nodeRegistration:
  criSocket: unix:///run/containerd/containerd.sock
controlPlane:
  certificateKey: "${certificateKey}"
  localAPIEndpoint:
    advertiseAddress: ${address}
