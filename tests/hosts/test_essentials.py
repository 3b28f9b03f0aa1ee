"""The tests on hosts that CI runs: a listed controller and a pool's workers, from creation to destruction. In order."""

import pytest
import yaml
from e2e.support.markers import markers, write_marker
from e2e.support.server import QUICK_TO_FAIL, Server

from .support import OnHosts, entry, files_on, pool_states, set_pool

# A file that a wipe removes, and that nothing else does.
LEFTOVER = "/var/log/slipway/leftover"


@pytest.fixture(scope="module")
def cluster(rig, tmp_path_factory):
    controller, *pooled = rig.add("control", "a", "b")
    groups = [
        {"name": "control", "role": "controller", "hosts": [entry(controller)]},
        {"name": "workers", "pool": "metal", "autoHeal": {"enabled": True, "after": "10s"}},
    ]
    made = OnHosts.of(rig, tmp_path_factory.mktemp("essentials"), nodeGroups=groups, **QUICK_TO_FAIL)
    made.files_before = {host.name: files_on(host) for host in rig.hosts}
    set_pool(made.slipway, pooled)
    with rig.only_ssh():
        made.change()
        write_marker(made, "kept")
        yield made


def host_of(rig, cluster, node):
    (host,) = (host for host in rig.hosts if host.address == cluster.address(node))
    return host


def test_a_cluster_is_created_and_changed_over_ssh(rig, cluster):
    pids = cluster.pids()
    cluster.change(nodeGroups=cluster.groups(workers={"kubelet": {"config": {"maxPods": 50}}}))
    config = host_of(rig, cluster, "workers-1").path("/etc/slipway/kubelet.yaml")
    assert yaml.safe_load(config.read_text())["maxPods"] == 50
    assert cluster.restarted_since(pids) == {("workers-1", "kubelet")}
    cluster.await_check()


def test_the_server_replaces_a_dead_worker_and_its_host_is_wiped_before_it_is_used_again(rig, cluster):
    dead = host_of(rig, cluster, "workers-1")
    dead.path(LEFTOVER).touch()
    with Server(cluster.slipway, rig.connect) as server:
        dead.power_cut()
        *_, replacement = server.admin.await_operation(cluster.name, None, "replace")
        assert replacement["who"] == "healer"
        spare = host_of(rig, cluster, "workers-1")
        assert pool_states(cluster.slipway) == {dead.name: "unwiped", spare.name: "workers-1"}
        cluster.await_health()

        dead.power_on()
        assert dead.path(LEFTOVER).exists()
        resize(server, cluster, 2)
        assert pool_states(cluster.slipway) == {dead.name: "workers-2", spare.name: "workers-1"}
        assert not dead.path(LEFTOVER).exists()
    assert markers(cluster) == {"kept"}


def resize(server, cluster, count):
    server.admin.finish(server.admin.api("POST", f"/clusters/{cluster.name}/groups/workers/resize", {"count": count}))


def test_a_resize_wipes_the_host_that_it_returns_and_no_other(rig, cluster):
    kept, returned = (host_of(rig, cluster, node) for node in ("workers-1", "workers-2"))
    for host in kept, returned:
        host.path(LEFTOVER).touch()
    with Server(cluster.slipway, rig.connect) as server:
        resize(server, cluster, 1)
    assert set(cluster.nodes()) == {"control", "workers-1"}
    assert pool_states(cluster.slipway) == {kept.name: "workers-1", returned.name: "free"}
    assert kept.path(LEFTOVER).exists()
    assert files_on(returned) == cluster.files_before[returned.name]


def test_a_plan_that_is_answered_with_no_leases_and_wipes_no_host(rig, cluster):
    before = pool_states(cluster.slipway)
    code, said = cluster.slipway.answer(
        "no", "apply", "-f", cluster.file(nodeGroups=cluster.groups(workers={"count": 2}))
    )
    assert (code, "not confirmed" in said) == (1, True), said
    assert said.index("lease-host") < said.index("Apply these steps?")
    (free,) = (host for host in rig.hosts if before.get(host.name) == "free")
    assert pool_states(cluster.slipway) == before
    assert files_on(free) == cluster.files_before[free.name]


def test_destroy_leaves_every_host_as_it_was_found(rig, cluster):
    cluster.slipway.run("destroy", cluster.name, "--yes")
    assert cluster.slipway.json("list") == []
    assert pool_states(cluster.slipway) == {"a": "free", "b": "free"}
    for host in rig.hosts:
        assert files_on(host) == cluster.files_before[host.name]
        assert host.shell("pgrep -x 'slipway|etcd|kube.*|containerd|haproxy'", code=None) == ""
    assert [host.name for host in rig.hosts if host.path("/var/lib/slipway").exists()] == ["control"]


def test_the_last_backup_makes_the_destroyed_cluster_again(cluster):
    (last,) = cluster.backups()
    assert last["location"].startswith(str(cluster.slipway.state))
    cluster.run("restore", last["location"], "--yes")
    assert markers(cluster) == {"kept"}
    cluster.await_health()
