import json
import time

import pytest

from ..support.cli import until
from ..support.cluster import pod

PKI = "/etc/slipway/pki"


def http_status(cluster, node, url, authority, *options):
    curl = ["curl", "-s", "-m", "20", "-o", "/dev/null", "-w", "%{http_code}", "--cacert", f"{PKI}/{authority}-ca.crt"]
    return int(cluster.on(node, *curl, *options, url, code=None).stdout)


def as_component(cluster, node, certificate, *args, code=None):
    pem = f"{PKI}/{certificate}.pem"
    flags = ["--server=https://127.0.0.1:6553", f"--certificate-authority={PKI}/kubernetes-ca.crt"]
    return cluster.on(node, "kubectl", *flags, f"--client-certificate={pem}", f"--client-key={pem}", *args, code=code)


def test_anonymous_callers_get_the_health_paths_and_nothing_else(cluster):
    wanted = {"/readyz": 200, "/livez": 200, "/healthz": 200, "/version": 401, "/api/v1/nodes": 401, "/metrics": 401}
    api = "https://127.0.0.1:6553"
    assert {path: http_status(cluster, "workers-1", api + path, "kubernetes") for path in wanted} == wanted


def test_a_kubelet_serves_with_a_ca_signed_certificate_and_refuses_anonymous_callers(cluster):
    assert http_status(cluster, "workers-1", f"https://{cluster.address('workers-2')}:10250/pods", "kubernetes") == 401


def test_etcd_takes_only_certificates_of_its_own_authority(cluster):
    def attempt(port, *options):
        return http_status(
            cluster, "control-1", f"https://{cluster.address('control-2')}:{port}/version", "etcd", *options
        )

    assert attempt(2379, "--cert", f"{PKI}/agent-etcd-client.pem") == 200
    for port in (2379, 2380):
        assert attempt(port) == attempt(port, "--cert", f"{PKI}/kubelet.pem") == 0


def test_a_secret_is_encrypted_in_etcd_and_its_body_is_not_audited(cluster):
    cluster.kubectl("create", "secret", "generic", "vault", "--from-literal=password=hunter2hunter2")
    pem = f"{PKI}/agent-etcd-client.pem"
    etcdctl = f"etcdctl --endpoints=https://127.0.0.1:2378 --cacert={PKI}/etcd-ca.crt --cert={pem} --key={pem}"
    stored = cluster.shell("control-1", f"{etcdctl} get /registry/secrets/default/vault | tr -cd '[:print:]'")
    assert "k8s:enc:secretbox:v1:" in stored
    assert "hunter2" not in stored

    def audit():
        return "".join(cluster.log(f"control-{n}", "audit") for n in (1, 2, 3))

    until(lambda: '"name":"vault"' in audit(), "the write is audited")
    text = audit()
    assert "aHVudGVyMmh1bnRlcjI" not in text
    events = [json.loads(line) for line in text.splitlines()]
    assert {event["level"] for event in events if event.get("objectRef", {}).get("resource") == "secrets"} == {
        "Metadata"
    }
    assert not [event for event in events if "/leases" in event["requestURI"] or "/readyz" in event["requestURI"]]


def test_privileged_pods_are_refused_outside_kube_system(cluster):
    privileged = json.dumps(pod("root", "workers-1", securityContext={"privileged": True}))
    create = ("create", "--dry-run=server", "-f", "-")
    assert 'violates PodSecurity "baseline' in cluster.kubectl(*create, stdin=privileged, code=1).stderr
    cluster.kubectl("-n", "kube-system", *create, stdin=privileged)


def test_only_groups_are_bound_to_cluster_admin(cluster):
    bindings = cluster.get("clusterrolebindings,rolebindings", "-A")["items"]
    subjects = [
        who for binding in bindings if binding["roleRef"]["name"] == "cluster-admin" for who in binding["subjects"]
    ]
    assert sorted((who["kind"], who["name"]) for who in subjects if "slipway:admin:" not in who["name"]) == [
        ("Group", "slipway:admins"),
        ("Group", "slipway:stewards"),
        ("Group", "system:masters"),
    ]


