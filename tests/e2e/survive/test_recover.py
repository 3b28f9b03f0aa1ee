import shutil

from ..support.cli import until
from ..support.faults import cut_off, disk
from ..support.markers import markers, write_marker
from ..support.proxy import servers
from ..support.runbook import follow

SPEC = {"controllers": 3, "workers": 1}
OLD = ["control-2", "control-3"]


def assert_members(cluster, *names):
    cluster.await_check()
    assert {name: member["healthy"] for name, member in cluster.members().items()} == dict.fromkeys(names, True)
    assert cluster.get("configmap", "kept")["data"] == {"a": "b"}


def lose(cluster, node):
    cluster.run("node", "stop", node)
    shutil.rmtree(disk(cluster, node))


def test_with_quorum_there_is_nothing_to_recover_and_one_lost_controller_is_replaced(cluster):
    cluster.kubectl("create", "configmap", "kept", "--from-literal=a=b")
    lose(cluster, "control-3")
    assert "etcd has quorum" in cluster.run("recover", "control-1", "--yes", code=2).stderr
    follow(cluster.slipway, "One controller of three is lost")
    assert_members(cluster, "control-1", *OLD)


def test_two_lost_disks_are_recovered_from_the_third_even_if_that_is_killed_halfway(cluster):
    for node in OLD:
        lose(cluster, node)
    said = follow(cluster.slipway, "Find out what is wrong", codes=[1])
    assert "`slipway recover control-1 -c prod`" in said
    assert "raft" in said
    assert "is a worker" in cluster.run("recover", "workers-1", "--yes", code=2).stderr
    assert "control-2 is stopped" in cluster.run("recover", "control-2", "--yes", code=2).stderr
    assert "--yes" in cluster.run("recover", "control-1", code=2).stderr
    cluster.kill_at("taking the snapshot in", "recover", "control-1")
    cluster.kill_at("restarting its kubelet", "recover", "control-1")
    cluster.run("recover", "control-1", "--yes")
    assert_members(cluster, "control-1", *OLD)
    assert list(disk(cluster, "control-1").glob("var/lib/slipway/etcd/before-*/member/wal"))
    assert cluster.steps() == []


def test_quorum_that_is_lost_again_after_a_recovery_that_left_a_node_out_is_recovered_again(cluster):
    for marker in "first-loss", "second-loss":
        write_marker(cluster, marker)
        written = markers(cluster)
        for node in OLD:
            lose(cluster, node)
        assert not cluster.slipway.json("recover", "-cprod", "control-1", "--skip=workers-1", "--yes")["onlyFinished"]
        assert markers(cluster) == written
    assert cluster.slipway.json("recover", "-cprod", "control-1", "--yes")["onlyFinished"]
    assert_members(cluster, "control-1", *OLD)


def test_no_node_follows_two_controllers_that_return_with_a_quorum_of_their_own(cluster):
    new = ["control-1", "next-1", "next-2"]
    # Both ways, or an old leader's open stream would go on feeding the survivor for a while.
    from_old = f"ip saddr {{ {', '.join(map(cluster.address, OLD))} }}"
    with cut_off(cluster, *OLD), cluster.dropping("control-1", from_old):
        until(lambda: cluster.via("control-2", "create", "configmap", "stale", code=None).returncode == 0, "they write")
        follow(cluster.slipway, "Most controllers are lost")
        regrown = [*cluster.groups(), {"name": "next", "role": "controller", "count": 2}]
        cluster.change("--skip=control-2,control-3", nodeGroups=regrown)
        cluster.kubectl("create", "configmap", "later")
        cluster.via("control-2", "get", "configmap", "stale")

    for node in OLD:
        until(lambda node=node: not cluster.shell(node, "pgrep -x 'etcd|kube-apiserver'", code=None), "it stands down")
    for node in [*new, "workers-1"]:
        assert set(servers(cluster, node, "api")) == set(map(cluster.address, new))
    assert "control-2 is not a member of etcd; `slipway apply`" in cluster.warnings()

    follow(cluster.slipway, "Lost controllers return after a recovery")
    assert_members(cluster, *new, *OLD)
    for node in OLD:
        listed = cluster.via(node, "get", "configmaps", "-o=name").stdout.split()
        assert ("configmap/later" in listed, "configmap/stale" in listed) == (True, False)
        assert len(list(disk(cluster, node).glob("var/lib/slipway/etcd/before-*/member/wal"))) == 1
