# A cluster on AWS. `slipway plan -f FILE` shows what would be made, and `slipway apply -f FILE` makes it.
# Credentials come from AWS's usual variables and files.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: demo
spec:
  deletionProtection: true  # `destroy` refuses until you apply this as false
  kubernetes:
    version: 1.34.3
  provider:
    aws:
      region: eu-west-1
      zones: [eu-west-1a, eu-west-1b, eu-west-1c]
      authorizedKeys: []  # add the line of your ~/.ssh/id_ed25519.pub, which can then recover the cluster alone
      access:
        ssh: [192.0.2.0/24]  # where Slipway runs from; the API is open to the same
      machine:
        type: m6i.large
        image: 099720109477/ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-*
        bootVolume: 50Gi
  nodeGroups:
    - name: control
      role: controller
      count: 3  # 1, 3 or 5
      machine: {etcdVolume: 20Gi}
    - name: workers
      role: worker
      count: 2