@pytest.mark.parametrize(
    ("certificate", "user"),
    [
        ("kubelet", "system:node:control-1"),
        ("kube-proxy", "system:kube-proxy"),
        ("kube-scheduler", "system:kube-scheduler"),
        ("kube-controller-manager", "system:kube-controller-manager"),
        ("agent-client", "slipway:agent:control-1"),
        ("steward", "slipway:steward:control-1"),
    ],
)
def test_each_component_has_its_own_identity(cluster, certificate, user):
    who = json.loads(as_component(cluster, "control-1", certificate, "auth", "whoami", "-o", "json", code=0).stdout)
    assert who["status"]["userInfo"]["username"] == user
    assert "system:masters" not in who["status"]["userInfo"]["groups"]


def test_a_node_can_neither_change_another_nor_give_itself_a_role(cluster):
    def patch(node, label):
        body = json.dumps({"metadata": {"labels": {label: ""}}})
        return as_component(cluster, "workers-1", "kubelet", "patch", "node", node, "-p", body, "--dry-run=server")

    assert patch("workers-1", "harmless").returncode == 0
    assert "Forbidden" in patch("workers-2", "harmless").stderr
    assert "not allowed to modify labels" in patch("workers-1", "node-role.kubernetes.io/control-plane").stderr


def test_agents_and_coredns_may_read_only_what_they_need(cluster):
    def may(user, *what):
        who = [f"--as={user}"] + (["--as-group=slipway:agents"] if "agent" in user else [])
        return cluster.kubectl("auth", "can-i", *who, *what, code=None).stdout.startswith("yes")

    agent, coredns = "slipway:agent:workers-1", "system:serviceaccount:kube-system:coredns"
    assert may(agent, "watch", "configmaps", "-n", "slipway-system")
    assert not may(agent, "patch", "configmaps", "-n", "slipway-system")
    assert not may(agent, "watch", "nodes")
    assert may(coredns, "watch", "services", "-A")
    assert not may(coredns, "get", "secrets", "-n", "kube-system")


def test_the_aggregation_layer_is_configured(cluster):
    data = cluster.get("configmap", "-n", "kube-system", "extension-apiserver-authentication")["data"]
    assert json.loads(data["requestheader-allowed-names"]) == ["front-proxy-client"]
    assert data["requestheader-client-ca-file"].strip() == cluster.record["authorities"]["front-proxy"].strip()


def test_an_agent_obeys_no_caller_but_an_operator(cluster):
    def call(method, path, *options):
        url = f"https://{cluster.address('control-1')}:6554{path}"
        return http_status(cluster, "workers-1", url, "agents", "-X", method, *options)

    assert call("GET", "/v1/challenge") == 200
    assert call("GET", "/v1/status") == call("PUT", "/v1/config", "-d", "{}") == 403
    assert call("GET", "/v1/status", "--cert", f"{PKI}/agent.pem") == 0
    observer = json.loads((cluster.slipway.state / "clusters/demo/observer.json").read_text())["content"]["agents"]
    cluster.shell("workers-1", "cat > /tmp/observer.pem", stdin=observer["certificate"] + observer["key"])
    assert call("GET", "/v1/status", "--cert", "/tmp/observer.pem") == 200
    assert call("PUT", "/v1/config", "-d", "{}", "--cert", "/tmp/observer.pem") == 403


def test_keys_stay_where_they_are_needed(cluster):
    def key_files(node):
        return set(cluster.shell(node, f"cd {PKI}; ls | grep '[.]key$' || true").split())

    assert key_files("workers-1") == set()
    authorities = {f"{name}-ca.key" for name in ("kubernetes", "front-proxy", "etcd", "agents")}
    assert key_files("control-1") == authorities | {"service-account.key"}
    node_key = cluster.shell("workers-1", "sed -n 2p /var/lib/slipway/node.key").strip()
    assert not [path for path in cluster.slipway.state.rglob("*.json") if node_key in path.read_text()]
    assert cluster.shell("control-1", "find /etc/slipway/pki -type f -perm /077") == ""


def test_certificates_are_valid_on_a_host_whose_clock_is_two_minutes_behind(cluster):
    issued = int(cluster.shell("control-1", "stat -c %Y /var/lib/slipway/node.key"))
    assert issued <= time.time()
    for certificate, authority in (("kube-apiserver", "kubernetes"), ("etcd-peer", "etcd"), ("agent", "agents")):
        verify = ["openssl", "verify", "-attime", issued - 120, "-CAfile", f"{PKI}/{authority}-ca.crt"]
        assert cluster.on("control-1", *verify, f"{PKI}/{certificate}.pem").stdout.endswith("OK\n")
