"""One cluster goes from one controller to three, has each of them replaced, and goes back to one. In order."""

import json
import shutil

import pytest

from ..support.cli import Slipway, until
from ..support.editing import Edited


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("scale"))
    try:
        made = Edited(slipway, "sized", workers=1)
        made.kubectl("create", "configmap", "kept", "--from-literal=a=b")
        yield made
    finally:
        slipway.destroy_all()


def groups(**controllers):
    listed = [{"name": name, "role": "controller", "count": count} for name, count in controllers.items()]
    return [*listed, {"name": "workers", "role": "worker"}]


def assert_controllers(cluster, *names):
    assert {
        name: (member["healthy"], member["learner"]) for name, member in cluster.members().items()
    } == dict.fromkeys(names, (True, False))
    assert set(cluster.get("configmap", "-n", "slipway-system", "controllers")["data"]) == set(names)
    assert set(cluster.nodes()) == {path.name for path in cluster.folder.glob("machines/*")} == {*names, "workers-1"}
    assert cluster.get("configmap", "kept")["data"] == {"a": "b"}


def test_the_only_controller_cannot_be_removed(cluster):
    assert "only member" in cluster.run("node", "replace", "control-1", "--yes", code=2).stderr


def test_a_join_whose_peer_port_is_blocked_is_undone_and_the_api_serves_throughout(cluster):
    three = groups(control=3)
    # Its machine is made first, so that the port can be blocked before it joins.
    process = cluster.apply_until("control-2: enrolling", nodeGroups=three)
    process.kill()
    process.wait()
    with cluster.dropping("control-2", "tcp dport 2380"):
        process = cluster.apply_until("control-2: catching up", "--timeout", "8s", nodeGroups=three)
        assert [member["learner"] for member in cluster.members().values()].count(True) == 1
        while process.poll() is None:
            cluster.kubectl("label", "--overwrite", "namespace", "default", "written=yes", "--request-timeout=10s")
        said = process.communicate()[0]
    assert "its join was undone" in said
    assert "peer port cannot be reached" in said
    assert list(cluster.members()) == ["control-1"]


def test_one_controller_becomes_three(cluster):
    cluster.change(nodeGroups=groups(control=3))
    assert_controllers(cluster, "control-1", "control-2", "control-3")


def test_with_a_controller_down_shrinking_is_refused_with_the_sum_and_other_changes_need_skip(cluster):
    cluster.run("node", "stop", "control-1")
    assert "1 of 2 etcd members healthy, and quorum needs 2" in cluster.attempt(
        "--allow-delete", "--skip=control-1", code=2, nodeGroups=groups(control=1)
    )
    assert (
        "quorum needs 2"
        in cluster.run("node", "roll", "--group=control", "--skip=control-1", "--yes", "--", "true", code=2).stderr
    )
    edit = {"security": {"certificateLifetime": "700h"}}
    assert "control-1 is stopped" in cluster.attempt(code=2, **edit)
    cluster.change("--skip=control-1", **edit)


def test_a_blank_machine_in_the_first_controllers_place_joins_and_never_founds(cluster):
    old = cluster.record["etcd_members"]["control-1"]
    shutil.rmtree(cluster.folder / "machines/control-1/root")
    assert "blank" in cluster.run("node", "start", "control-1", code=1).stderr

    with cluster.dropping("control-2", "tcp dport 6554"), cluster.dropping("control-3", "tcp dport 6554"):
        assert "no quorum" in cluster.attempt("--skip=control-2,control-3", code=2)
    assert cluster.on("control-1", "pgrep", "etcd", code=1).stdout == ""

    cluster.change()
    assert_controllers(cluster, "control-1", "control-2", "control-3")
    assert cluster.members()["control-1"]["id"] != old


@pytest.mark.slow
def test_three_become_one_new_one_with_the_leader_leaving_and_a_node_that_was_off_finds_it(cluster):
    leader = cluster.leader()
    cluster.run("node", "stop", "workers-1")
    said = cluster.change("--skip=workers-1", nodeGroups=groups(next=1)).stderr
    assert f"{leader}: handing etcd's leadership to next-1" in said

    cluster.run("node", "start", "workers-1")
    cluster.change()
    assert_controllers(cluster, "next-1")
    until(lambda: json.loads(cluster.run("check", "-o", "json", code=None).stdout)["ok"], "check passes")
