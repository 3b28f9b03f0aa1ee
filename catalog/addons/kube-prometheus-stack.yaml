summary: Prometheus, Alertmanager and Grafana
chart: {repository: "https://prometheus-community.github.io/helm-charts", name: kube-prometheus-stack, version: 88.5.3}
namespace: monitoring
podSecurity: privileged  # the node exporter uses the host's network, processes and paths
kubernetes: ">=1.25.0"
after: [local-path, aws-ebs-csi, azure-disk-csi, cinder-csi, gce-disk-csi, hetzner-csi, scaleway-csi]
proof: dry run
values:
  # Each of these also turns off its rules and dashboards.
  kubeEtcd: {enabled: false}
  kubeControllerManager: {enabled: false}
  kubeScheduler: {enabled: false}
  kubeProxy: {enabled: false}
  grafana: {adminPassword: {$password: grafana}}
  prometheusOperator: {clusterDomain: {$cluster: dnsDomain}}
  prometheus:
    prometheusSpec:
      # Select those of every add-on, not only the ones with this release's label.
      serviceMonitorSelectorNilUsesHelmValues: false
      podMonitorSelectorNilUsesHelmValues: false
      ruleSelectorNilUsesHelmValues: false
      probeSelectorNilUsesHelmValues: false
      scrapeConfigSelectorNilUsesHelmValues: false
      resources: {requests: {cpu: 100m, memory: 512Mi}}
when:
  - given: {prometheus.prometheusSpec.storageSpec: false}
    values:
      prometheus:
        prometheusSpec:
          retentionSize: 16GB  # it leaves room for the write-ahead log and for compaction
          storageSpec:
            volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}}
  - given: {alertmanager.alertmanagerSpec.storage: false}
    values:
      alertmanager:
        alertmanagerSpec:
          storage:  # for its silences
            volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - {nodes: 10, values: {prometheus: {prometheusSpec: {resources: {requests: {cpu: 500m, memory: 2Gi}}}}}}
  - {nodes: 50, values: {prometheus: {prometheusSpec: {resources: {requests: {cpu: "1", memory: 6Gi}}}}}}
  - {nodes: 200, values: {prometheus: {prometheusSpec: {resources: {requests: {cpu: "2", memory: 16Gi}}}}}}
  - {spec: {provider.existing: false}, values: {kubelet: {serviceMonitor: {insecureSkipVerify: false}}}}
  # No Service can select a host process, so these are found by their nodes.
  - spec: {exposeMetrics: true}
    values:
      kubeEtcd: &host {enabled: true, service: {enabled: false}, serviceMonitor: {enabled: false}}
      kubeControllerManager: *host
      kubeScheduler: *host
      prometheus:
        prometheusSpec:
          additionalScrapeConfigs:
            - &etcd
              job_name: kube-etcd
              kubernetes_sd_configs: &controllers
                - {role: node, selectors: [{role: node, label: node-role.kubernetes.io/control-plane}]}
              relabel_configs:
                - {source_labels: [__address__], regex: '(.+):\d+', target_label: __address__, replacement: "$1:2381"}
            - &manager
              job_name: kube-controller-manager
              kubernetes_sd_configs: *controllers
              scheme: https
              tls_config: &tls {ca_file: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt}
              authorization: &token {credentials_file: /var/run/secrets/kubernetes.io/serviceaccount/token}
              relabel_configs:
                - source_labels: [__address__]
                  regex: '(.+):\d+'
                  target_label: __address__
                  replacement: {$join: ["$1:", {$spec: controllerManager.port}]}
            - &scheduler
              job_name: kube-scheduler
              kubernetes_sd_configs: *controllers
              scheme: https
              tls_config: *tls
              authorization: *token
              relabel_configs:
                - source_labels: [__address__]
                  regex: '(.+):\d+'
                  target_label: __address__
                  replacement: {$join: ["$1:", {$spec: scheduler.port}]}
            - &agent
              job_name: slipway
              kubernetes_sd_configs: [{role: node}]
              scheme: https
              tls_config: {insecure_skip_verify: true}  # pods do not have the agents' authority; no credential is sent
              relabel_configs:
                - {source_labels: [__address__], regex: '(.+):\d+', target_label: __address__, replacement: "$1:6554"}
  - spec: {exposeMetrics: true, network.serviceProxy: [nftables, iptables]}
    values:
      kubeProxy: *host
      prometheus:
        prometheusSpec:
          additionalScrapeConfigs:
            - *etcd
            - *manager
            - *scheduler
            - *agent
            - job_name: kube-proxy
              kubernetes_sd_configs: [{role: node}]
              relabel_configs:
                - {source_labels: [__address__], regex: '(.+):\d+', target_label: __address__, replacement: "$1:10249"}
