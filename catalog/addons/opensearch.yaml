summary: Search and log store
chart: {repository: "https://opensearch-project.github.io/helm-charts", name: opensearch, version: 3.6.0}
namespace: opensearch
podSecurity: restricted
after: [local-path, aws-ebs-csi, azure-disk-csi, cinder-csi, gce-disk-csi, hetzner-csi, scaleway-csi]
retain: true
warning: it starts with upstream's demo certificates and users, whose keys are public; set securityConfig before it holds data
proof: dry run
values:
  extraObjects:
    - apiVersion: v1
      kind: Secret
      metadata: {name: opensearch-admin}
      stringData:
        # It refuses a password that has no capital or no symbol.
        OPENSEARCH_INITIAL_ADMIN_PASSWORD: {$join: ["Os-", {$password: opensearch}]}
  envFrom: [{secretRef: {name: opensearch-admin}}]
  extraEnvs: [{name: node.store.allow_mmap, value: "false"}]  # or it needs the host's vm.max_map_count raised
  resources: {requests: {cpu: 250m, memory: 1Gi}}  # the chart asks for less memory than its heap
  persistence: {enableInitChown: false}  # runs as root, and fsGroup does the same
  podSecurityContext: {seccompProfile: {type: RuntimeDefault}}
  securityContext: {allowPrivilegeEscalation: false}
