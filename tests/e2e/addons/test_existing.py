"""The folder's cluster, taken for one that was built elsewhere: through a kubeconfig whose user is a plugin."""

import json
import sys
from pathlib import Path

import pytest
import yaml

from ..support.addons import chart, write
from ..support.cli import Slipway, until
from .conftest import Platform

SEEN = """
apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data:
  version: {{ .Capabilities.KubeVersion.Version }}
  found: {{ (lookup "v1" "Namespace" "" "first").metadata.name }}
"""


def kubeconfig(cluster, path):
    """Its current context is not the cluster's."""
    token = cluster.kubectl("create", "token", "default", "-n", "kube-public").stdout.strip()
    api = "client.authentication.k8s.io/v1"
    credential = json.dumps({"apiVersion": api, "kind": "ExecCredential", "status": {"token": token}})
    plugin = {"apiVersion": api, "command": sys.executable, "args": ["-c", f"print({credential!r})"]}
    config = yaml.safe_load(cluster.run("kubeconfig").stdout)
    config["users"][0]["user"] = {"exec": plugin | {"interactiveMode": "Never"}}
    config["contexts"][0]["name"] = "cloud"
    return write(path, config | {"current-context": "another"})


@pytest.fixture
def elsewhere(cluster, tmp_path):
    cluster.kubectl(
        *[
            "create",
            "clusterrolebinding",
            "cloud",
            "--clusterrole=cluster-admin",
            "--serviceaccount=kube-public:default",
        ]
    )
    yield {"existing": {"kubeconfig": kubeconfig(cluster, tmp_path / "cloud.yaml"), "context": "cloud"}}
    cluster.kubectl("delete", "clusterrolebinding", "cloud")


def test_the_add_ons_of_the_spec_that_built_it_are_not_taken_over(elsewhere, tmp_path):
    slipway = Slipway(tmp_path)
    app = {"name": "app", "chart": {"path": chart(tmp_path / "app", seen=SEEN)}}
    file = slipway.write_spec("guest", provider=elsewhere, nodeGroups=None, addons=[app])
    assert "those of the spec that built it" in slipway.run("apply", "-f", file, "--yes", code=2).stderr
    elsewhere["existing"]["context"] = "clod"
    file = slipway.write_spec("guest", provider=elsewhere, nodeGroups=None)
    assert "clod" in slipway.run("apply", "-f", file, "--yes", code=1).stderr
    assert slipway.json("list") == []


def test_add_ons_and_hooks_run_on_it_and_nothing_else_does(cluster, elsewhere, tmp_path):
    cluster.slipway.run("apply", "-f", cluster.file(addons=None), "--yes", "--allow-delete")
    # This record is what shows that Slipway built it.
    dns = cluster.get("secret", "addon-coredns", "-n", "slipway-system")
    cluster.kubectl("delete", "secret", "addon-coredns", "-n", "slipway-system")
    app = {"name": "app", "chart": {"path": chart(tmp_path / "app", seen=SEEN)}}
    script = 'kubectl create configmap hooked --from-literal="from=$SLIPWAY_FROM_VERSION"'
    hooks = [{"name": "note", "at": "beforeControlPlane", "run": ["sh", "-c", script]}]
    fields = {"provider": elsewhere, "nodeGroups": None, "kubernetes": {"version": "1.33.4"}, "hooks": hooks}
    guest = Platform(Slipway(tmp_path), "guest", addons=[app], **fields)

    assert guest.get("configmap", "seen")["data"] == {"version": "v1.34.3", "found": "first"}
    assert "rendered for the 1.34.3 that runs" in guest.plan()["warnings"][0]
    assert (guest.status()["healthy"], list(guest.listed())) == (True, ["app"])
    assert not guest.has("configmap", "hooked")
    child = tmp_path / "child"
    stuck = hooks[0] | {"run": ["sh", "-c", f"sleep 600 & echo $! > {child}; echo so far; wait"], "timeout": "1s"}
    said = guest.attempt(code=1, kubernetes={"version": "1.34.3"}, hooks=[stuck])
    assert "did not finish in time (1s)" in said
    assert "so far" in said
    until(lambda: not Path("/proc", child.read_text().strip(), "cwd").exists(), "its child has ended")
    guest.change(kubernetes={"version": "1.34.3"})
    assert guest.get("configmap", "hooked")["data"] == {"from": "1.33.4"}
    assert [entry["kubernetes"] for entry in guest.history()] == ["1.33.4", "1.34.3", "1.34.3"]
    (tmp_path / "again.yaml").write_text(guest.run("history", "3").stdout)
    assert guest.slipway.json("plan", "-f", tmp_path / "again.yaml")["steps"] == []

    for command in ["stop"], ["backup", "create"], ["rotate", "all"], ["kubeconfig"]:
        assert "was built elsewhere" in guest.run(*command, code=2).stderr
    assert "is not known" in guest.attempt(code=2, addons=[app | {"values": {"a": {"$cluster": "podCIDR"}}}])
    record = guest.slipway.state / "clusters/guest/cluster.json"
    text = record.read_text()
    record.write_text(text.replace(guest.record["existing"]["uid"], "another"))
    assert "leads to another cluster" in guest.attempt(code=2)
    record.write_text(text)

    guest.change(addons=None)
    assert not cluster.has("configmap", "seen")
    guest.run("destroy", "guest", "--yes")
    assert guest.slipway.json("list") == []
    cluster.kubectl("delete", "configmap", "hooked")
    del dns["metadata"]["resourceVersion"]
    cluster.kubectl("create", "-f", "-", stdin=json.dumps(dns))
