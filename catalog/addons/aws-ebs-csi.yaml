summary: AWS EBS volumes
chart: {repository: "https://kubernetes-sigs.github.io/aws-ebs-csi-driver", name: aws-ebs-csi-driver, version: 2.64.0}
namespace: kube-system
kubernetes: ">=1.17.0"
after: [aws-cloud-controller]
retain: true
proof: dry run
values:
  controller: {k8sTagClusterId: {$cluster: name}}
  node: {enableWindows: false}
  defaultStorageClass: {enabled: true}
  helmTester: {enabled: false}  # its test hook is upstream's whole end-to-end suite
when:
  - given: {defaultStorageClass: false}
    patches:
      # The chart has no value for this.
      - object: StorageClass ebs-csi-default-sc
        patch: [{op: add, path: /parameters, value: {encrypted: "true"}}]
  - spec: {provider.aws: true}
    values:
      controller:
        k8sTagClusterId: {$cluster: cloud.prefix}
        region: {$spec: provider.aws.region}
        replicaCount: 1  # it has a host port, and there may be one controller
        nodeSelector: {node-role.kubernetes.io/control-plane: ""}
        tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
      node:
        metadataSources: kubernetes
        reservedVolumeAttachments: 3  # the boot, etcd and container volumes, which a Node does not tell of
    patches:
      # The role's credentials are one hop away, and the chart has no value for this.
      - object: Deployment ebs-csi-controller
        patch: [{op: add, path: /spec/template/spec/hostNetwork, value: true}]
