# What enforcing NetworkPolicy in the built-in pod network needs. The steward watches Pods only while a policy exists.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "slipway:policy-publisher"}
rules:
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods, namespaces], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "slipway:policy-publishers"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "slipway:policy-publisher"}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "slipway:stewards"}
---
# A node asks which policies there are before it starts a pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "slipway:policy-enforcer"}
rules:
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "slipway:policy-enforcers"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "slipway:policy-enforcer"}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "slipway:agents"}
