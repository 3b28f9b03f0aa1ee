"""Each command that may lose data runs to its end, and loses only what it says that it will."""

from ..support.cli import until
from ..support.faults import disk, lose_disk
from ..support.markers import markers, write_marker

CONTROLLERS = ["control-1", "control-2", "control-3"]


def assert_healthy_and_converged(cluster):
    cluster.await_health()
    assert {name: member["healthy"] for name, member in cluster.members().items()} == dict.fromkeys(CONTROLLERS, True)
    assert cluster.steps() == []


def old_databases(cluster, node):
    return set(disk(cluster, node).glob("var/lib/slipway/etcd/before-*/member/snap/db"))


def test_a_restore_brings_back_what_was_deleted_and_removes_what_came_later(cluster):
    write_marker(cluster, "before-the-backup")
    backed_up = markers(cluster)
    backup = cluster.slipway.json("backup", "create")["id"]
    assert cluster.slipway.json("backup", "verify", backup)["ok"]
    cluster.kubectl("delete", "secret", "before-the-backup")
    write_marker(cluster, "after-the-backup")
    cluster.start_pod("later", "workers-1")
    kept_aside = {node: old_databases(cluster, node) for node in CONTROLLERS}

    assert "--yes" in cluster.run("restore", backup, code=2).stderr
    assert "after-the-backup" in markers(cluster)
    cluster.run("restore", backup, "--yes")

    assert markers(cluster) == backed_up
    assert [len(old_databases(cluster, node) - kept_aside[node]) for node in CONTROLLERS] == [1, 1, 1]
    until(lambda: not cluster.shell("workers-1", "pgrep -x busybox", code=None), "the later pod has stopped", 180)
    assert_healthy_and_converged(cluster)


def test_a_recovery_from_the_last_controller_keeps_every_write_that_reached_it(cluster):
    write_marker(cluster, "before-the-loss")
    written = markers(cluster)
    assert "etcd has quorum" in cluster.run("recover", "control-1", "--yes", code=2).stderr
    for node in CONTROLLERS[1:]:
        lose_disk(cluster, node)

    assert "slipway recover control-1" in cluster.run("status", code=1).stdout
    cluster.run("recover", "control-1", "--yes")

    assert markers(cluster) == written
    assert_healthy_and_converged(cluster)


def test_replacing_the_leader_and_removing_a_worker_delete_those_disks_and_no_other(cluster):
    write_marker(cluster, "before-the-replacement")
    written, members, leader = markers(cluster), cluster.members(), cluster.leader()
    files = {node: disk(cluster, node) / "var/lib/own-data" for node in cluster.nodes()}
    for file in files.values():
        file.touch()

    # A backup that only the leader has.
    backup = cluster.slipway.json("backup", "create")
    for node in set(CONTROLLERS) - {leader}:
        cluster.on(node, "rm", backup["location"])
    cluster.run("node", "replace", leader, "--yes")
    assert cluster.slipway.json("backup", "verify", backup["id"])["ok"]
    assert {name for name, member in cluster.members().items() if member["id"] != members[name]["id"]} == {leader}
    cluster.run("node", "remove", "workers-1", "--yes")
    assert set(cluster.nodes()) == set(CONTROLLERS)

    assert {node for node, file in files.items() if not file.exists()} == {leader, "workers-1"}
    assert markers(cluster) == written
    cluster.change()
    assert_healthy_and_converged(cluster)
    cluster.await_check()
