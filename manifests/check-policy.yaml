# How `slipway check` tries NetworkPolicy: on every node, this pod tries to connect until it loses the policy's label.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ${run}
  namespace: slipway-system
  labels: {slipway/check: "${run}"}
spec:
  podSelector:
    matchLabels: {slipway/cut-off: "${run}"}
  policyTypes: [Egress]
---
apiVersion: v1
kind: Pod
metadata:
  name: ${run}-client-${node}
  namespace: slipway-system
  labels: {slipway/check-client: "${run}", slipway/cut-off: "${run}"}
spec:
  nodeName: ${node}
  restartPolicy: Never
  tolerations:
    - operator: Exists
  terminationGracePeriodSeconds: 1
  automountServiceAccountToken: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65535
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: probe
      image: ${image}
      imagePullPolicy: Never
      args: [connect, "${server}"]
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
