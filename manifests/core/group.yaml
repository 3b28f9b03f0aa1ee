# The labels of a group's nodes. The steward puts back any that goes missing.
apiVersion: v1
kind: ConfigMap
metadata:
  name: group-${group}
  namespace: slipway-system
  labels: {slipway/group: "${group}"}
data:
  labels: ${labels}
