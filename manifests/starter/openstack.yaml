# A cluster on OpenStack. `slipway plan -f FILE` shows what would be made, and `slipway apply -f FILE` makes it.
# Credentials come from the OS_ variables, or from the entry of clouds.yaml that `cloud` names.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: demo
spec:
  deletionProtection: true  # `destroy` refuses until you apply this as false
  kubernetes:
    version: 1.34.3
  provider:
    openstack:
      externalNetwork: public
      authorizedKeys: []  # add the line of your ~/.ssh/id_ed25519.pub, which can then recover the cluster alone
      access:
        ssh: [192.0.2.0/24]  # where Slipway runs from; the API is open to the same
      machine:
        type: m1.medium
        image: debian-12
        bootVolume: 50Gi
  nodeGroups:
    - name: control
      role: controller
      count: 3  # 1, 3 or 5
      machine: {etcdVolume: 20Gi}
    - name: workers
      role: worker
      count: 2
