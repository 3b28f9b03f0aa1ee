# A cluster on this machine. Build it with `slipway apply -f FILE`.
# `slipway render -f FILE` shows the other fields with their defaults.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: demo
spec:
  kubernetes:
    version: 1.34.3
  provider:
    local:
      egress: true  # false seals the cluster: no route off this machine
  nodeGroups:
    - name: control
      role: controller
      count: 1  # 3 or 5 for high availability
    - name: workers
      role: worker
      count: 2
      # labels: {tier: general}
      # taints: [{key: dedicated, value: batch, effect: NoSchedule}]
