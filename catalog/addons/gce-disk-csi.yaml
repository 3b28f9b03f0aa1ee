summary: GCE persistent disks
version: v1.17.4
manifests:
  - url: https://raw.githubusercontent.com/kubernetes-sigs/gcp-compute-persistent-disk-csi-driver/v1.17.4/deploy/kubernetes/base/controller/cluster_setup.yaml
    sha256: 128820a283dcfccdbf4a66b82d972b8d165a2013289314988f870cfd45a5eab7
  - url: https://raw.githubusercontent.com/kubernetes-sigs/gcp-compute-persistent-disk-csi-driver/v1.17.4/deploy/kubernetes/base/controller/controller.yaml
    sha256: a41352443473986718e935f0df828de21f566a327f15980dd611d256533c0acd
  - url: https://raw.githubusercontent.com/kubernetes-sigs/gcp-compute-persistent-disk-csi-driver/v1.17.4/deploy/kubernetes/base/controller/v1_csidriver.yaml
    sha256: 0d88939b5339d9918cb2c56ee42a29e1b5c44931c81b7353688644a08030aa5e
  - url: https://raw.githubusercontent.com/kubernetes-sigs/gcp-compute-persistent-disk-csi-driver/v1.17.4/deploy/kubernetes/base/node_linux/node.yaml
    sha256: 6e4ee56af7650c4c7fd902da9fb4353c8d64b4c25c3ccb187f0639642299d3bc
namespace: gce-pd-csi-driver
podSecurity: privileged
kubernetes: ">=1.32.0"
retain: true
proof: dry run
images:  # upstream leaves the tags to Kustomize
  gke.gcr.io/gcp-compute-persistent-disk-csi-driver: registry.k8s.io/cloud-provider-gcp/gcp-compute-persistent-disk-csi-driver:v1.17.4
  registry.k8s.io/sig-storage/csi-provisioner: registry.k8s.io/sig-storage/csi-provisioner:v5.1.0
  registry.k8s.io/sig-storage/csi-attacher: registry.k8s.io/sig-storage/csi-attacher:v4.4.3
  registry.k8s.io/sig-storage/csi-resizer: registry.k8s.io/sig-storage/csi-resizer:v1.12.0
  registry.k8s.io/sig-storage/csi-snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v7.0.2
  registry.k8s.io/sig-storage/csi-node-driver-registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.9.3
values:
  serviceAccountKey: null
when:
  - given: {serviceAccountKey: true}
    objects:
      - {apiVersion: v1, kind: Secret, metadata: {name: cloud-sa}, stringData: {cloud-sa.json: {$value: serviceAccountKey}}}
  - spec: {provider.gce: true}
    given: {serviceAccountKey: false}
    values: {serviceAccountKey: ""}
    patches:
      # With no key it uses its machine's account.
      - object: Deployment csi-gce-pd-controller
        patch:
          - {op: test, path: /spec/template/spec/volumes/1/name, value: cloud-sa-volume}
          - {op: remove, path: /spec/template/spec/volumes/1}
          - {op: remove, path: /spec/template/spec/containers/4/volumeMounts/1}
          - {op: remove, path: /spec/template/spec/containers/4/env}
  - spec: {provider.gce: true}
    values: {diskType: pd-balanced}
    patches:
      - object: Deployment csi-gce-pd-controller
        patch:
          - {op: add, path: /spec/strategy, value: {type: Recreate}}  # it has host ports, and there may be one controller
          - {op: add, path: /spec/template/spec/nodeSelector/node-role.kubernetes.io~1control-plane, value: ""}
          - {op: add, path: /spec/template/spec/tolerations, value: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]}
          # The resizer would wait for a beta API that is off.
          - {op: test, path: /spec/template/spec/containers/2/args/6, value: --feature-gates=VolumeAttributesClass=true}
          - {op: remove, path: /spec/template/spec/containers/2/args/6}
    objects:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: gce-disk, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
        provisioner: pd.csi.storage.gke.io
        parameters: {type: {$value: diskType}}
        volumeBindingMode: WaitForFirstConsumer
        allowVolumeExpansion: true
