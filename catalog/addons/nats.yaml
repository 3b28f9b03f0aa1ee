summary: Message broker with JetStream
chart: {repository: "https://nats-io.github.io/k8s/helm/charts", name: nats, version: 2.14.2}
namespace: nats
podSecurity: baseline
after: [local-path, aws-ebs-csi, azure-disk-csi, cinder-csi, gce-disk-csi, hetzner-csi, scaleway-csi, kube-prometheus-stack]
retain: true
proof: run
values:
  config:
    cluster: {routeURLs: {k8sClusterDomain: {$cluster: dnsDomain}}}
    jetstream: {enabled: true}
when:
  # Unless the operator has said who may connect.
  - given: {config.merge.authorization: false, config.merge.accounts: false, config.merge.operator: false,
      config.resolver.enabled: false}
    values:
      config:
        merge: {authorization: {user: nats, password: << $NATS_PASSWORD >>}}
        cluster: {routeURLs: {user: route, password: {$password: nats-route}}}
      container:
        env: {NATS_PASSWORD: {valueFrom: {secretKeyRef: {name: nats-login, key: quoted}}}}
      natsBox: {contexts: {default: {merge: {user: nats, password: {$password: nats}}}}}
    objects:
      - apiVersion: v1
        kind: Secret
        metadata: {name: nats-login}
        stringData:
          username: nats
          password: {$password: nats}
          quoted: {$join: ['"', {$password: nats}, '"']}  # NATS parses a variable, and would take a digit for a number
  - {with: kube-prometheus-stack, values: {promExporter: {enabled: true, podMonitor: {enabled: true}}}}
