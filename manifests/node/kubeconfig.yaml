apiVersion: v1
kind: Config
clusters:
  - name: default
    cluster:
      server: ${server}
      certificate-authority: ${authority}
users:
  - name: default
    user:
      client-certificate: ${certificate}
      client-key: ${certificate}
contexts:
  - name: default
    context: {cluster: default, user: default}
current-context: default
