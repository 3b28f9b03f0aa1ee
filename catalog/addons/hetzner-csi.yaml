summary: Hetzner Cloud volumes
chart:
  repository: https://charts.hetzner.cloud
  name: hcloud-csi
  version: 2.20.2  # the last that supports Kubernetes 1.32
namespace: kube-system
kubernetes: ">=1.32.0 <1.37.0"
after: [hetzner-cloud-controller]
retain: true
proof: dry run
values:
  node: {hostNetwork: true}  # it asks the metadata service, which other pods cannot reach
when:
  - spec: {provider.hetzner: true}
    restart: true
    values:
      controller:
        hcloudToken: {value: {$secret: hetzner-token}}
        tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
      node: {tolerations: [{operator: Exists}]}
