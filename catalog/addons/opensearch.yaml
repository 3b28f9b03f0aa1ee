summary: Search and log store
chart: {repository: "https://opensearch-project.github.io/helm-charts", name: opensearch, version: 3.6.0}
namespace: opensearch
podSecurity: restricted
after: [local-path, aws-ebs-csi, azure-disk-csi, cinder-csi, gce-disk-csi, hetzner-csi, scaleway-csi]
retain: true
proof: dry run
values:
  envFrom: [{secretRef: {name: opensearch-admin}}]
  extraEnvs: [{name: node.store.allow_mmap, value: "false"}]  # or it needs the host's vm.max_map_count raised
  resources: {requests: {cpu: 250m, memory: 1Gi}}  # the chart asks for less memory than its heap
  persistence: {enableInitChown: false}  # runs as root, and fsGroup does the same
  podSecurityContext: {seccompProfile: {type: RuntimeDefault}}
  securityContext: {allowPrivilegeEscalation: false}
  extraObjects:
    - apiVersion: v1
      kind: Secret
      metadata: {name: opensearch-admin}
      stringData:
        # It refuses a password that has no capital or no symbol.
        OPENSEARCH_INITIAL_ADMIN_PASSWORD: {$join: ["Os-", {$password: opensearch}]}
when:
  # In place of upstream's demo certificates and users, whose keys are public, unless the operator has their own.
  - given: {securityConfig: false}
    values:
      envFrom: [{secretRef: {name: opensearch-admin}}, {secretRef: {name: opensearch-security}}]
      securityConfig: {internalUsersSecret: opensearch-users}
      secretMounts: [{name: certificates, secretName: opensearch-certificates, path: /usr/share/opensearch/config/certificates}]
      config:
        opensearch.yml: |
          cluster.name: opensearch-cluster
          network.host: 0.0.0.0
          transport.ssl.enforce_hostname_verification: false
          plugins.security:
            ssl.transport:
              pemcert_filepath: certificates/tls.crt
              pemkey_filepath: certificates/tls.key
              pemtrustedcas_filepath: certificates/ca.crt
            ssl.http:
              enabled: true
              pemcert_filepath: certificates/tls.crt
              pemkey_filepath: certificates/tls.key
              pemtrustedcas_filepath: certificates/ca.crt
            nodes_dn: [CN=opensearch]
            authcz.admin_dn: [CN=opensearch-admin]
            allow_default_init_securityindex: true
            restapi.roles_enabled: [all_access, security_rest_api_access]
            system_indices.enabled: true
    objects:
      - apiVersion: v1
        kind: Secret
        metadata: {name: opensearch-security}
        stringData:
          DISABLE_INSTALL_DEMO_CONFIG: "true"
          DASHBOARDS_PASSWORD: {$password: opensearch-dashboards}
      - apiVersion: v1
        kind: Secret
        metadata: {name: opensearch-users}
        stringData:
          # The security plugin hashes each variable as it loads this.
          internal_users.yml: |
            _meta: {type: internalusers, config_version: 2}
            admin: {hash: "${envbc.OPENSEARCH_INITIAL_ADMIN_PASSWORD}", reserved: true, backend_roles: [admin]}
            kibanaserver: {hash: "${envbc.DASHBOARDS_PASSWORD}", reserved: true}
      - apiVersion: v1
        kind: Secret
        metadata: {name: opensearch-certificates}
        stringData:
          tls.crt: {$privateCertificate: opensearch, names: &names [opensearch-cluster-master, localhost], part: certificate}
          tls.key: {$privateCertificate: opensearch, names: *names, part: key}
          ca.crt: {$privateCertificate: opensearch, names: *names, part: ca}
          admin.crt: {$privateCertificate: opensearch, names: *names, part: adminCertificate}
          admin.key: {$privateCertificate: opensearch, names: *names, part: adminKey}
