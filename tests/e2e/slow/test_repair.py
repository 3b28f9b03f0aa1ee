"""Repairs that depend on the kind of cluster, or that need a restore or a reboot first."""

import pytest

from ..support.cli import until
from ..support.cluster import service
from ..support.editing import Edited

DUAL_STACK = {"podCIDRs": ["10.50.0.0/16", "fd00:50::/56"], "serviceCIDRs": ["10.60.0.0/20", "fd00:60::/112"]}


@pytest.mark.parametrize(("version", "proxy"), [("1.32.3", "nftables"), ("1.33.4", "iptables")])
def test_a_workers_rules_and_tunnel_come_back_with_one_restart_of_kube_proxy(slipway, version, proxy):
    network = DUAL_STACK | {"encapsulation": "vxlan", "serviceProxy": proxy}
    cluster = Edited(slipway, "tunnel", workers=1, kubernetes={"version": version}, network=network)
    cluster.load_toolbox()
    cluster.start_pod("far", "control-1")
    cluster.start_pod("near", "workers-1")
    cluster.create(service("far", {"app": "far"}))

    def reaches():
        fetch = ("timeout", "2", "/bin/busybox", "wget", "-qO-", "http://far.default")
        return cluster.in_pod("near", *fetch, code=None).stdout == "far\n"

    until(reaches, "the Service answers")
    cluster.shell("workers-1", "nft flush ruleset; ip link delete slipway.vx")
    until(reaches, "the Service answers again")
    assert [cluster.components(node)["kube-proxy"]["restarts"] for node in ("control-1", "workers-1")] == [0, 1]


def test_a_restored_controller_boots_with_its_own_files_empty(slipway):
    cluster = Edited(slipway, "lone")
    cluster.kubectl("create", "configmap", "kept")
    cluster.run("backup", "create")
    cluster.run("restore", "latest", "--yes")
    data = cluster.folder / "machines/control-1/root/var/lib/slipway"

    cluster.run("node", "stop", "control-1")
    for name in ("era.json", "enrolment.json", "config.json", "node.key"):
        (data / name).write_text("")
    cluster.run("node", "start", "control-1")
    assert "node.key is damaged" in cluster.warnings()

    cluster.run("node", "stop", "control-1")
    for name in ("config.json", "slipway-copies/config.json"):
        (data / name).write_text("")
    cluster.slipway.run("machine", "boot", cluster.folder, "control-1")
    until(lambda: "config.json is damaged" in cluster.warnings(), "the agent names it")
    cluster.change()
    cluster.await_health()
    assert cluster.get("configmap", "kept")
