"""An approval names what may be deleted, and covers nothing else."""

import json

from ..support.editing import deployment
from ..support.faults import disk
from ..support.server import Server


def local_volume(name, node):
    rule = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}
    spec = {
        "capacity": {"storage": "1Mi"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": "/var/lib/data"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [rule]}]}},
    }
    return {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}


def manifest_addon(cluster, name, *objects):
    file = cluster.slipway.folder / f"{name}.json"
    file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    return {"name": name, "namespace": "default", "manifests": [str(file)]}


def test_an_image_is_loaded_while_the_apply_that_waits_for_it_holds_the_lock(cluster):
    cluster.spec["addons"] = [manifest_addon(cluster, "web", deployment("web", 1))]
    waiting = cluster.apply_until("add-on web: waiting")
    cluster.load_toolbox()
    said, _ = waiting.communicate(timeout=300)
    assert waiting.returncode == 0, said
    assert len(cluster.record["loaded_images"]) == 1


def test_an_add_on_that_is_left_out_by_mistake_stays(cluster):
    history = cluster.history()
    said = cluster.attempt(code=2, addons=None)
    assert "this would delete add-on web" in said and "--allow-delete" in said
    assert cluster.get("deployment", "web") and cluster.history() == history
    cluster.change(addons=None)
    assert "NotFound" in cluster.kubectl("get", "deployment", "web", code=1).stderr


def test_a_failed_revision_that_is_resumed_keeps_both_attempts_in_the_history(cluster):
    blocked = deployment("late", 1, nodeSelector={"ready": "yes"}, tolerations=[{"operator": "Exists"}])
    cluster.spec["addons"] = [manifest_addon(cluster, "late", blocked)]
    cluster.attempt("-m", "first try", "--timeout=3s", code=1)
    cluster.kubectl("label", "node", "workers-1", "ready=yes")
    cluster.change("-m", "second try")
    first, second = cluster.history()[-2:]
    assert first["revision"] == second["revision"]
    assert [(one["message"], one["outcome"]) for one in (first, second)] == [
        ("first try", "failed"),
        ("second try", "applied"),
    ]
    cluster.change(addons=None)


def test_a_roll_that_fails_resumes_with_that_node_and_is_recorded(cluster):
    def boots():
        return {name: node["status"]["nodeInfo"]["bootID"] for name, node in cluster.nodes().items()}

    fault = disk(cluster, "workers-1") / "var/lib/fail"
    fault.touch()
    roll = ["node", "roll", "--yes", "--", "test", "!", "-e", "/var/lib/fail"]
    before = boots()
    cluster.run(*roll, code=1)
    between = boots()
    fault.unlink()
    cluster.run(*roll)
    after = boots()
    assert [name for name in before if before[name] != between[name]] == ["control-1"]
    assert [name for name in before if between[name] != after[name]] == ["workers-1"]
    assert [(one["kind"], one["outcome"]) for one in cluster.history()[-2:]] == [
        ("roll", "failed"),
        ("roll", "applied"),
    ]


def test_a_node_that_holds_a_volume_is_deleted_on_no_path_until_the_volume_is_named(cluster):
    cluster.create(local_volume("data", "workers-1"))
    fewer = cluster.groups(workers={"count": 0})
    refusal = "workers-1 holds the data of PersistentVolume data"
    assert refusal in cluster.slipway.run("plan", "-f", cluster.file(nodeGroups=fewer), code=2).stdout
    assert refusal in cluster.attempt("--allow-delete", code=2, nodeGroups=fewer)
    for command in ("remove", "replace"):
        assert refusal in cluster.run("node", command, "workers-1", "--yes", code=2).stderr
    with Server(cluster.slipway) as server:
        resize = server.admin.api("POST", "/clusters/pair/groups/workers/resize", {"count": 0})
        assert refusal in server.admin.finish(resize, "refused")["error"]
    assert cluster.cordoned() == set()

    old = disk(cluster, "workers-1") / "var/lib/data"
    old.touch()
    cluster.run("node", "replace", "workers-1", "--delete-volume=data", "--yes")
    assert not old.exists()
    cluster.kubectl("delete", "persistentvolume", "data")


def test_an_approval_through_the_api_does_not_cover_a_node_that_came_after_the_plan(cluster):
    with Server(cluster.slipway) as server:
        admin = server.admin
        spec = admin.get("/clusters/pair/spec")["spec"]
        edit = {"apiVersion": "slipway/v1", "kind": "Cluster", "metadata": {"name": "pair"}}
        edit["spec"] = {"kubernetes": cluster.spec["kubernetes"], "nodeGroups": cluster.groups(workers={"count": 0})}
        plan = admin.api("POST", "/clusters/pair/plans", {"spec": edit})
        approved = [key for step in plan["steps"] for key in step["deletions"]]
        assert approved == ["node/workers-1"]

        admin.finish(admin.api("POST", "/clusters/pair/groups/workers/resize", {"count": 2}))
        change = admin.api("PUT", "/clusters/pair/spec", {"spec": edit, "allowDelete": approved})
        assert admin.finish(change, "refused")["error"] == "this would delete node workers-2"
        assert set(cluster.nodes()) == {"control-1", "workers-1", "workers-2"}

        admin.finish(admin.api("PUT", "/clusters/pair/spec", {"spec": spec, "allowDelete": ["node/workers-2"]}))
    cluster.change()
    assert set(cluster.nodes()) == {"control-1", "workers-1"}
