from ..support.cli import until
from ..support.cluster import Cluster


def test_five_controllers_keep_serving_with_two_off(slipway):
    cluster = Cluster.apply(slipway, slipway.write_spec("five", controllers=5))
    assert [member["healthy"] for member in cluster.status()["etcd"]["members"]] == [True] * 5
    for node in ("control-1", "control-4"):
        cluster.run("node", "stop", node)
    label = ("label", "--overwrite", "namespace", "default", "written=yes", "--request-timeout=5s")
    until(lambda: cluster.kubectl(*label, code=None).returncode == 0, "a write succeeds")
    cluster.run("start")
    assert slipway.json("check")["ok"]
