# Prometheus rules for the metrics that each agent serves. `slipway status` warns at the same thresholds.
groups:
  - name: slipway
    rules:
      - alert: SlipwayComponentDown
        expr: slipway_component_running == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.component }} on {{ $labels.node }} is not running; see `slipway status`."

      # A rotation or an upgrade restarts each up to three times.
      - alert: SlipwayComponentRestarting
        expr: increase(slipway_component_restarts_total[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.component }} on {{ $labels.node }} keeps restarting; see `slipway node logs`."

      - alert: SlipwayAgentFailing
        expr: slipway_agent_problems > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.node }} cannot do all of its work; see `slipway status`."

      # Renewal has begun by the time that a third is left.
      - alert: SlipwayCertificateNotRenewed
        expr: >
          slipway_certificate_expiry_timestamp_seconds - time()
          < ignoring (certificate) group_left slipway_certificate_lifetime_seconds / 6
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.certificate }} certificate of {{ $labels.node }} was not renewed."

      - alert: SlipwayAuthorityExpiring
        expr: min by (cluster_id, authority) (slipway_authority_expiry_timestamp_seconds) - time() < 180 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.authority }} authority expires within 180 days; `slipway rotate ca` replaces it."

      # One controller at a time makes them, so the others' times are old.
      - alert: SlipwayBackupOverdue
        expr: >
          time() - max by (cluster_id) (slipway_backup_timestamp_seconds)
          > 2 * (max by (cluster_id) (slipway_backup_interval_seconds) > 0) + 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Cluster {{ $labels.cluster_id }} has missed a scheduled backup; see `slipway status`."

      - alert: SlipwayEtcdNearQuota
        expr: slipway_etcd_size_bytes > 0.8 * slipway_etcd_quota_bytes
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "etcd on {{ $labels.node }} is past 80% of its quota."

      - alert: SlipwayEtcdFull
        expr: max by (cluster_id) (slipway_etcd_full) == 1
        labels: {severity: critical}
        annotations:
          summary: "The etcd of cluster {{ $labels.cluster_id }} is at its quota, and refuses writes."

      - alert: SlipwayBackendDown
        expr: slipway_backends_healthy{frontend=~"api|etcd"} < slipway_backends
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} does not reach every server of {{ $labels.frontend }}."

      - alert: SlipwayProbeFailing
        expr: slipway_probe_success == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.target }} probe of {{ $labels.node }} fails."
