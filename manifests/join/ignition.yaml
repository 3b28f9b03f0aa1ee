ignition: {version: "3.3.0"}
storage:
  files:
    - path: /etc/slipway-join.sh
      mode: 384  # 0600
      contents: {source: "data:;base64,${script}"}
systemd:
  units:
    - name: slipway-join.service
      enabled: true
      contents: |
        [Unit]
        Description=Join the Kubernetes cluster
        Wants=network-online.target
        After=network-online.target
        ConditionPathExists=/etc/slipway-join.sh

        [Service]
        Type=oneshot
        ExecStart=/bin/sh /etc/slipway-join.sh
        ExecStartPost=/bin/rm /etc/slipway-join.sh

        [Install]
        WantedBy=multi-user.target
