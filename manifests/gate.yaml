# A node that was changed must run this pod, and the pod must reach a Service, before the rollout goes on.
apiVersion: v1
kind: Pod
metadata:
  name: gate-${node}
  namespace: slipway-system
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
      args: [connect, "${service}"]
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
