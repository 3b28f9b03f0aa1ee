# Three controllers and two workers on this machine: sudo slipway apply -f examples/local.yaml
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: demo
spec:
  kubernetes:
    version: 1.34.3
  provider:
    local:
      egress: false # no route off this machine
  nodeGroups:
    - {name: control, role: controller, count: 3}
    - {name: workers, role: worker, count: 2}
