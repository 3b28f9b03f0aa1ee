# A cluster on Azure. `slipway plan -f FILE` shows what would be made, and `slipway apply -f FILE` makes it.
# Credentials come from `az login`, or the ARM_ variables.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: demo
spec:
  deletionProtection: true  # `destroy` refuses until you apply this as false
  kubernetes:
    version: 1.34.3
  provider:
    azure:
      region: westeurope
      zones: ["1", "2", "3"]
      authorizedKeys: []  # add the line of your ~/.ssh/id_ed25519.pub, which can then recover the cluster alone
      access:
        ssh: [192.0.2.0/24]  # where Slipway runs from; the API is open to the same
      machine:
        type: Standard_D2s_v5
        image: Canonical:ubuntu-24_04-lts:server:latest
        bootVolume: 50Gi
  nodeGroups:
    - name: control
      role: controller
      count: 3  # 1, 3 or 5
      machine: {etcdVolume: 20Gi}
    - name: workers
      role: worker
      count: 2
