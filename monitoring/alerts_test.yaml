# For `promtool test rules`. In each test, something that is well stands beside something that is not. Time starts at 0.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a component that stays down is reported, and a restart is not
    interval: 1m
    input_series:
      - {series: 'slipway_component_running{node="a",component="etcd"}', values: 0+0x10}
      - {series: 'slipway_component_running{node="b",component="etcd"}', values: 1 1 1 1 1 0 0 1}
    alert_rule_test:
      - eval_time: 6m
        alertname: SlipwayComponentDown
        exp_alerts:
          - exp_labels: {severity: critical, node: a, component: etcd}
            exp_annotations: {summary: "etcd on a is not running; see `slipway status`."}

  - name: a crash loop is reported, and the three restarts of a rotation are not
    interval: 1m
    input_series:
      - {series: 'slipway_component_restarts_total{node="a",component="kubelet"}', values: 0+2x15}
      - {series: 'slipway_component_restarts_total{node="b",component="kubelet"}', values: 0 0 1 2 3x11}
    alert_rule_test:
      - eval_time: 15m
        alertname: SlipwayComponentRestarting
        exp_alerts:
          - exp_labels: {severity: warning, node: a, component: kubelet}
            exp_annotations: {summary: "kubelet on a keeps restarting; see `slipway node logs`."}

  - name: only a lasting problem of the agent is reported
    interval: 1m
    input_series:
      - {series: 'slipway_agent_problems{node="a"}', values: 1x20}
      - {series: 'slipway_agent_problems{node="b"}', values: 0+0x10 1x9}
    alert_rule_test:
      - eval_time: 20m
        alertname: SlipwayAgentFailing
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: "The agent on a cannot do all of its work; see `slipway status`."}

  - name: a certificate with less than a sixth left is reported, and one that is only due is not
    interval: 1m
    input_series:
      - {series: 'slipway_certificate_lifetime_seconds{node="a"}', values: 60000x5}
      - {series: 'slipway_certificate_expiry_timestamp_seconds{node="a",certificate="etcd"}', values: 9000x5}
      - {series: 'slipway_certificate_expiry_timestamp_seconds{node="a",certificate="kubelet"}', values: 19000x5}
    alert_rule_test:
      - eval_time: 5m
        alertname: SlipwayCertificateNotRenewed
        exp_alerts:
          - exp_labels: {severity: critical, node: a, certificate: etcd}
            exp_annotations: {summary: The etcd certificate of a was not renewed.}

  - name: an authority is reported once, 180 days ahead
    interval: 1m
    input_series:
      - {series: 'slipway_authority_expiry_timestamp_seconds{cluster_id="c",node="a",authority="etcd"}', values: 15000000x1}
      - {series: 'slipway_authority_expiry_timestamp_seconds{cluster_id="c",node="b",authority="etcd"}', values: 15000000x1}
      - {series: 'slipway_authority_expiry_timestamp_seconds{cluster_id="c",node="a",authority="agents"}', values: 16000000x1}
    alert_rule_test:
      - eval_time: 1m
        alertname: SlipwayAuthorityExpiring
        exp_alerts:
          - exp_labels: {severity: warning, cluster_id: c, authority: etcd}
            exp_annotations: {summary: "The etcd authority expires within 180 days; `slipway rotate ca` replaces it."}

  - name: a late backup is reported, but not another controller's old one, nor a cluster with no schedule
    interval: 1m
    input_series:
      - {series: 'slipway_backup_interval_seconds{cluster_id="late",node="a"}', values: 600x40}
      - {series: 'slipway_backup_timestamp_seconds{cluster_id="late",node="a"}', values: 60x40}
      - {series: 'slipway_backup_interval_seconds{cluster_id="well",node="a"}', values: 600x40}
      - {series: 'slipway_backup_timestamp_seconds{cluster_id="well",node="a"}', values: 0+0x40}
      - {series: 'slipway_backup_timestamp_seconds{cluster_id="well",node="b"}', values: 0+60x40}
      - {series: 'slipway_backup_interval_seconds{cluster_id="none",node="a"}', values: 0+0x40}
      - {series: 'slipway_backup_timestamp_seconds{cluster_id="none",node="a"}', values: 0+0x40}
    alert_rule_test:
      - {eval_time: 20m, alertname: SlipwayBackupOverdue}
      - eval_time: 40m
        alertname: SlipwayBackupOverdue
        exp_alerts:
          - exp_labels: {severity: critical, cluster_id: late}
            exp_annotations: {summary: "Cluster late has missed a scheduled backup; see `slipway status`."}

  - name: the warning of etcd's size comes before its alarm
    interval: 1m
    input_series:
      - {series: 'slipway_etcd_quota_bytes{cluster_id="c",node="a"}', values: 1000x30}
      - {series: 'slipway_etcd_size_bytes{cluster_id="c",node="a"}', values: 700+10x30}
      - {series: 'slipway_etcd_full{cluster_id="c",node="a"}', values: 0+0x29 1}
    alert_rule_test:
      - {eval_time: 10m, alertname: SlipwayEtcdNearQuota}
      - eval_time: 20m
        alertname: SlipwayEtcdNearQuota
        exp_alerts:
          - exp_labels: {severity: warning, cluster_id: c, node: a}
            exp_annotations: {summary: etcd on a is past 80% of its quota.}
      - {eval_time: 20m, alertname: SlipwayEtcdFull}
      - eval_time: 30m
        alertname: SlipwayEtcdFull
        exp_alerts:
          - exp_labels: {severity: critical, cluster_id: c}
            exp_annotations: {summary: "The etcd of cluster c is at its quota, and refuses writes."}

  - name: an apiserver that a node cannot reach is reported, and a Service's pod is not
    interval: 1m
    input_series:
      - {series: 'slipway_backends{node="a",frontend="api"}', values: 3x6}
      - {series: 'slipway_backends_healthy{node="a",frontend="api"}', values: 2x6}
      - {series: 'slipway_backends{node="a",frontend="etcd"}', values: 3x6}
      - {series: 'slipway_backends_healthy{node="a",frontend="etcd"}', values: 3x6}
      - {series: 'slipway_backends{node="a",frontend="web"}', values: 3x6}
      - {series: 'slipway_backends_healthy{node="a",frontend="web"}', values: 2x6}
    alert_rule_test:
      - eval_time: 6m
        alertname: SlipwayBackendDown
        exp_alerts:
          - exp_labels: {severity: warning, node: a, frontend: api}
            exp_annotations: {summary: a does not reach every server of api.}

  - name: a node whose Services are dead is reported, and one failed probe is not
    interval: 1m
    input_series:
      - {series: 'slipway_probe_success{node="a",target="services"}', values: 0x4}
      - {series: 'slipway_probe_success{node="a",target="api"}', values: 1 1 1 0 1}
    alert_rule_test:
      - eval_time: 3m
        alertname: SlipwayProbeFailing
        exp_alerts:
          - exp_labels: {severity: critical, node: a, target: services}
            exp_annotations: {summary: The services probe of a fails.}
