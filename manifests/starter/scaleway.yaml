# A cluster on Scaleway. `slipway plan -f FILE` shows what would be made, and `slipway apply -f FILE` makes it.
# Credentials come from the SCW_ variables, or Scaleway's config file.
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
    scaleway:
      region: fr-par
      zones: [fr-par-1, fr-par-2]
      authorizedKeys: []  # add the line of your ~/.ssh/id_ed25519.pub, which can then recover the cluster alone
      access:
        ssh: [192.0.2.0/24]  # where Slipway runs from; the API is open to the same
      machine:
        type: PRO2-XXS
        image: debian_bookworm
        bootVolume: 50Gi
  nodeGroups:
    - name: control
      role: controller
      count: 3  # 1, 3 or 5
      machine: {etcdVolume: 20Gi}
    - name: workers
      role: worker
      count: 2
