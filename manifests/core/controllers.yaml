# The controllers' addresses, from the roster. Every agent points its HAProxy at these.
apiVersion: v1
kind: ConfigMap
metadata:
  name: controllers
  namespace: slipway-system
  labels: {slipway/table: controllers}
data: ${addresses}
