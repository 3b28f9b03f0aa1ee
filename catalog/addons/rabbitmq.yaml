summary: AMQP message broker
chart: {repository: "oci://registry-1.docker.io/cloudpirates", name: rabbitmq, version: 0.21.18}
namespace: rabbitmq
podSecurity: restricted
kubernetes: ">=1.24.0"
after: [local-path, aws-ebs-csi, azure-disk-csi, cinder-csi, gce-disk-csi, hetzner-csi, scaleway-csi, kube-prometheus-stack]
retain: true
proof: dry run
values:
  clusterDomain: {$cluster: dnsDomain}
  image: {imagePullPolicy: IfNotPresent}  # the chart pins it by digest
  auth:
    password: {$password: rabbitmq}
    erlangCookie: {$password: rabbitmq-cookie}
when:
  - {with: kube-prometheus-stack, values: {metrics: {enabled: true, serviceMonitor: {enabled: true}}}}
