"""One controller and one worker that heals: the server gives the verdict of `status`, and blames no node wrongly."""

import contextlib
import json
import time

import pytest
from e2e.support import faults
from e2e.support.cli import Slipway, until
from e2e.support.server import QUICK_TO_FAIL, Served, Server, document

from .test_healing import set_deadlock

AFTER = 10


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("health"))
    heals = {"enabled": True, "after": f"{AFTER}s", "conditions": ["KernelDeadlock"]}
    groups = [{"name": "control", "role": "controller"}, {"name": "workers", "autoHeal": heals}]
    try:
        with Server(slipway) as server:
            server.admin.finish(
                server.admin.api("POST", "/clusters", {"spec": document("pair", *groups, **QUICK_TO_FAIL)})
            )
            assert Served(server.admin, "pair").faults() == []
            yield server.admin
    finally:
        slipway.destroy_all()


@pytest.fixture
def cluster(admin):
    made = Served(admin, "pair")
    made.await_health()
    until(lambda: admin.get("/clusters/pair")["health"] == "healthy", "the server agrees")
    return made


def assert_red_everywhere(admin, cluster, words):
    until(lambda: words in json.dumps(admin.get("/clusters/pair")["findings"]), f"the server says that {words}", 120)
    assert [listed["health"] for listed in admin.get("/clusters")["clusters"]] == ["unhealthy"]
    assert 'health="healthy"' not in admin.send("GET", "/metrics")
    assert [listed["health_status"] for listed in admin.coe("GET", "/clusters")["clusters"]] == ["UNHEALTHY"]
    assert words in json.dumps(admin.coe("GET", "/clusters/pair")["health_status_reason"])
    assert words in cluster.run("status", code=1).stdout


def assert_no_repair(admin):
    """For long enough that one would have been due twice over."""
    deadline = time.monotonic() + 2 * AFTER
    while time.monotonic() < deadline:
        assert [operation["kind"] for operation in admin.operations("pair")] == ["create"]
        time.sleep(1)


def test_a_crash_loop_of_the_only_scheduler_is_red_everywhere_and_is_told_as_a_sentence(admin, cluster):
    with faults.port_taken(cluster, "control-1", "kube-scheduler", 10259):
        assert_red_everywhere(admin, cluster, "address already in use")
        (fault,) = until(lambda: [each for each in cluster.faults() if "crashing" in each["cause"]], "it crashes")
    assert fault["command"] == "slipway node logs control-1 kube-scheduler"
    assert ".go:" not in fault["cause"]
    assert "err=" not in fault["cause"]


def test_no_node_is_repaired_because_none_reaches_the_api(admin, cluster):
    with contextlib.ExitStack() as stack:
        for node in "control-1", "workers-1":
            stack.enter_context(faults.no_new_api_connections(cluster, node))
        admin.await_hold("pair", "no node reaches the API")
        set_deadlock(cluster, "workers-1", "True")
        assert_no_repair(admin)
        set_deadlock(cluster, "workers-1", "False")


def test_a_stopped_cluster_is_red_everywhere(admin, cluster):
    cluster.run("stop")
    assert_red_everywhere(admin, cluster, "the cluster is stopped")
    cluster.run("start")


def test_an_unfinished_restore_is_a_fault_and_a_hold(admin, cluster):
    cluster.run("backup", "create")
    cluster.kill_at("removing what is out of date", "restore", "latest")
    admin.await_hold("pair", "paused: `slipway restore")
    assert_red_everywhere(admin, cluster, "slipway restore")
    set_deadlock(cluster, "workers-1", "True")
    assert_no_repair(admin)
    set_deadlock(cluster, "workers-1", "False")
    (restore,) = (fault for fault in cluster.faults() if fault["subject"] == "restore")
    cluster.run(*restore["command"].split()[1:], "--yes")
    cluster.await_health()
