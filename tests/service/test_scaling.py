"""Groups that grow and shrink, and the rest of the native API on the same cluster. The tests go in order."""

import json

import pytest
import yaml
from e2e.support.cli import Slipway, until
from e2e.support.editing import budget, deployment
from e2e.support.server import Served, Server, document

BOUNDS = {"min": 0, "max": 2, "shrinkAfter": "5s"}
TAINT = {"key": "special", "effect": "NoSchedule"}
GROUPS = [
    {"name": "control", "role": "controller"},
    {"name": "plain", "autoscale": BOUNDS},
    {"name": "special", "autoscale": BOUNDS, "labels": {"kind": "special"}, "taints": [TAINT]},
]


@pytest.fixture(scope="module")
def red(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("scaling"))
    try:
        with Server(slipway, tenants={"localProvider": True}) as server:
            client = server.client("red")
            plan = client.api("POST", "/plans", {"spec": document("elastic", *GROUPS)})
            assert "create-machine" in [step["action"] for step in plan["steps"]]
            client.finish(client.api("POST", "/clusters", {"spec": document("elastic", *GROUPS)}))
            Served(client, "elastic").load_toolbox()
            yield client
    finally:
        slipway.destroy_all()


@pytest.fixture
def cluster(red):
    made = Served(red, "elastic")
    made.since = red.operations("elastic")[-1]
    return made


def asking(name, replicas, cpu, **spec):
    made = deployment(name, replicas, **spec)
    made["spec"]["template"]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": cpu}}
    return made


def share(cluster, fraction):
    return f"{int(int(cluster.nodes()['control-1']['status']['allocatable']['cpu']) * 1000 * fraction)}m"


def test_a_group_grows_from_zero_for_the_pods_that_would_fit_it_and_for_no_others(red, cluster):
    cluster.create(
        asking("huge", 1, share(cluster, 2)),
        deployment("picky", 1, nodeSelector={"kind": "none"}),
        deployment("intolerant", 1, nodeSelector={"kind": "special"}),
        asking("big", 3, share(cluster, 0.6)),
    )
    until(lambda: cluster.get("deployment", "big")["status"].get("readyReplicas") == 2, "two pods run", 300)
    red.await_hold("elastic", "it is at its max of 2")
    assert set(cluster.nodes()) == {"control-1", "plain-1", "plain-2"}
    assert "default/big-" in red.finish(red.operations("elastic")[-1])["reason"]
    cluster.kubectl("scale", "deployment", "big", "--replicas=2")


def test_apply_does_not_undo_a_scale_up(red, cluster):
    assert cluster.steps() == []
    cluster.change(nodeGroups=cluster.groups(plain={"labels": {"edited": "yes"}}))
    assert cluster.nodes()["plain-2"]["metadata"]["labels"]["edited"] == "yes"


def test_a_node_stays_for_an_annotation_and_for_a_budget_and_then_goes(red, cluster):
    kept = deployment("kept", 1, tolerations=[{"operator": "Exists"}])
    prefer = {"matchExpressions": [{"key": "kind", "operator": "Exists"}]}
    kept["spec"]["template"]["spec"]["affinity"] = {
        "nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": prefer}]}
    }
    kept["spec"]["template"]["metadata"]["annotations"] = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
    cluster.create(
        deployment("bait", 1, nodeSelector={"kind": "special"}, tolerations=[TAINT | {"operator": "Exists"}])
    )
    red.await_operation("elastic", cluster.since, "grow")
    red.await_hold("elastic", "fits no other node")
    cluster.create(kept, budget("kept", minAvailable=1))
    cluster.kubectl("rollout", "status", "deployment/kept", "--timeout=120s")
    assert cluster.get("pods", "-l", "app=kept")["items"][0]["spec"]["nodeName"] == "special-1"
    cluster.kubectl("delete", "deployment", "bait")
    red.await_hold("elastic", "is annotated as not safe to evict")
    cluster.kubectl("annotate", "pods", "-l", "app=kept", "cluster-autoscaler.kubernetes.io/safe-to-evict-")
    red.await_hold("elastic", "disruption budget default/kept")
    cluster.kubectl("delete", "poddisruptionbudget", "kept")
    red.await_operation("elastic", cluster.since, "shrink")
    cluster.kubectl("rollout", "status", "deployment/kept", "--timeout=120s")
    assert set(cluster.nodes()) == {"control-1", "plain-1", "plain-2"}


