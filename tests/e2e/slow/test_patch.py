from ..support.editing import Edited


def test_a_patch_release_comes_and_is_rolled_back_with_no_pod_disturbed(slipway):
    cluster = Edited(slipway, "patched", workers=2, kubernetes={"version": "1.34.0"}, rollout={"maxUnavailable": 2})
    cluster.load_toolbox()
    cluster.start_pod("one", "workers-1")

    def container():
        return cluster.get("pod", "one")["status"]["containerStatuses"][0]["containerID"]

    def versions():
        return {node["metadata"]["labels"]["slipway/version"] for node in cluster.nodes().values()}

    before = container()
    said = cluster.change(kubernetes={"version": "1.34.3"}).stderr
    assert versions() == {"1.34.3"}
    assert "draining" not in said
    assert said.index("workers-2: starting") < said.index("workers-1: updated")

    assert "slipway rollback" in cluster.attempt(code=2, kubernetes={"version": "1.34.0"})
    cluster.run("rollback", "--yes")
    cluster.spec["kubernetes"] = {"version": "1.34.0"}
    assert (versions(), container(), cluster.steps()) == ({"1.34.0"}, before, [])

    here = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["workers-2"]}]}
    spec = {"capacity": {"storage": "1Mi"}, "accessModes": ["ReadWriteOnce"], "local": {"path": "/opt"}}
    spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [here]}}
    cluster.create({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "data"}, "spec": spec})
    fewer = {"nodeGroups": cluster.groups(workers={"count": 1})}
    assert "workers-2 holds the data of PersistentVolume data" in cluster.attempt("--allow-delete", code=2, **fewer)
    (removal,) = (step for step in cluster.plan("--delete-volume=data", **fewer)["steps"] if step["deletions"])
    assert removal["deletions"] == ["node/workers-2", "volume/data"]
