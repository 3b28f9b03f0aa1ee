"""A sealed cluster, built and upgraded from bundles with an empty cache and no route."""

import shutil

from e2e.support.cli import until
from e2e.support.editing import Edited

from .gap import MIRROR, ORIGIN, group, plain


def images(cluster):
    pods = cluster.get("pods", "-n", "kube-system")["items"]
    return {pod["spec"]["containers"][0]["image"] for pod in pods if pod["status"].get("phase") == "Running"}


def test_a_cluster_is_built_from_one_bundle_and_upgraded_from_another(gap, slipway, bundles):
    assert gap.run("ip", "route") == b""
    digest = gap.publish("team/carried:1")
    old = {"kubernetes": {"version": "1.33.4"}, "nodeGroups": group(f"{ORIGIN}/team/carried:1")}
    maker = gap.slipway(slipway.folder / "maker")
    spec = maker.write_spec("gap", assets={"source": str(bundles["1.33.4"])}, registries=plain(ORIGIN), **old)
    first = slipway.folder / "first.tar"
    maker.run("asset", "bundle", "-f", spec, "--to", first)

    cluster = Edited(slipway, "gap", assets={"source": str(first)}, **old)
    assert slipway.json("check")["ok"]
    until(lambda: f"{ORIGIN}/team/carried:1@{digest}" in images(cluster), "the static pod runs from the bundle", 120)

    before = cluster.pids()
    moved = first.rename(slipway.folder / "moved.tar")
    cluster.change(assets={"source": str(moved)})
    assert cluster.restarted_since(before) == set()

    new = {"kubernetes": {"version": "1.34.3"}, "nodeGroups": group()}
    assert "is for Kubernetes 1.33.4, but the spec asks for 1.34.3" in cluster.attempt(code=2, **new)
    moved.unlink()
    shutil.rmtree(slipway.folder / "cache")
    cluster.change(assets={"source": str(bundles["1.34.3"]), "imageRepository": f"{MIRROR}/first"}, **new)
    assert cluster.nodes()["control-1"]["status"]["nodeInfo"]["kubeletVersion"].startswith("v1.34.3")
    assert slipway.json("check")["ok"]

    cluster.change(assets=cluster.spec["assets"] | {"imageRepository": f"{MIRROR}/second"})
    until(lambda: len(images(cluster)) == 1, "only the new CoreDNS runs", 120)
    (coredns,) = images(cluster)
    assert coredns.startswith(f"{MIRROR}/second/slipway.local/coredns:") and "@sha256:" in coredns
    assert slipway.json("check")["ok"]
