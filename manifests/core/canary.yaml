# `slipway backup verify` reads this back, to show that a backup's keys open its Secrets.
apiVersion: v1
kind: Secret
metadata:
  name: ${name}
  namespace: slipway-system
data:
  text: ${text}
