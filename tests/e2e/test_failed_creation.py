import subprocess

import pytest

from .support import host
from .support.cluster import Cluster


def test_a_component_that_cannot_start_shows_its_own_error_and_a_corrected_spec_finishes_the_job(slipway):
    def fails(**fields):
        return slipway.run("apply", "-f", slipway.write_spec("typo", **fields), "--yes", code=1).stderr

    # Each of these passes the parsing of flags, which is all that a plan can try.
    said = fails(etcd={"extraArgs": {"heartbeat-interval": "9000"}})
    assert "etcd on control-1 cannot start" in said and "--heartbeat-interval[9000ms]" in said
    said = fails(apiServer={"extraArgs": {"audit-log-format": "nonsense"}})
    assert "kube-apiserver on control-1 cannot start" in said and "invalid audit log format nonsense" in said
    cluster = Cluster(slipway, "typo")
    apiserver = cluster.components("control-1")["kube-apiserver"]
    assert apiserver["restarts"] >= 3
    assert "invalid audit log format" in apiserver["detail"]
    assert slipway.json("list")[0]["state"] == "incomplete"
    assert "Unknown directive 'nonsense'" in fails(dns={"corefile": ".:53 {\n  nonsense\n}\n"})

    corefile = ".:53 {\n  kubernetes cluster.local\n}\n"
    slipway.run("apply", "-f", slipway.write_spec("typo", dns={"corefile": corefile}), "--yes")
    assert cluster.get("configmap", "-n", "kube-system", "coredns")["data"]["Corefile"] == corefile
    assert slipway.json("status")["revision"] == 4


def kill_up_at(slipway, moment, workers=1):
    process = slipway.spawn("up", "--sealed", "--workers", str(workers))
    assert any(moment in line for line in process.stdout), f"it never said {moment}"
    process.kill()
    process.wait()


@pytest.mark.parametrize("moment", ["making the network", "making the machine", "configuring", "waiting for the API"])
def test_destroy_leaves_nothing_of_an_up_that_was_killed(slipway, moment):
    before = host.settings()
    kill_up_at(slipway, moment)
    cluster_id = Cluster(slipway, "dev").record["id"]
    slipway.run("destroy", "dev", "--yes")
    assert host.traces(cluster_id) == []
    assert host.settings() == before
    assert list(slipway.state.glob("clusters/*")) == []


def test_a_lone_node_that_had_only_its_control_plane_is_finished_by_the_next_up(slipway):
    kill_up_at(slipway, "configuring", workers=0)
    assert slipway.json("up")["nodes"] == 1
    assert slipway.json("status")["healthy"]


def test_an_up_that_was_killed_again_and_again_is_finished_by_the_next(slipway):
    for moment in ("making the machine", "enrolling", "founding etcd"):
        kill_up_at(slipway, moment)
    assert slipway.json("up")["nodes"] == 2
    assert slipway.json("status")["healthy"]


def test_destroy_never_deletes_across_a_mount(slipway, tmp_path):
    slipway.run("machine", "bare", "-f", slipway.write_spec("mounted"))
    precious = tmp_path / "volume"
    precious.mkdir()
    (precious / "data").write_text("keep me")
    mount_point = Cluster(slipway, "mounted").folder / "machines/control-1/root/opt"
    subprocess.run(["mount", "--bind", precious, mount_point], check=True, timeout=30)
    try:
        assert f"{mount_point} is a mount point" in slipway.run("destroy", "mounted", "--yes", code=1).stderr
    finally:
        subprocess.run(["umount", mount_point], check=True, timeout=30)
    slipway.run("destroy", "mounted", "--yes")
    assert (precious / "data").read_text() == "keep me"


def test_a_store_in_a_newer_format_is_refused_and_left_as_it_is(slipway):
    slipway.run("machine", "bare", "-f", slipway.write_spec("future"))
    record = slipway.state / "clusters/future/cluster.json"
    original = record.read_text()
    newer = original.replace('"format": 1', '"format": 2', 1)
    record.write_text(newer)
    try:
        for command in (["status"], ["up", "future"], ["destroy", "future", "--yes"]):
            assert "format 2" in slipway.run(*command, code=2).stderr
        assert record.read_text() == newer
    finally:
        record.write_text(original)


def test_an_old_kernel_is_refused_before_anything_is_made(slipway):
    slipway.prefix = ["setarch", "--uname-2.6"]
    assert "is older than 5.13" in slipway.run("up", "--sealed", code=1).stderr
    assert slipway.json("list") == []
