summary: Web interface to OpenSearch
chart: {repository: "https://opensearch-project.github.io/helm-charts", name: opensearch-dashboards, version: 3.6.0}
namespace: opensearch
podSecurity: restricted
needs: [opensearch]
proof: dry run
values:
  resources: {limits: {cpu: "1", memory: 1Gi}}  # the chart's limit is a tenth of a core
  podSecurityContext: {seccompProfile: {type: RuntimeDefault}}
  securityContext: {allowPrivilegeEscalation: false}
when:
  - given: {opensearchAccount: false}
    values:
      opensearchAccount: {secret: opensearch-dashboards-login}
    objects:
      - apiVersion: v1
        kind: Secret
        metadata: {name: opensearch-dashboards-login}
        stringData:
          username: kibanaserver
          password: {$password: opensearch-dashboards}
          cookie: {$password: opensearch-dashboards-cookie}
