import shutil
import ssl
import subprocess
import time

from ..support.api import no_failed_request
from ..support.cli import until
from ..support.faults import disk, full, power_on
from ..support.host import output

SPEC = {"controllers": 3, "workers": 2, "security": {"certificateLifetime": "2m"}}
PKI = "etc/slipway/pki"


def expiry(path):
    return ssl.cert_time_to_seconds(output("openssl", "x509", "-noout", "-enddate", "-in", path).strip().split("=")[1])


def expiries(cluster, node="*"):
    return [expiry(path) for path in cluster.folder.glob(f"machines/{node}/root/{PKI}/*.pem")]


def outlive(moment):
    until(lambda: time.time() > moment, "the certificates have expired", 180)


def test_no_request_fails_over_two_lifetimes(cluster):
    cluster.start_pod("one", "workers-1")
    # The log shows that apiservers and kubelets go on trusting each other. With so short a lifetime kubelets restart.
    away = [
        ":10250: connect: connection refused",
        ":10250: use of closed network connection",
        ":10250: read: connection reset by peer",
        "could not find the requested resource ( pods/log one)",
    ]
    with no_failed_request(cluster, "/api/v1/nodes", "/api/v1/namespaces/default/pods/one/log", excused=away):
        for _ in range(2):
            outlive(max(expiries(cluster)))
    assert min(expiries(cluster)) > time.time()
    cluster.await_check()
    assert [event["message"] for event in cluster.get("events")["items"] if event["reason"] == "NodeNotReady"] == []


def test_a_full_disk_spares_the_last_good_certificates_and_is_reported(cluster):
    read = "cat /etc/slipway/pki/kubelet.pem"
    with full(cluster, "workers-1", "/" + PKI):
        before = cluster.shell("workers-1", read)
        until(lambda: "No space left" in cluster.warnings(), "status gives the cause", 180)
        until(lambda: "of workers-1 expires in" in cluster.warnings(), "status warns of the expiry", 180)
        assert cluster.shell("workers-1", read) == before
    until(lambda: cluster.shell("workers-1", read) != before, "it is renewed")
    cluster.await_check()


def test_after_every_certificate_has_expired_it_returns_by_itself_but_for_a_removed_node(cluster):
    machine = cluster.folder / "machines/workers-2"
    kept = cluster.slipway.folder / "workers-2"
    cluster.run("node", "drain", "workers-2")
    cluster.run("node", "stop", "workers-2")
    subprocess.run(["cp", "-a", machine, kept], check=True)
    cluster.run("node", "remove", "workers-2", "--gone", "--yes")
    cluster.change(nodeGroups=cluster.groups(workers={"count": 1}))

    nodes = list(cluster.nodes())
    for node in nodes:
        cluster.run("node", "stop", node)
    shutil.move(kept, machine)
    outlive(max(expiries(cluster)))
    for node in ["workers-2", *reversed(nodes)]:
        power_on(cluster, node)

    cluster.await_check()
    assert min(min(expiries(cluster, node)) for node in nodes) > time.time()
    log = disk(cluster, "workers-2") / "var/log/slipway/agent.log"
    until(lambda: "not signed by a key in the roster" in log.read_text(), "the removed node is refused")
    assert max(expiries(cluster, "workers-2")) < time.time()
    assert set(cluster.nodes()) == set(nodes)
