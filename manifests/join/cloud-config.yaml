write_files:
  - path: /run/slipway-join.sh
    permissions: "0600"
    encoding: b64
    content: ${script}
runcmd:
  - [sh, /run/slipway-join.sh]
