# Every field, away from its default wherever it can be, with text that a careless writer would change.
apiVersion: slipway/v1
kind: Cluster
metadata: {name: 123}
spec:
  kubernetes:
    version: v1.33.1
    featureGates: {A: true, B: False}
  provider:
    local: {egress: false, apiPort: 16443, nodeCIDRs: [192.168.8.0/24, "fd00:8::/64"]}
  api: {port: 7443, extraSANs: [api.example.com, "::2"]}
  discovery:
    apiPort: 7553
    etcdPort: "3378"
    haproxy: {bindAddress: 0.0.0.0, maxConnections: 10, connectTimeout: 1s500ms, idleTimeout: 7d}
    services:
      - {namespace: infra, name: registry, port: 443, localPort: 5000}
      - {name: web, localPort: 5001}
  network:
    podCIDRs: ["fd00:1::/64", 10.1.0.0/16]
    serviceCIDRs: ["fd00:2::/112", 10.2.0.0/16]
    nodePrefixIPv4: 25
    nodePrefixIPv6: 80
    plugin: builtin
    encapsulation: vxlan
    vxlanPort: 4789
    serviceProxy: iptables
    allowMetadata: true
  dns:
    domain: corp.local
    upstreams: [192.0.2.53, "[2001:db8::53]:5353"]
    extraCorefile: "a.example {\n\tcache # é😀\u00a0\r\n}\n\n"
  etcd:
    version: 3.5.16
    clientPort: 3379
    peerPort: 3380
    extraArgs: {quota-backend-bytes: 8589934592}
  containerd:
    version: 2.1.0
    config: |
      [debug]
        level = "info"
  apiServer:
    extraArgs: {a: [1, no, ""], b: "null", c: " x", d: "a: b #c", e: "~", f: "*", g: "x "}
  controllerManager: {port: 11257, extraArgs: {v: 2}}
  scheduler: {port: 11259, extraArgs: {v: 3}, config: {profiles: [{schedulerName: a}]}}
  kubelet:
    port: 11250
    extraArgs: {v: 4}
    config: {maxPods: 200, a: 0.50, b: "1", c: 0644, d: null, e: "yes", "<<": {}, f: [], g: 1e30, "": "true"}
  kubeProxy: {healthPort: 11256, extraArgs: {v: 5}, config: {kind: KubeProxyConfiguration}}
  security:
    encryption: aescbc
    podSecurity: restricted
    audit: {policyFile: policy.yaml}
    certificateLifetime: 90m
  assets:
    source: https://mirror.example.com/k8s
    overrides:
      - {name: runc, version: 1.2.3}
      - name: kubelet
        version: 1.33.2
        url: file:///builds/kubelet
        sha256: 0123456789ABCDEF0123456789abcdef0123456789abcdef0123456789abcdef
  nodeGroups:
    - {name: control, role: controller, count: 3}
    - name: workers
      count: 0
      labels: {version: 1.30, empty: "", "no": no}
      schedulable: false
      taints: [{key: dedicated, value: batch, effect: NoSchedule}, {key: a, effect: NoExecute}]
      kubelet: {extraArgs: {v: 6}, config: {maxPods: 110}}
  deletionProtection: true
  rollout: {maxUnavailable: 0, maxSurge: 2, drainTimeout: 90s}
  backup: {every: 90m, keep: 7, to: "s3://backups/prod?region=eu-west-1", credentials: {secret: bucket}}
  hooks:
    - {name: prepare, at: afterNode, toVersion: 1.30, run: [./prepare.sh, "a b", 1.10], timeout: 1m, directory: hooks}
  addons:
    - {name: site, manifests: [{url: "https://example.com/a.yaml", sha256: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef}]}
    - {name: extras, channel: "s3://channels/extras", after: [site], retain: true, yieldTo: [tuner], timeout: 90s}
    - name: queue
      namespace: mq
      podSecurity: baseline
      chart: {repository: "https://charts.example.com/", name: queue, version: 1.2.3, credentials: {secret: charts}}
      values: {replicas: 3, tag: 1.10, password: {$file: password.txt}, url: {$join: ["https://", {$cluster: name}]}}
    - {name: ingress, catalog: traefik}
