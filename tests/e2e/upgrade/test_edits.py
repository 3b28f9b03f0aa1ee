import pytest

from ..support.cli import until
from ..support.pausing import pause_repairs

CONTROLLERS = ["control-1", "control-2", "control-3"]


def taints_of(node):
    """Less Kubernetes's own: it lifts a new node's `not-ready:NoExecute` some seconds after the node is Ready."""
    return [taint for taint in node["spec"].get("taints", []) if not taint["key"].startswith("node.kubernetes.io/")]


def test_labels_taints_and_sans_come_and_go_with_no_restart(cluster):
    pids = cluster.pids()
    cluster.kubectl("label", "node", "workers-1", "own=yes")
    plain = cluster.groups()
    taint = {"key": "spare", "value": "yes", "effect": "PreferNoSchedule"}
    edit = {
        "nodeGroups": cluster.groups(workers={"labels": {"tier": "gold"}, "taints": [taint]}),
        "api": {"extraSANs": ["a.test"]},
    }
    reasons = {(step["action"], step["target"]): step["reason"] for step in cluster.plan(**edit)["steps"]}
    assert "nodeGroups[workers].labels.tier: (none) -> gold" in reasons["label-node", "workers-2"]

    def has_san():
        curl = ["curl", "-s", "--cacert", "/etc/slipway/pki/kubernetes-ca.crt", "--resolve", "a.test:6443:127.0.0.1"]
        return cluster.on("control-2", *curl, "https://a.test:6443/livez", code=None).stdout == "ok"

    cluster.change("-m", "gold; $(tier)", **edit)
    node = cluster.nodes()["workers-1"]
    assert (node["metadata"]["labels"]["tier"], taints_of(node)) == ("gold", [taint])
    until(has_san, "the name is served")

    cluster.change(nodeGroups=plain, api=None)
    node = cluster.nodes()["workers-1"]
    labels = node["metadata"]["labels"]
    assert ("tier" in labels, labels["own"], taints_of(node)) == (False, "yes", [])
    until(lambda: not has_san(), "the name is gone")
    assert cluster.restarted_since(pids) == set()
    assert [(entry["outcome"], entry["message"]) for entry in cluster.history()[1:]] == [
        ("applied", "gold; $(tier)"),
        ("applied", ""),
    ]
    assert "@" in cluster.history()[-1]["who"]


def test_a_flag_restarts_its_component_alone_and_rollback_takes_it_away(cluster):
    def flags():
        return cluster.shell("control-3", f"cat /proc/{cluster.pids()['control-3', 'kube-scheduler']}/cmdline").split(
            "\0"
        )

    pids = cluster.pids()
    cluster.change(scheduler={"extraArgs": {"v": "1"}})
    assert cluster.restarted_since(pids) == {(node, "kube-scheduler") for node in CONTROLLERS}
    assert "--v=1" in flags()
    cluster.run("rollback", "--yes")
    del cluster.spec["scheduler"]
    assert "--v=1" not in flags()
    assert cluster.steps() == []


def test_drift_is_shown_and_repaired(cluster):
    # Or the agents would repair it first.
    pause_repairs(cluster, "workers-1", "control-2")
    cluster.shell("workers-1", "echo 'maxPods: 1' >> /etc/slipway/kubelet.yaml; rm /opt/cni/bin/portmap")
    cluster.shell("control-2", "echo spoiled > /etc/slipway/pki/service-account.key")
    pids = cluster.pids()
    reasons = {step["target"]: step["reason"] for step in cluster.plan()["steps"]}
    assert reasons == {
        "control-2": "drift: /etc/slipway/pki/service-account.key was changed",
        "workers-1": "drift: /etc/slipway/kubelet.yaml was changed; /opt/cni/bin/portmap is missing",
    }
    cluster.change()
    cluster.run("resume")
    assert "maxPods" not in cluster.shell("workers-1", "cat /etc/slipway/kubelet.yaml")
    assert cluster.restarted_since(pids) == set()


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"kubernetes": {"version": "1.32.3"}}, "needs a restore"),
        ({"network": {"podCIDRs": ["10.1.0.0/16"]}}, "spec.network.podCIDRs cannot change"),
        ({"kubernetes": {"version": "1.35.0"}}, "1.33 -> 1.34 -> 1.35"),
    ],
)
def test_an_illegal_change_is_refused_by_plan_and_by_apply(cluster, edit, words):
    revision = cluster.record["revision"]
    assert words in cluster.run("plan", "-f", cluster.file(**edit), code=2).stderr
    assert words in cluster.attempt(code=2, **edit)
    assert cluster.record["revision"] == revision


def test_a_missing_version_an_unknown_flag_and_an_unknown_gate_touch_no_node(cluster):
    pids = cluster.pids()
    assert "1.33.99" in cluster.attempt(code=2, kubernetes={"version": "1.33.99"})
    assert "unknown flag: --no-such" in cluster.attempt(code=2, kubelet={"extraArgs": {"no-such": "1"}})
    assert "NoSuch" in cluster.attempt(code=2, kubernetes={"version": "1.33.4", "featureGates": {"NoSuch": True}})
    assert cluster.restarted_since(pids) == set()
    cluster.change()


def test_a_flag_that_stops_the_apiserver_touches_one_controller_and_is_put_back(cluster):
    pids = cluster.pids()
    said = cluster.attempt(code=1, apiServer={"extraArgs": {"audit-log-format": "nonsense"}})
    assert "invalid audit log format nonsense" in said
    assert "its previous config is back" in said
    assert {node for node, _ in cluster.restarted_since(pids)} == {"control-1"}
    assert cluster.history()[-1]["outcome"] == "failed"
    cluster.await_health(but="revision")
    assert [fault["subject"] for fault in cluster.faults()] == ["revision"]
    assert cluster.steps() == ["record-spec old"]
    cluster.change()


def test_a_corefile_that_stops_coredns_is_put_back(cluster):
    assert "Unknown directive 'nonsense'" in cluster.attempt(code=1, dns={"corefile": ".:53 {\n  nonsense\n}\n"})
    assert "nonsense" not in cluster.get("configmap", "-n", "kube-system", "coredns")["data"]["Corefile"]
    cluster.change()


def test_a_saved_plan_is_applied_once_and_a_stale_one_is_refused(cluster, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    cluster.run("plan", "-f", cluster.file(deletionProtection=True), "--out", first, "--exit-code", code=4)
    cluster.run("plan", "-f", cluster.file(rollout={"maxSurge": 1}), "--out", second)
    cluster.run("apply", "--plan", first)
    try:
        assert "stale" in cluster.run("apply", "--plan", second, code=2).stderr
        assert "deletionProtection" in cluster.run("destroy", "old", "--yes", code=2).stderr
    finally:
        cluster.change()
