"""A pod network that an add-on provides, and a move from kube-proxy to what that offers, and back."""

import json

import pytest

from ..support.addons import thing, write
from ..support.cli import until
from ..support.cluster import pod
from ..support.editing import Edited, deployment

PEERS = ("control-1", "workers-1")


def network(cluster, path, note=""):
    """It gives each node a bridge for the range that its name stands for, and routes to the other."""
    until(lambda: all("podCIDR" in item["spec"] for item in cluster.nodes().values()), "each node has its range")
    ranges = {name: item["spec"]["podCIDR"] for name, item in cluster.nodes().items()}
    script = "cd /tmp\n"
    for node, other in PEERS, PEERS[::-1]:
        ipam = {"type": "host-local", "subnet": ranges[node]}
        bridge = {"type": "bridge", "bridge": "own0", "isDefaultGateway": True, "ipam": ipam}
        config = json.dumps({"cniVersion": "1.0.0", "name": "own", "plugins": [bridge]})
        script += f"if [ $NODE = {node} ]; then echo '{config}' > /cni/10-own.conflist\n"
        script += f"/bin/busybox ip route replace {ranges[other]} via {cluster.address(other)}; fi\n"
    spec = pod("network", None, command=["/bin/busybox", "sh", "-ec", script + "exec /bin/busybox sleep 3600"])["spec"]
    spec |= {"hostNetwork": True, "tolerations": [{"operator": "Exists"}]}
    spec["volumes"] = [{"name": "cni", "hostPath": {"path": "/etc/cni/net.d"}}]
    spec["containers"][0] |= {
        "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}},
        "volumeMounts": [{"name": "cni", "mountPath": "/cni"}],
    }
    labels = {"app": "network"}
    body = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}}
    file = write(path, thing("DaemonSet", "network", "apps/v1", metadata={"annotations": {"note": note}}, spec=body))
    return {"name": "network", "namespace": "own", "podSecurity": "privileged", "manifests": [file]}


def serve_services(cluster):
    """What a replacement for kube-proxy would do for the two Services that Slipway needs."""
    dns = cluster.get("pods", "-n", "kube-system", "-l", "k8s-app=kube-dns")["items"][0]["status"]["podIP"]
    rules = f"ip daddr 10.96.0.1 tcp dport 443 dnat to {cluster.address('control-1')}:6443; "
    rules += f"ip daddr 10.96.0.10 dnat to {dns};"
    chains = "\n".join(
        f"chain {hook} {{ type nat hook {hook} priority -101; {rules} }}" for hook in ("prerouting", "output")
    )
    for node in PEERS:
        cluster.on(node, "nft", "-f", "-", stdin=f"table ip own {{\n{chains}\n}}\n")


def has_rules(cluster, node):
    return "kube-proxy" in cluster.shell(node, "nft list tables") or "KUBE-SERVICES" in cluster.shell(
        node, "iptables-save"
    )


@pytest.mark.parametrize("mode", ["nftables", "iptables"])
def test_it_comes_before_other_add_ons_and_takes_services_over(slipway, tmp_path, mode):
    own = {"plugin": "none", "serviceProxy": mode}
    cluster = Edited(slipway, "own", workers=1, network=own)
    assert "NetworkPluginNotReady" in cluster.warnings()
    assert cluster.shell("workers-1", "ls /etc/cni/net.d") == ""
    assert "network.plugin cannot change" in cluster.attempt(code=2, network=own | {"plugin": "builtin"})
    cluster.load_toolbox()
    app = {"name": "app", "manifests": [write(tmp_path / "app.yaml", deployment("web", 1))]}

    said = cluster.change(addons=[app, network(cluster, tmp_path / "network.yaml")]).stderr

    assert said.index("add-on network: ready") < said.index("add-on app: applying")
    cluster.await_check()
    assert all(has_rules(cluster, node) for node in PEERS)

    # With nothing in its place, the first node gets it back and the second never loses it.
    without = {"network": own | {"serviceProxy": "none"}}
    pids = cluster.pids("workers-1")
    assert "its previous config is back" in cluster.attempt("--timeout=20s", code=1, **without)
    assert cluster.pids("workers-1") == pids
    cluster.await_health(but="revision")

    serve_services(cluster)
    without["addons"] = [app, network(cluster, tmp_path / "network.yaml", "replacing")]
    staged, rolled = ([f"{action} {node}" for node in PEERS] for action in ("stage-assets", "update-node"))
    assert cluster.steps(**without) == ["apply-addon network", *staged, *rolled]
    said = cluster.change(**without).stderr
    assert said.index("add-on network: ready") < said.index("control-1: ")
    assert not any(has_rules(cluster, node) or "kube-proxy" in cluster.components(node) for node in PEERS)
    assert "KUBE-FIREWALL" in cluster.shell("workers-1", "iptables-save")

    back = {"network": own, "addons": [app, network(cluster, tmp_path / "network.yaml")]}
    assert cluster.steps(**back)[-3:] == [*rolled, "apply-addon network"]
    cluster.change(**back)
    assert all(has_rules(cluster, node) for node in PEERS)
    cluster.await_check()

    # A rollback mends the network before it asks any node to pass its gate.
    good = cluster.history()[-1]["revision"]
    cluster.change(
        addons=[app, network(cluster, tmp_path / "network.yaml", "faulty")], kubelet={"config": {"maxPods": 50}}
    )
    said = cluster.run("rollback", good, "--yes").stderr
    assert said.index("add-on network: ready") < said.index("control-1: ")


def test_a_new_cluster_gets_its_network_before_it_waits_for_its_nodes(slipway, tmp_path):
    """Its add-on has no pod, so what it stands for is done by hand once it has been applied."""
    addon = {"name": "network", "manifests": [write(tmp_path / "network.yaml", thing("ConfigMap", "network"))]}
    file = slipway.write_spec("own", network={"plugin": "none"}, addons=[addon])
    process = slipway.spawn("apply", "-f", file, "--yes")
    assert any("add-on network: ready" in line for line in process.stdout)
    bridge = {"type": "bridge", "isDefaultGateway": True, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}
    config = json.dumps({"cniVersion": "1.0.0", "name": "own", "plugins": [bridge]})
    slipway.run("node", "exec", "control-1", "--", "tee", "/etc/cni/net.d/10-own.conflist", stdin=config)
    assert "Cluster own is ready" in process.communicate(timeout=600)[0]
    assert slipway.json("plan", "-f", file)["steps"] == []
