"""Changes that take too long for every run: `make test-slow`."""

import json
import shutil

import pytest

from ..support.cli import BINARY, Slipway, until
from ..support.editing import Edited, budget, deployment


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("upkeep"))
    try:
        old_api = {"runtime-config": "admissionregistration.k8s.io/v1beta1=true"}
        made = Edited(
            slipway,
            "kept",
            controllers=3,
            workers=1,
            kubernetes={"version": "1.33.4"},
            apiServer={"extraArgs": old_api},
        )
        made.load_toolbox()
        yield made
    finally:
        slipway.destroy_all()


def passes_check(cluster):
    return json.loads(cluster.run("check", "-o", "json").stdout)["ok"]


def test_plan_warns_of_an_api_in_use_that_the_next_minor_removes(cluster):
    cluster.kubectl("get", "--raw=/apis/admissionregistration.k8s.io/v1beta1/validatingadmissionpolicies")
    api = "admissionregistration.k8s.io/v1beta1 validatingadmissionpolicies"
    warning = f"{api} is still in use, and Kubernetes 1.34 removes it"
    assert warning in cluster.plan(kubernetes={"version": "1.34.3"})["warnings"]


def test_workers_and_groups_come_and_go(cluster):
    before = cluster.groups()
    pids = cluster.pids()
    cluster.change(nodeGroups=[*cluster.groups(workers={"count": 2}), {"name": "batch", "labels": {"kind": "batch"}}])
    assert cluster.nodes()["batch-1"]["metadata"]["labels"]["kind"] == "batch"
    assert passes_check(cluster)
    cluster.change(nodeGroups=before)
    assert (
        {path.name for path in cluster.folder.glob("machines/*")} == set(cluster.nodes()) == {node for node, _ in pids}
    )
    assert cluster.restarted_since(pids) == set()


def test_a_kubelet_config_that_does_not_work_is_put_back(cluster):
    said = cluster.attempt(code=1, nodeGroups=cluster.groups(workers={"kubelet": {"config": {"maxPods": -1}}}))
    assert "kubelet on workers-1 cannot start" in said
    cluster.change()
    assert passes_check(cluster)


def test_a_removed_service_loses_its_frontend_and_its_access_rules(cluster):
    cluster.change(
        discovery={"services": [{"namespace": "kube-system", "name": "kube-dns", "port": "metrics", "localPort": 5000}]}
    )
    fetch = ("curl", "-s", "http://127.0.0.1:5000/metrics")
    until(lambda: "coredns" in cluster.on("workers-1", *fetch, code=None).stdout, "it answers")
    cluster.change(discovery=None)
    cluster.on("workers-1", *fetch, code=7)
    cluster.kubectl("get", "clusterrole", "slipway:discovery", code=1)


def test_agents_are_replaced_only_on_request_and_restart_nothing(cluster, tmp_path):
    def program():
        return cluster.shell("workers-1", "sha256sum /proc/$(pgrep -fx '.*/slipway agent')/exe", code=None)[:64]

    newer = shutil.copy(BINARY, tmp_path)
    with open(newer, "ab") as file:
        file.write(b"another build")
    cli = Slipway(cluster.slipway.folder, binary=newer)
    old, pids = program(), cluster.pids()
    assert cli.json("plan", "-f", cluster.file())["steps"] == []
    cli.run("apply", "-f", cluster.file(), "--yes", "--upgrade-agents")
    new = program()
    assert new != old
    assert cluster.restarted_since(pids) == set()
    cluster.shell("workers-1", "kill -KILL $(pgrep -fx '.*/slipway agent')")
    until(lambda: program() == new, "the new agent is back")


def test_containerd_is_upgraded_behind_a_surge_node_and_the_budget_holds(cluster):
    cluster.create(deployment("web", 2), budget("web", minAvailable=1))
    cluster.kubectl("wait", "--for=condition=Available", "deployment/web", "--timeout=120s")
    said = cluster.change(containerd={"version": "1.7.24"}, rollout={"maxUnavailable": 0, "maxSurge": 1}).stderr
    assert said.index("workers-2: updated") < said.index("workers-1: draining") < said.index("workers-2: removed")
    assert all("1.7.24" in node["status"]["nodeInfo"]["containerRuntimeVersion"] for node in cluster.nodes().values())
    assert passes_check(cluster)
    cluster.kubectl("delete", "deployment/web", "pdb/web")


def test_a_roll_runs_its_command_and_reboots_each_controller_with_the_leader_last(cluster):
    def boots():
        return {name: node["status"]["nodeInfo"]["bootID"] for name, node in cluster.nodes().items()}

    before, leader = boots(), cluster.leader()
    assert (
        "status 3" in cluster.run("node", "roll", "--group=workers", "--yes", "--", "sh", "-c", "exit 3", code=1).stderr
    )
    assert cluster.cordoned() == {"workers-1"}
    cluster.change()

    rolled = json.loads(
        cluster.run("node", "roll", "--group=control", "--yes", "-o", "json", "--", "touch", "/root/a b").stdout
    )["nodes"]
    assert rolled[-1] == leader
    assert {name for name, boot in boots().items() if boot != before[name]} == set(rolled) == set(cluster.members())
    assert all(cluster.shell(name, "ls /root") == "a b\n" for name in rolled)
    assert (cluster.cordoned(), cluster.steps()) == (set(), [])


def test_a_worker_whose_kubelet_is_dead_is_replaced(cluster):
    cluster.create(deployment("stuck", 1, terminationGracePeriodSeconds=1))
    cluster.kubectl("wait", "--for=condition=Available", "deployment/stuck", "--timeout=120s")
    cluster.shell("workers-1", f"kill -STOP {cluster.pids()['workers-1', 'kubelet']}")
    cluster.run("node", "replace", "workers-1", "--yes")
    cluster.kubectl("rollout", "status", "deployment/stuck", "--timeout=120s")
    cluster.kubectl("delete", "deployment/stuck")


def test_nodes_are_replaced_and_removed_whether_they_answer_or_not(cluster):
    leader = cluster.leader()
    old = cluster.members()[leader]["id"]
    cluster.run("node", "replace", leader, "--yes")
    assert cluster.members()[leader]["id"] != old

    cluster.run("node", "stop", "control-2")
    assert "--gone" in cluster.run("node", "remove", "control-2", "--yes", code=2).stderr
    cluster.run("node", "remove", "control-2", "--gone", "--yes")
    assert list(cluster.members()) == ["control-1", "control-3"]
    cluster.change(nodeGroups=cluster.groups(control={"count": 5}))
    assert [member["healthy"] for member in cluster.members().values()] == [True] * 5
    assert passes_check(cluster)
