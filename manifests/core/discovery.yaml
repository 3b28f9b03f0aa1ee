# Lets agents follow the Services under discovery.services. It is cluster-wide because their namespaces need not exist
# yet, and it is applied only when there are any.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "slipway:discovery"}
rules:
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [""], resources: [services], resourceNames: "${services}", verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "slipway:discovery"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "slipway:discovery"}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "slipway:agents"}
