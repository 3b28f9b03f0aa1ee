# What `slipway check` runs: this pod on every node, behind this Service.
apiVersion: v1
kind: Service
metadata:
  name: ${run}
  namespace: slipway-system
  labels: {slipway/check: "${run}"}
spec:
  selector: {slipway/check: "${run}"}
  ipFamilyPolicy: PreferDualStack
  ports:
    - {port: 80, targetPort: 7007}
---
apiVersion: v1
kind: Pod
metadata:
  name: ${run}-${node}
  namespace: slipway-system
  labels: {slipway/check: "${run}"}
spec:
  nodeName: ${node}
  tolerations:
    - operator: Exists
  # A check that is interrupted leaves nothing running for long.
  activeDeadlineSeconds: 900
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
      args: [serve, "7007"]
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
