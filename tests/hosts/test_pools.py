"""Hosts that are drawn from a pool, by the CLI and by a server's tenant. The tests go in order."""

import pytest
from e2e.support.cli import Slipway, until
from e2e.support.editing import deployment
from e2e.support.server import Served, Server, document

from .support import OnHosts, files_on, pool_states, provider, set_pool

QUICK = {"controllerManager": {"extraArgs": {"node-monitor-grace-period": "25s"}}}


@pytest.fixture(scope="module")
def slipway(rig, tmp_path_factory):
    made = Slipway(tmp_path_factory.mktemp("pools"), rig.prefix)
    set_pool(made, rig.add("a", "b", "c", "d"))
    return made


@pytest.fixture(scope="module")
def red(rig, slipway):
    with Server(slipway, rig.connect, cluster={"provider": provider(rig)}, tenants={"pools": ["metal"]}) as server:
        yield server.client("red", "admin")


def host_of(rig, slipway, node):
    return rig[next(name for name, state in pool_states(slipway).items() if state == node)]


def test_a_counted_group_draws_hosts_and_returns_them_wiped(rig, slipway):
    groups = [
        {"name": "control", "role": "controller", "pool": "metal"},
        {"name": "workers", "count": 1, "pool": "metal"},
    ]
    cluster = OnHosts(slipway, "own", provider=provider(rig), nodeGroups=groups)
    assert "create-machine workers-1" in cluster.steps()
    assert "pool metal has no host left" in cluster.attempt(code=2, nodeGroups=cluster.groups(workers={"count": 4}))
    assert set(pool_states(slipway).values()) == {"free"}
    before = {host.name: files_on(host) for host in rig.hosts}

    cluster.change()
    worker = host_of(rig, slipway, "workers-1")
    assert cluster.address("workers-1") == worker.address
    assert "is node workers-1 of cluster own" in set_pool(
        slipway, [each for each in rig.hosts if each.name != worker.name], code=2
    )
    assert "address of both" in set_pool(slipway, [worker], "other", code=2)
    assert "address of both" in set_pool(slipway, [worker], "other", code=2, port=22)
    cluster.change(nodeGroups=cluster.groups(workers={"count": 0}))
    assert pool_states(slipway)[worker.name] == "free"
    assert files_on(worker) == before[worker.name]
    slipway.run("destroy", "own", "--yes")
    assert set(pool_states(slipway).values()) == {"free"}


def test_a_host_stays_with_its_project_until_it_is_reinstalled(slipway, red):
    kept = {host["name"]: host["keptFor"] for host in slipway.json("pool", "list")}
    assert sorted(kept.values()) == ["", "", "operator", "operator"]
    groups = [{"name": "control", "role": "controller", "count": 3, "pool": "metal"}]
    assert "used by another project" in str(red.api("POST", "/plans", {"spec": document("web", *groups)})["blockers"])
    for name in kept:
        slipway.run("pool", "reinstalled", "metal", name)
    assert red.api("POST", "/plans", {"spec": document("web", *groups)})["blockers"] == []


def test_a_tenants_cluster_grows_from_the_pool(rig, slipway, red):
    care = {"autoscale": {"max": 2, "shrinkAfter": "1h"}, "autoHeal": {"enabled": True, "after": "10s"}}
    groups = [{"name": "control", "role": "controller", "pool": "metal"}, {"name": "workers", "pool": "metal"} | care]
    red.api("POST", "/clusters", {"spec": document("web", groups[0] | {"pool": "private"})}, 403)
    creation = red.finish(red.api("POST", "/clusters", {"spec": document("web", *groups, **QUICK)}))
    cluster = Served(red, "web")
    cluster.load_toolbox()
    cluster.create(deployment("web", 1))
    red.await_operation("web", creation, "grow")
    cluster.kubectl("rollout", "status", "deployment/web", "--timeout=120s")
    assert "started kubelet" in red.get("/clusters/web/nodes/workers-1/logs/agent")


def test_a_dead_host_is_replaced_by_another_and_is_wiped_when_it_is_next_drawn(rig, slipway, red):
    since = red.operations("web")[-1]
    dead = host_of(rig, slipway, "workers-1")
    dead.power_cut()
    red.await_operation("web", since, "replace")
    assert pool_states(slipway)[dead.name] == "unwiped"
    Served(red, "web").kubectl("rollout", "status", "deployment/web", "--timeout=180s")

    dead.power_on()
    set_pool(slipway, [host for host in rig.hosts if pool_states(slipway)[host.name] != "free"])
    red.finish(red.api("POST", "/clusters/web/groups/workers/resize", {"count": 2}))
    assert pool_states(slipway)[dead.name] == "workers-2"


def test_a_host_joins_by_a_script_from_the_api(rig, slipway, red):
    (own,) = (host for host in rig.hosts if host.name not in pool_states(slipway))
    assert "names its own nodes" in red.api("POST", "/clusters/web/join-scripts", {"name": "workers-9"}, 400)["error"]
    own.run("sh", stdin=red.api("POST", "/clusters/web/join-scripts", {"name": "extra"})["content"])
    assert until(
        lambda: [node for node in red.get("/clusters/web/nodes")["nodes"] if node["name"] == "extra"], "it is listed"
    )


def test_deleting_returns_every_host_though_one_is_dead(rig, slipway, red):
    dead = host_of(rig, slipway, "workers-1")
    Served(red, "web").run("pause")
    dead.power_cut()
    red.finish(red.api("DELETE", "/clusters/web"))
    assert sorted(pool_states(slipway).values()) == ["free", "free", "unwiped"]
    assert {host["keptFor"] for host in slipway.json("pool", "list")} == {"red"}
    slipway.run("pool", "remove", "metal")
    assert pool_states(slipway) == {}
