# A cluster on Hetzner Cloud. `slipway plan -f FILE` shows what would be made, and `slipway apply -f FILE` makes it.
# Credentials come from HCLOUD_TOKEN.
# This module is unverified: it has never been run.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: demo
spec:
  deletionProtection: true  # `destroy` refuses until you apply this as false
  kubernetes:
    version: 1.34.3
  provider:
    hetzner:
      region: eu-central
      zones: [fsn1, nbg1, hel1]
      authorizedKeys: []  # add the line of your ~/.ssh/id_ed25519.pub, which can then recover the cluster alone
      access:
        ssh: [192.0.2.0/24]  # where Slipway runs from
        api: [0.0.0.0/0]  # its load balancers filter nothing
      machine:
        type: cpx32
        image: debian-12
  nodeGroups:
    - name: control
      role: controller
      count: 3  # 1, 3 or 5
      machine: {etcdVolume: 20Gi}
    - name: workers
      role: worker
      count: 2
