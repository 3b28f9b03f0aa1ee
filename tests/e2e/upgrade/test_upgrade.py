import json

from ..support.cli import until
from ..support.editing import budget, deployment

NEWER = {"kubernetes": {"version": "1.34.3"}, "etcd": None}
POINTS = ["beforeControlPlane", "afterControlPlane", "beforeNode", "afterNode", "beforeFinish", "afterFinish"]
HOOK = """#!/bin/sh
if [ -e "fail-$SLIPWAY_HOOK" ]; then echo "not today" >&2; exit 7; fi
kubectl version --client | grep -q v1.34.3 && kubectl get nodes > /dev/null || exit 1
echo "$SLIPWAY_HOOK $SLIPWAY_NODE" >> hooks.log
"""


def versions(cluster, component):
    rows = cluster.status()["nodes"]
    return {row["name"]: part["version"] for row in rows for part in row["components"] if part["name"] == component}


def test_a_drain_that_cannot_end_is_foreseen_names_its_cause_and_resumes(cluster):
    here = {"nodeSelector": {"kubernetes.io/hostname": "workers-2"}}
    held = deployment("held", 1, **here)
    held["spec"]["template"]["metadata"]["finalizers"] = ["example.com/hold"]
    cluster.create(deployment("guarded", 1, **here), budget("guarded", minAvailable=1), held)
    cluster.kubectl("wait", "--for=condition=Available", "deployment/guarded", "deployment/held", "--timeout=120s")
    edit = {"nodeGroups": cluster.groups(workers={"count": 1}), "rollout": {"drainTimeout": "3s"}}

    warnings = "\n".join(cluster.plan(**edit)["warnings"])
    assert "disruption budget default/guarded can never let pod default/guarded-" in warnings
    assert "has the finalizer example.com/hold" in warnings
    assert "--allow-delete" in cluster.attempt(code=2, **edit)
    said = cluster.attempt("--allow-delete", code=1, **edit).splitlines()[-2]
    assert all(
        words in said
        for words in ("pod default/guarded-", "disruption budget guarded", "pod default/held-", "example.com/hold")
    )
    assert cluster.cordoned() == set()
    cluster.change()

    cluster.kubectl("delete", "deployment/held", "pdb/guarded")
    for pod in cluster.get("pods", "-l", "app=held")["items"]:
        cluster.kubectl(
            "patch", "pod", pod["metadata"]["name"], "--type=merge", "-p", '{"metadata": {"finalizers": null}}'
        )
    cluster.run("node", "drain", "workers-2")
    assert cluster.get("pods", "--field-selector=spec.nodeName=workers-2")["items"] == []
    assert cluster.cordoned() == {"workers-2"}
    cluster.kubectl("delete", "deployment/guarded")
    cluster.run("node", "uncordon", "workers-2")
    assert cluster.cordoned() == set()


def test_an_upgrade_survives_kills_and_a_failed_hook_and_goes_by_way_of_a_canary(cluster):
    folder = cluster.slipway.folder
    (folder / "hook.sh").write_text(HOOK)
    (folder / "hook.sh").chmod(0o755)
    hooks = [{"name": point.lower(), "at": point, "toVersion": "1.34", "run": ["./hook.sh"]} for point in POINTS]
    cluster.spec |= NEWER | {
        "hooks": [*hooks, {"name": "later", "at": "beforeNode", "toVersion": "1.35", "run": ["false"]}]
    }
    cluster.create(deployment("web", 2), budget("web", minAvailable=1))
    cluster.kubectl("wait", "--for=condition=Available", "deployment/web", "--timeout=120s")
    cluster.kubectl("create", "configmap", "kept", "--from-literal=a=b")
    cluster.kubectl("cordon", "control-2")
    members = {name: member["id"] for name, member in cluster.members().items()}
    cluster.last_old_revision = cluster.history()[-1]["revision"]

    (folder / "fail-afterControlPlane").touch()
    for moment in ("control-2: starting kube-apiserver", "starting etcd"):
        process = cluster.apply_until(moment)
        process.kill()
        process.wait()
    assert "hook aftercontrolplane failed: it exited with status 7: not today" in cluster.attempt(code=1)
    assert set(versions(cluster, "kube-apiserver").values()) == {"1.34.3"}
    assert set(versions(cluster, "kubelet").values()) == {"1.33.4"}
    assert "--discard-writes" in cluster.run("rollback", "--yes", code=2).stderr

    (folder / "fail-afterControlPlane").unlink()
    cluster.change("--only=control")
    labels = {name: node["metadata"]["labels"]["slipway/version"] for name, node in cluster.nodes().items()}
    assert labels == {name: "1.34.3" if name.startswith("control") else "1.33.4" for name in labels}
    assert cluster.history()[-1]["outcome"] == "partial"

    process = cluster.apply_until("workers-1: starting")
    process.kill()
    process.wait()
    assert cluster.cordoned() == {"control-2", "workers-1"}
    cluster.change()

    assert cluster.cordoned() == {"control-2"}
    assert {node["status"]["nodeInfo"]["kubeletVersion"][:7] for node in cluster.nodes().values()} == {"v1.34.3"}
    assert all(version.startswith("3.5.") for version in versions(cluster, "etcd").values())
    assert {name: member["id"] for name, member in cluster.members().items()} == members
    assert cluster.get("configmap", "kept")["data"] == {"a": "b"}
    until(lambda: cluster.get("deployment", "web")["status"].get("readyReplicas") == 2, "both replicas run")
    assert json.loads(cluster.run("check", "-o", "json").stdout)["ok"]

    # A node's hook runs again if the kill fell within that node's turn.
    ran = list(dict.fromkeys(line.strip() for line in (folder / "hooks.log").read_text().splitlines()))
    turns = [f"{point} {node}" for node in cluster.nodes() for point in ("beforeNode", "afterNode")]
    assert ran == [*POINTS[:2], *turns, *POINTS[4:]]
    first = next(entry for entry in cluster.backups() if entry["kind"] != "scheduled")
    assert (first["kind"], cluster.slipway.json("backup", "verify", first["id"])["kubernetes"]) == (
        "before-upgrade",
        "1.33.4",
    )


def test_a_rollback_across_the_minor_restores_the_backup_once_the_loss_is_accepted(cluster):
    cluster.kubectl("create", "configmap", "since-the-upgrade")
    assert "--discard-writes" in cluster.run("rollback", cluster.last_old_revision, "--yes", code=2).stderr
    assert cluster.get("configmap", "since-the-upgrade")

    cluster.run("rollback", cluster.last_old_revision, "--yes", "--discard-writes")

    assert {*versions(cluster, "kube-apiserver").values(), *versions(cluster, "kubelet").values()} == {"1.33.4"}
    assert set(versions(cluster, "etcd").values()) == {"3.4.23"}
    assert cluster.get("configmap", "kept")["data"] == {"a": "b"}
    assert "NotFound" in cluster.kubectl("get", "configmap", "since-the-upgrade", code=1).stderr
    cluster.await_health()
