apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
enableProfiling: false
clientConnection:
  kubeconfig: ${kubeconfig}
