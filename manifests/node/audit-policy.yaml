# The first rule that matches decides.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  # The apiserver's own reads of its caches.
  - level: None
    users: ["system:apiserver"]
    verbs: [get, list, watch]
  # Who touched a credential is always recorded, and the credential never is.
  - level: Metadata
    resources:
      - group: ""
        resources: [secrets, serviceaccounts/token]
      - group: authentication.k8s.io
        resources: [tokenreviews]
  # Health checks and discovery.
  - level: None
    nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/version", "/metrics", "/openapi*", "/api", "/api/*", "/apis", "/apis/*"]
  # Heartbeats and events.
  - level: None
    resources:
      - group: coordination.k8s.io
        resources: [leases]
      - group: ""
        resources: [events]
      - group: events.k8s.io
  # The cluster's own parts reading it, and nodes reporting status.
  - level: None
    users: ["system:kube-controller-manager", "system:kube-scheduler", "system:kube-proxy"]
    verbs: [get, list, watch]
  - level: None
    userGroups: ["system:nodes", "system:serviceaccounts:kube-system", "slipway:agents", "slipway:stewards", "slipway:observers"]
    verbs: [get, list, watch]
  - level: None
    userGroups: ["system:nodes"]
    resources:
      - group: ""
        resources: [nodes/status, pods/status]
  # A change to who may do what is kept whole.
  - level: Request
    verbs: [create, update, patch, delete, deletecollection]
    resources:
      - group: rbac.authorization.k8s.io
  - level: Metadata
