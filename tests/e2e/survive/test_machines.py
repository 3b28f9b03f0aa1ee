import json

import yaml

from ..support.cli import until
from ..support.editing import deployment
from ..support.faults import disk, full
from ..support.host import output
from ..support.proxy import servers
from ..support.runbook import follow

SPEC = {"controllers": 3, "workers": 1, "kubernetes": {"version": "1.33.4"}}
NEWER = {"kubernetes": {"version": "1.34.3"}}


def move(cluster, node, number):
    """Returns its new address."""
    cluster.run("node", "stop", node)
    file = cluster.folder / "machines" / node / "machine.json"
    settings = json.loads(file.read_text())
    settings["content"]["number"] = number
    file.write_text(json.dumps(settings))
    cluster.run("node", "start", node, "--timeout=5s", code=None)
    return f"172.29.0.{number + 2}"


def versions(cluster):
    parts = [part for row in cluster.status()["nodes"] for part in row["components"]]
    return {part["version"] for part in parts if part["name"].startswith("kube")}


def test_a_worker_and_then_a_controller_return_with_other_addresses_and_lose_nothing(cluster):
    cluster.create(deployment("web", 2))
    members = {name: member["id"] for name, member in cluster.members().items()}
    uids = {name: node["metadata"]["uid"] for name, node in cluster.nodes().items()}
    for node, number in ("workers-1", 20), ("control-1", 21):
        (disk(cluster, node) / "var/lib/mine").write_text("data")
        address = move(cluster, node, number)
        until(lambda address=address: f"is now at {address}; `slipway apply`" in cluster.warnings(), "status says so")
        follow(cluster.slipway, "A node has a new address")
        cluster.await_check()
        assert {"type": "InternalIP", "address": address} in cluster.nodes()[node]["status"]["addresses"]
        pem = disk(cluster, node) / "etc/slipway/pki/kubelet-server.pem"
        assert f"IP Address:{address}" in output("openssl", "x509", "-noout", "-text", "-in", pem)
        assert (disk(cluster, node) / "var/lib/mine").read_text() == "data"
    assert f"https://{address}:2380" in cluster.etcdctl("control-2", "member", "list")
    assert servers(cluster, "workers-1", "api") == {cluster.address(node): "UP" for node in members}
    assert {name: member["id"] for name, member in cluster.members().items()} == members
    assert {name: node["metadata"]["uid"] for name, node in cluster.nodes().items()} == uids
    assert cluster.steps() == []


def test_a_truncated_program_is_named_and_repaired(cluster):
    (program,) = (entry for entry in cluster.record["assets"]["programs"] if entry["name"] == "kube-scheduler")
    path = cluster.folder / "assets" / program["sha256"] / "kube-scheduler"
    whole = path.read_bytes()
    # It is a hard link to the cache, which must stay whole.
    path.unlink()
    path.write_bytes(whole[:100_000])
    path.chmod(0o755)
    cluster.shell("control-2", f"kill -KILL {cluster.components('control-2')['kube-scheduler']['pid']}")
    until(lambda: "kube-scheduler on control-2 is crashing" in cluster.warnings(), "status says so")
    assert "kube-scheduler is damaged" in json.dumps(cluster.plan())
    cluster.change()
    assert path.read_bytes() == whole
    cluster.await_health()


def test_a_disk_that_fills_halts_an_upgrade_with_the_last_good_files_in_place(cluster):
    pids = cluster.pids()
    with full(cluster, "control-2", "/var/lib/slipway/snapshots"):
        assert "No space left" in cluster.attempt(code=1, **NEWER)
        assert cluster.shell("control-2", "ls -A /var/lib/slipway/snapshots").split() == [".filler"]
    assert cluster.pids() == pids
    cluster.await_health(but="revision")


def test_so_it_halts_a_change_of_config_and_a_retry_does_the_rest(cluster):
    edit = {"kubelet": {"config": {"maxPods": 100}}}
    read = "cat /etc/slipway/kubelet.yaml"
    with full(cluster, "control-1", "/etc/slipway"):
        before = cluster.shell("control-1", read)
        assert "No space left" in cluster.attempt("--timeout=30s", code=1, **edit)
        assert cluster.shell("control-1", read) == before
        assert cluster.components("control-1")["kubelet"]["state"] == "running"
    cluster.change(**edit)
    assert yaml.safe_load(cluster.shell("control-1", read))["maxPods"] == 100


def test_a_failed_upgrade_is_rolled_back_by_its_backup_once_the_loss_is_accepted(cluster):
    cluster.kubectl("create", "configmap", "before")
    halt = [{"name": "halt", "at": "afterNode", "run": ["false"]}]
    assert "hook halt failed" in cluster.attempt(code=1, hooks=halt, **NEWER)
    assert versions(cluster) == {"1.33.4", "1.34.3"}
    cluster.kubectl("create", "configmap", "after")
    said = cluster.run("rollback", "--yes", code=2).stderr
    assert "every write since" in said
    assert "--discard-writes" in said

    follow(cluster.slipway, "An upgrade has failed")

    assert versions(cluster) == {"1.33.4"}
    assert cluster.get("configmap", "before")
    assert "NotFound" in cluster.kubectl("get", "configmap", "after", code=1).stderr
    assert cluster.cordoned() == set()
    cluster.await_check()
    assert cluster.steps() == []
    cluster.change(**NEWER)
    assert versions(cluster) == {"1.34.3"}
