# A node that was removed may still run, with certificates that have not expired. It can write nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slipway-removed-nodes}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*/*"]}
  matchConditions:
    - {name: removed, expression: "has(request.userInfo.groups) && request.userInfo.groups.exists(name, name in ${groups})"}
  validations:
    - {expression: "false", reason: Forbidden, message: this node was removed from the cluster}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slipway-removed-nodes}
spec:
  policyName: slipway-removed-nodes
  validationActions: [Deny]
