# A cluster on hosts that you can reach by SSH. `slipway plan -f FILE` checks them, and `slipway apply -f FILE` builds it.
# `slipway render -f FILE` shows the other fields with their defaults.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: demo
spec:
  deletionProtection: true  # `destroy` refuses until you apply this as false
  kubernetes:
    version: 1.34.3
  provider:
    ssh:
      user: admin  # root, or a user with passwordless sudo
      # identityFile: ~/.ssh/id_ed25519
  # api:
  #   virtualIP: {addresses: [192.0.2.100/24]}
  nodeGroups:
    - name: control
      role: controller
      hosts:  # 1, 3 or 5
        - {name: control-a, address: 192.0.2.11}
        - {name: control-b, address: 192.0.2.12}
        - {name: control-c, address: 192.0.2.13}
    - name: workers
      role: worker
      hosts:
        - {name: worker-a, address: 192.0.2.21}
        - {name: worker-b, address: 192.0.2.22}
