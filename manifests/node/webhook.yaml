apiVersion: v1
kind: Config
clusters:
  - name: default
    cluster:
      server: ${server}
      certificate-authority-data: ${authority}
users:
  - name: default
    user: {}
contexts:
  - name: default
    context: {cluster: default, user: default}
current-context: default