def test_an_edit_is_planned_and_applied_and_the_group_shrinks_to_its_new_floor(red, cluster):
    stored = red.get("/clusters/elastic/spec")
    assert red.api("POST", "/clusters/elastic/plans", {"spec": stored["spec"]})["steps"] == []
    edited = yaml.safe_load(stored["spec"])
    edited["spec"]["nodeGroups"][1]["autoscale"]["max"] = 1
    (step, *_) = red.api("POST", "/clusters/elastic/plans", {"spec": edited})["steps"]
    assert (step["action"], step["target"], step["deletes"]) == ("remove-node", "plain-2", True)
    assert red.finish(red.api("PUT", "/clusters/elastic/spec", {"spec": edited}), "refused")["next"].endswith(
        "in allowDelete"
    )
    red.api("PUT", "/clusters/elastic/spec", {"spec": edited, "revision": stored["revision"] - 1}, 409)
    edited["spec"]["dns"]["domain"] = "other.example"
    assert "cannot change" in red.api("PUT", "/clusters/elastic/spec", {"spec": edited}, 400)["error"]

    floor = stored["spec"].replace("min: 0", "min: 1", 1)
    red.finish(red.api("PUT", "/clusters/elastic/spec", stored | {"spec": floor, "message": "a floor"}))
    assert (cluster.history()[-1]["message"], cluster.history()[-1]["who"]) == ("a floor", "member of red")
    cluster.kubectl("delete", "deployment", "big", "kept")
    red.await_operation("elastic", cluster.since, "shrink")
    assert len(cluster.nodes()) == 2
    assert "from 1 to 2" in red.api("POST", "/clusters/elastic/groups/plain/resize", {"count": 0}, 400)["error"]


def test_what_is_in_the_cluster_can_be_read_and_its_nodes_labelled(red, cluster):
    assert red.get("/clusters/elastic/status")["etcd"]["members"][0]["leader"]
    node = red.api("PATCH", "/clusters/elastic/nodes/control-1", {"labels": {"example.com/rack": "7"}})
    assert node == red.get("/clusters/elastic/nodes")["nodes"][0]
    assert cluster.nodes()["control-1"]["metadata"]["labels"]["example.com/rack"] == "7"
    red.api(
        "PATCH", "/clusters/elastic/nodes/control-1", {"labels": {"node-role.kubernetes.io/control-plane": None}}, 409
    )
    red.api("PATCH", "/clusters/elastic/nodes/none", {"labels": {}}, 404)
    assert len(red.get("/clusters/elastic/nodes/control-1/logs/etcd?lines=3").splitlines()) == 3
    red.get("/clusters/elastic/nodes/control-1/logs/..%2F..%2Fetc%2Fslipway", 404)
    assert {each["node"] for each in red.get("/clusters/elastic/certificates")["certificates"]} == {
        None,
        *cluster.nodes(),
    }

    made = red.finish(red.api("POST", "/clusters/elastic/backups"))["result"]
    assert made in red.get("/clusters/elastic/backups")["backups"]


def test_an_operation_waits_for_the_cli_and_a_deletion_cancels_it(red, cluster):
    holder = cluster.run_until("control-1", "node", "roll", "--group", "control", "--yes", "--", "sleep", "600")
    try:
        waiting = red.api("POST", "/clusters/elastic/groups/plain/resize", {"count": 2})
        red.await_saying(waiting, "waiting: cluster")
        deletion = red.api("DELETE", "/clusters/elastic")
        red.finish(waiting, "cancelled")
    finally:
        holder.kill()
        holder.communicate()
    red.finish(deletion)
    assert json.loads(red.server.slipway.run("list", "-o", "json").stdout) == []
