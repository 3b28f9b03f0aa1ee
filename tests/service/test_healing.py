"""Three controllers and three workers that heal. The tests go in order, and each leaves the cluster healthy."""

import json
import shutil
from datetime import datetime

import pytest
from e2e.support import faults
from e2e.support.cli import Slipway, until
from e2e.support.server import QUICK_TO_FAIL, Served, Server, document

HEALS = {"enabled": True, "after": "10s", "conditions": ["KernelDeadlock"], "maxReplacements": 2}


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("healing"))
    groups = [
        {"name": "control", "role": "controller", "count": 3, "autoHeal": HEALS},
        {"name": "workers", "count": 3, "autoHeal": HEALS},
    ]
    try:
        with Server(slipway) as server:
            server.admin.finish(
                server.admin.api("POST", "/clusters", {"spec": document("ward", *groups, **QUICK_TO_FAIL)})
            )
            yield server.admin
    finally:
        slipway.destroy_all()


@pytest.fixture
def cluster(admin):
    made = Served(admin, "ward")
    made.await_health()
    made.since = admin.operations("ward")[-1]
    return made


def story(operations):
    return [(operation["kind"], operation["state"]) for operation in operations]


def identity(cluster, node):
    return next(entry["id"] for entry in cluster.record["roster"] if entry["name"] == node)


def break_kubelet(cluster, node):
    """It outlasts a restart and a reboot, and ends with the disk."""
    (faults.disk(cluster, node) / "var/lib/kubelet/cpu_manager_state").write_text("damaged")
    cluster.shell(node, f"kill -KILL {faults.pid_of(cluster, node, 'kubelet')}")


def set_deadlock(cluster, node, status):
    patch = json.dumps({"status": {"conditions": [{"type": "KernelDeadlock", "status": status}]}})
    cluster.kubectl("patch", "node", node, "--subresource=status", "--patch", patch)


def test_a_frozen_kubelet_is_restarted_once_the_pause_has_ended(admin, cluster):
    cluster.run("pause")
    cluster.shell("workers-1", f"kill -STOP {faults.pid_of(cluster, 'workers-1', 'kubelet')}")
    until(lambda: admin.get("/clusters/ward")["health"] == "unhealthy", "it is seen to be ill", 120)
    seen = {admin.get("/clusters/ward")["checked"]}
    until(lambda: seen.add(admin.get("/clusters/ward")["checked"]) or len(seen) > 10, "it is overdue", 240)
    admin.await_hold("ward", "paused")
    assert admin.operations("ward")[-1] == cluster.since
    cluster.run("resume")
    (restart,) = admin.await_operation("ward", cluster.since, "restart")
    assert restart["who"] == "healer" and "workers-1 has not been Ready for" in restart["reason"]


def test_a_listed_condition_that_a_restart_does_not_cure_gets_a_reboot(admin, cluster):
    boot = cluster.nodes()["workers-2"]["status"]["nodeInfo"]["bootID"]
    set_deadlock(cluster, "workers-2", "True")
    operations = admin.await_operation("ward", cluster.since, "reboot")
    set_deadlock(cluster, "workers-2", "False")
    assert story(operations) == [("restart", "succeeded"), ("reboot", "succeeded")]
    assert "KernelDeadlock" in operations[1]["reason"] and "a restart did not cure it" in operations[1]["reason"]
    assert cluster.nodes()["workers-2"]["status"]["nodeInfo"]["bootID"] != boot


def test_a_kubelet_that_is_broken_for_good_is_replaced_and_at_last_the_cap_is_reached(admin, cluster):
    for _ in range(2):
        old = identity(cluster, "workers-3")
        break_kubelet(cluster, "workers-3")
        operations = admin.await_operation("ward", cluster.since, "replace")
        assert story(operations) == [("restart", "failed"), ("reboot", "failed"), ("replace", "succeeded")]
        assert all(one["ended"] <= other["created"] for one, other in zip(operations, operations[1:], strict=False))
        assert identity(cluster, "workers-3") != old
        cluster.since = operations[-1]
    # Unlike a broken kubelet, this is seen at once, so that only the back-off delays its repair.
    set_deadlock(cluster, "workers-3", "True")
    admin.await_hold("ward", "2 replacements in 24 hours")
    replace, restart, reboot = admin.operations("ward")[-3:]
    assert (replace, reboot["kind"]) == (cluster.since, "reboot")
    backoff = datetime.fromisoformat(restart["created"]) - datetime.fromisoformat(replace["ended"])
    assert backoff.total_seconds() >= 40
    cluster.run("node", "replace", "workers-3", "--yes")


def test_nothing_is_repaired_while_all_workers_are_cut_off_nor_when_they_return(admin, cluster):
    with faults.cut_off(cluster, "workers-1", "workers-2", "workers-3"):
        admin.await_hold("ward", "3 of the 3 nodes of group workers are unhealthy")
        seen = set()
        until(lambda: seen.add(admin.get("/clusters/ward")["checked"]) or len(seen) > 10, "they are overdue", 240)
        cluster.run("pause")
    cluster.await_health()
    cluster.run("resume")
    assert admin.operations("ward")[-1] == cluster.since


def test_a_node_that_breaks_during_a_change_waits_for_its_lock(admin, cluster):
    release = cluster.slipway.folder / "release"
    wait = f"for i in $(seq 600); do [ -e {release} ] && exit; sleep 1; done; exit 1"
    hook = {"name": "slow", "at": "beforeControlPlane", "run": ["sh", "-c", wait]}
    cluster.spec |= {"hooks": [hook], "containerd": {"version": "1.7.24"}}
    upgrade = cluster.apply_until("slow")
    try:
        faults.cut_power(cluster, "workers-1")
        admin.await_hold("ward", "waits for `slipway apply`")
        assert admin.operations("ward")[-1] == cluster.since
    finally:
        upgrade.kill()
        release.touch()
        upgrade.communicate()
    admin.await_operation("ward", cluster.since, "reboot")
    cluster.run("rollback", "--yes")


def test_a_dead_controller_is_replaced_with_its_member(admin, cluster):
    victim = cluster.leader()
    members = cluster.members()
    faults.cut_power(cluster, victim)
    shutil.rmtree(cluster.folder / "machines" / victim)
    operations = admin.await_operation("ward", cluster.since, "replace")
    assert story(operations) == [("restart", "failed"), ("reboot", "failed"), ("replace", "succeeded")]
    cluster.await_health()
    now = cluster.members()
    assert {name for name in members if now[name]["id"] != members[name]["id"]} == {victim}
    assert len(now) == 3 and cluster.steps() == []


def test_a_controller_is_not_rebooted_if_that_would_cost_the_quorum(admin, cluster):
    ill, other = (name for name in cluster.members() if name != cluster.leader())
    with cluster.frozen(other, "etcd"):
        break_kubelet(cluster, ill)
        *_, reboot = admin.await_operation("ward", cluster.since, "reboot", "refused")
        assert "quorum needs 2" in reboot["error"]
        cluster.run("pause")
