"""One controller gets its first worker, and then changes that need more than a restart. In order."""

import json

import pytest

from ..support.admission import dead_webhook, installed, refusal_of_a_users_write, webhook_on_loopback
from ..support.cli import Slipway, until
from ..support.editing import Edited, budget, deployment

PINNED = {"cpuManagerPolicy": "static", "reservedSystemCPUs": "0"}
BROKEN_RUNC = '[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]\nBinaryName = "/bin/false"\n'
# It serves until its input ends.
INJECTOR = """
import base64, http.server, json, ssl, sys, threading

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        answer = review["response"] = {"uid": request["uid"], "allowed": True}
        if request.get("subResource") == "eviction":
            answer |= {"allowed": False, "status": {"code": 429, "message": "still migrating"}}
        elif request["operation"] == "CREATE":
            patch = [{"op": "add", "path": "/spec/containers/-", "value": {"name": "sidecar", "image": "absent"}}]
            answer |= {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

server = http.server.ThreadingHTTPServer(("127.0.0.1", 9444), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("/tmp/hook.crt", "/tmp/hook.key")
server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print("listening")
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("foresight"))
    try:
        yield Edited(slipway, "ahead")
    finally:
        slipway.destroy_all()


def on_workers(cluster, config, **control):
    return {"nodeGroups": cluster.groups(workers={"kubelet": {"config": config}}, control=control)}


def cpu_policy(cluster):
    return json.loads(cluster.shell("workers-1", "cat /var/lib/kubelet/cpu_manager_state"))["policyName"]


def test_the_first_worker_taints_the_controller_as_the_plan_said(cluster):
    groups = [*cluster.groups(), {"name": "workers"}]
    said = cluster.change(nodeGroups=groups).stderr
    assert "taint node-role.kubernetes.io/control-plane: (none) -> NoSchedule" in said
    assert said.count("nodeGroups[workers].count: (none) -> 1") == 1
    assert [taint["effect"] for taint in cluster.nodes()["control-1"]["spec"]["taints"]] == ["NoSchedule"]


def test_pods_with_nowhere_to_go_are_foreseen_unless_the_plan_makes_room(cluster):
    cluster.load_toolbox()
    cluster.create(deployment("web", 3), budget("web", minAvailable=2))
    cluster.kubectl("wait", "--for=jsonpath={.status.currentHealthy}=3", "pdb/web", "--timeout=180s")
    edit = on_workers(cluster, PINNED)
    (warning,) = (line for line in cluster.plan(**edit)["warnings"] if "nowhere" in line)
    assert warning.startswith("3 pods on workers-1 have nowhere to go")
    assert "PodDisruptionBudget default/web will therefore stop the drain" in warning
    for room in edit | {"rollout": {"maxSurge": 1}}, on_workers(cluster, PINNED, schedulable=True):
        assert not any("nowhere" in line for line in cluster.plan(**room)["warnings"])
    assert "has nowhere to go: 0/2 nodes" in cluster.attempt(code=1, **edit, rollout={"drainTimeout": "15s"})
    cluster.kubectl("delete", "pdb/web")


def test_a_cpu_manager_policy_that_fails_its_trial_is_undone_with_its_checkpoint(cluster):
    # This kubelet starts, and writes its checkpoint, but can give no pod a resolver.
    edit = on_workers(cluster, PINNED | {"resolvConf": "/no/such/file"})
    said = cluster.attempt("--timeout=60s", code=1, **edit)
    assert "open /no/such/file" in said
    assert "its previous config is back" in said
    assert (cpu_policy(cluster), cluster.cordoned()) == ("none", set())


def test_one_that_works_is_applied_after_a_drain_that_a_dead_webhook_does_not_stop(cluster):
    cluster.kubectl("rollout", "status", "deployment/web", "--timeout=180s")
    before = {pod["metadata"]["name"] for pod in cluster.get("pods")["items"]}
    with installed(cluster, dead_webhook("Validating", "configmaps", "nodes", "pods/eviction")):
        cluster.change(**on_workers(cluster, PINNED, schedulable=True))
        (webhook,) = cluster.get("validatingwebhookconfiguration", "validating")["webhooks"]
        assert [condition["name"] for condition in webhook["matchConditions"]] == ["slipway/own-writes"]
    assert cpu_policy(cluster) == "static"
    assert {pod["spec"]["nodeName"] for pod in cluster.get("pods")["items"]} == {"control-1"}
    assert before.isdisjoint(pod["metadata"]["name"] for pod in cluster.get("pods")["items"])


def test_a_webhook_that_hangs_for_longer_than_a_request_waits_is_passed_too(cluster):
    hanging = webhook_on_loopback("Validating", 9443, "nodes", timeoutSeconds=15)
    with cluster.dropping("control-1", "tcp dport 9443"):
        cluster.create(hanging)
        try:
            cluster.change(nodeGroups=cluster.groups(workers={"labels": {"tier": "gold"}}))
        finally:
            cluster.kubectl("delete", "validatingwebhookconfiguration", "validating")
    assert cluster.nodes()["workers-1"]["metadata"]["labels"]["tier"] == "gold"


def test_a_working_webhook_adds_no_sidecar_to_the_test_pod_and_its_refusal_of_an_eviction_is_obeyed(cluster):
    cluster.shell(
        "control-1",
        "openssl req -config /dev/null -x509 -newkey rsa:2048 -nodes -subj /CN=hook "
        "-addext subjectAltName=IP:127.0.0.1 -keyout /tmp/hook.key -out /tmp/hook.crt",
    )
    webhook = webhook_on_loopback("Mutating", 9444, "pods", "pods/eviction")
    webhook["webhooks"][0]["clientConfig"]["caBundle"] = cluster.shell("control-1", "base64 -w0 /tmp/hook.crt")
    server = cluster.spawn("node", "exec", "control-1", "--", "/usr/bin/python3", "-uc", INJECTOR)
    try:
        assert server.stdout.readline() == "listening\n"
        cluster.create(webhook)
        dry_run = ["run", "mine", "--image=a", "--dry-run=server", "-o", "jsonpath={.spec.containers[*].name}"]
        until(lambda: "sidecar" in cluster.kubectl(*dry_run).stdout, "the webhook is called")
        cluster.change(kubeProxy={"extraArgs": {"v": "1"}})
        assert "sidecar" in cluster.kubectl(*dry_run).stdout
        edit = {"kubelet": {"config": {"topologyManagerPolicy": "best-effort"}}, "rollout": {"drainTimeout": "5s"}}
        assert "denied the request: still migrating" in cluster.attempt(code=1, **edit)
    finally:
        cluster.kubectl("delete", "mutatingwebhookconfiguration", "mutating", "--ignore-not-found")
        server.communicate(timeout=60)
    cluster.change()


def test_a_change_of_cgroups_reboots_the_node(cluster):
    cluster.shell("workers-1", "touch /run/before-the-reboot")
    cluster.change(**on_workers(cluster, PINNED | {"kubeletCgroups": "/slipway/kubelet"}))
    cluster.on("workers-1", "test", "-e", "/run/before-the-reboot", code=1)
    cluster.await_health()


def test_a_runtime_that_cannot_start_the_test_pod_fails_the_trial_with_the_pods_event(cluster):
    said = cluster.attempt("--timeout=30m", code=1, containerd={"config": BROKEN_RUNC})
    assert "cannot start pod slipway-system/gate-control-1 on control-1: FailedCreatePodSandBox" in said
    assert "its previous config is back" in said
    cluster.change()


def test_a_restore_gets_past_a_dead_webhook_that_is_in_the_backup(cluster):
    cluster.kubectl("create", "configmap", "kept")
    with installed(cluster, dead_webhook("Validating", "*")):
        cluster.run("backup", "create")
        cluster.run("restore", "latest", "--yes")
        assert "failed calling webhook" in refusal_of_a_users_write(cluster)
        cluster.get("configmap", "kept")
        cluster.await_health()


def test_a_new_cluster_whose_runc_cannot_start_a_pod_fails_with_the_pods_event(slipway):
    file = slipway.write_spec("stuck", containerd={"config": BROKEN_RUNC})
    said = slipway.run("apply", "-f", file, "--yes", "--timeout=30m", code=1).stderr
    assert "error: the container runtime cannot start pod kube-system/coredns-" in said
    assert "OCI runtime create failed" in said
    slipway.run("apply", "-f", slipway.write_spec("stuck"), "--yes")
