# A cluster on Google Compute Engine. `slipway plan -f FILE` shows what would be made, and `slipway apply -f FILE` makes it.
# Credentials come from Google's application default credentials.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: demo
spec:
  deletionProtection: true  # `destroy` refuses until you apply this as false
  kubernetes:
    version: 1.34.3
  provider:
    gce:
      project: my-project
      region: europe-west1
      zones: [europe-west1-b, europe-west1-c, europe-west1-d]
      authorizedKeys: []  # add the line of your ~/.ssh/id_ed25519.pub, which can then recover the cluster alone
      access:
        ssh: [192.0.2.0/24]  # where Slipway runs from; the API is open to the same
      machine:
        type: e2-standard-2
        image: ubuntu-os-cloud/ubuntu-2404-lts-amd64
        bootVolume: 50Gi
  nodeGroups:
    - name: control
      role: controller
      count: 3  # 1, 3 or 5
      machine: {etcdVolume: 20Gi}
    - name: workers
      role: worker
      count: 2
