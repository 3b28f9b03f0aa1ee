import base64
import json

from ..support.api import Api, no_failed_request
from ..support.cli import until
from ..support.editing import deployment
from ..support.faults import disk
from ..support.runbook import follow

SPEC = {"controllers": 3, "workers": 2}
SECRET = "/api/v1/namespaces/default/secrets/a"


def certificates(cluster):
    return {path: path.read_text() for path in cluster.folder.glob("machines/*/root/etc/slipway/pki/*.pem")}


def authorities(cluster, node):
    return (disk(cluster, node) / "etc/slipway/pki/kubernetes-ca.crt").read_text().count("BEGIN CERTIFICATE")


def is_valid(cluster, token):
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": token}}
    answer = cluster.kubectl("create", "-f", "-", "-o=json", stdin=json.dumps(review)).stdout
    return json.loads(answer)["status"].get("authenticated", False)


def issuer(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["iss"]


def test_rotating_everything_fails_no_request_and_the_old_credentials_then_do(cluster):
    cluster.kubectl("create", "secret", "generic", "a", "--from-literal=word=open")
    cluster.create(deployment("web", 2))
    cluster.kubectl("wait", "--for=condition=Available", "deployment/web", "--timeout=120s")
    old_certificates = certificates(cluster)
    old_admin = Api(cluster.run("kubeconfig").stdout)
    old_token = cluster.kubectl("create", "token", "default").stdout.strip()
    assert is_valid(cluster, old_token)
    assert old_admin.ask("GET", SECRET)[0] == 200

    with no_failed_request(cluster, SECRET, "/api/v1/nodes"):
        follow(cluster.slipway, "A key has leaked")

    assert Api((cluster.slipway.folder / "prod.kubeconfig").read_text()).ask("GET", SECRET)[0] == 200
    old_admin.context.load_verify_locations(disk(cluster, "control-1") / "etc/slipway/pki/kubernetes-ca.crt")
    assert old_admin.ask("GET", SECRET)[0] == 401
    assert not is_valid(cluster, old_token)
    assert issuer(cluster.kubectl("create", "token", "default").stdout) == issuer(old_token)
    assert not set(certificates(cluster).values()) & set(old_certificates.values())
    cluster.await_check()
    assert cluster.steps() == []


def test_the_authorities_rotate_through_kills_and_wait_for_a_worker_that_is_off_and_for_pods(cluster):
    cluster.kubectl("delete", "deployment/web")
    cluster.start_pod("bare", "workers-1")
    cluster.run("node", "drain", "workers-2")
    cluster.run("node", "stop", "workers-2")
    for moment in ("control-2: starting", "switching to the new keys", "control-2: starting"):
        cluster.kill_at(moment, "rotate", "ca")
        assert "`slipway rotate ca` goes on with it" in cluster.warnings()
    assert "is not finished" in cluster.run("rotate", "encryption-key", "--yes", code=2).stderr
    assert "have not reached workers-2" in cluster.run("rotate", "ca", "--yes", code=1).stderr
    assert authorities(cluster, "control-1") == 2

    cluster.run("node", "start", "workers-2")
    cluster.run("node", "uncordon", "workers-2")
    said = cluster.run("rotate", "ca", "--restart-pods", "--yes", code=1).stderr
    assert "default/bare (nothing can roll it" in said
    assert cluster.in_pod("bare", "true")
    cluster.kubectl("delete", "pod/bare")
    for moment in ("retiring the old keys", "control-2: starting"):
        cluster.kill_at(moment, "rotate", "ca")
    cluster.run("rotate", "ca", "--yes")
    assert {authorities(cluster, node) for node in cluster.nodes()} == {1}
    cluster.await_check()


def test_force_leaves_an_absent_worker_behind_and_apply_takes_it_back(cluster):
    cluster.run("node", "drain", "workers-2")
    cluster.run("node", "stop", "workers-2")
    assert "have not reached workers-2" in cluster.run("rotate", "ca", "--force", "--yes").stderr
    assert authorities(cluster, "control-1") == 1
    assert "has missed a rotation" in cluster.run("node", "start", "workers-2").stderr
    until(lambda: "`slipway apply` takes it back" in cluster.warnings(), "status says what to do")
    cluster.change()
    cluster.run("node", "uncordon", "workers-2")
    cluster.await_check()


def test_new_certificates_restart_nothing(cluster):
    pids, before = cluster.pids(), certificates(cluster)
    cluster.run("rotate", "certs", "--yes")
    assert not set(certificates(cluster).values()) & set(before.values())
    assert cluster.pids() == pids


def test_encryption_is_turned_off_and_on_with_another_cipher_by_an_edit(cluster):
    def stored():
        value = cluster.etcdctl("control-1", "get", "/registry/secrets/default/a", "--print-value-only", "--hex")
        return bytes.fromhex(value.strip().replace("\\x", ""))

    assert b"open" not in stored()
    with no_failed_request(cluster, SECRET):
        cluster.change(security={"encryption": "none"})
        assert b"open" in stored()
        cluster.change(security={"encryption": "aescbc"})
    assert stored().startswith(b"k8s:enc:aescbc:")
