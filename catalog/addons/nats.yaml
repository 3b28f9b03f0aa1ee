summary: Message broker with JetStream
chart: {repository: "https://nats-io.github.io/k8s/helm/charts", name: nats, version: 2.14.2}
namespace: nats
podSecurity: baseline
after: [local-path, aws-ebs-csi, azure-disk-csi, cinder-csi, gce-disk-csi, hetzner-csi, scaleway-csi, kube-prometheus-stack]
retain: true
proof: run
values:
  config:
    cluster: {routeURLs: {k8sClusterDomain: {$cluster: dnsDomain}}}
    jetstream: {enabled: true}
when:
  - {with: kube-prometheus-stack, values: {promExporter: {enabled: true, podMonitor: {enabled: true}}}}
