# What the upgrade benchmark sends its requests to.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: echo
          image: PROBE_IMAGE
          args: [serve, "7007"]
          readinessProbe:
            tcpSocket: {port: 7007}
            periodSeconds: 1
          # The graceful stop: it serves on while every node takes it out of the Service.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports:
    - {port: 80, targetPort: 7007}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: web}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: bench}
