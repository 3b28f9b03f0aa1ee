"""Many real workers, and thousands of Node objects in front of a real steward and agent."""

import json
import re
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from .agent import steward_of
from .cluster import NAME, Cluster, Node, Shape, temporary_cluster
from .commands import say, together
from .report import Figure

WINDOW_SECONDS = 60
SIZES = (500, 5000)


def _usage(cluster: Cluster, nodes: dict[str, Node], *meanwhile: Any) -> dict[str, Any]:
    usage: dict[str, Any] = {}

    def watch(role: str) -> None:
        usage[role] = json.loads(cluster.run_guest(nodes[role], "usage", str(WINDOW_SECONDS), limit=5 * WINDOW_SECONDS))

    together([*(partial(watch, role) for role in nodes), *meanwhile])
    return usage


def _usage_figures(usage: dict[str, Any]) -> Iterator[Figure]:
    for role, used in usage.items():
        yield Figure(f"Agent's greatest memory, {role}", "MB", None, [max(used["megabytes"])])
        yield Figure(f"Agent's share of a core, {role}", "%", None, [used["percent"]])


def _nodes_with_guests(cluster: Cluster) -> dict[str, Node]:
    nodes = {"steward": steward_of(cluster), "worker": cluster.nodes()[-1]}
    for node in nodes.values():
        cluster.install_guest(node, cluster.kubeconfig)
    return nodes


def measure_real(slipway: Path) -> Iterator[Figure]:
    with temporary_cluster(slipway, Shape(3, 30)) as cluster:
        say(f"scale: making a cluster of {cluster.shape}")
        began = time.monotonic()
        cluster.up("--timeout=20m", limit=1800)
        yield Figure(f"Create {cluster.shape}", "s", None, [time.monotonic() - began])
        began = time.monotonic()
        cluster.slipway("check", "--timeout=20m", limit=1800)
        yield Figure("Pass `check` on it", "s", None, [time.monotonic() - began])
        yield from _usage_figures(_usage(cluster, _nodes_with_guests(cluster)))


def _requests(cluster: Cluster) -> float:
    """Of the kinds that the steward and the agents ask for. The benchmark's own writes to Nodes are not among them."""
    metrics = cluster.slipway("kubectl", "--", "get", "--raw=/metrics")
    kinds = r'resource="(?:configmaps|deployments)"|resource="nodes".*verb="(?:GET|LIST|WATCH)"'
    return sum(map(float, re.findall(rf"^apiserver_request_total{{.*(?:{kinds}).*}} (\S+)$", metrics, re.M)))


def make_wide_cluster(cluster: Cluster) -> None:
    """A controller and a worker on VXLAN, with pod ranges for thousands of nodes."""
    network = {"podCIDRs": ["10.128.0.0/10"], "encapsulation": "vxlan"}
    groups = [{"name": "control", "role": "controller"}, {"name": "workers"}]
    version = json.loads(cluster.slipway("version", "-o", "json"))["defaultKubernetes"]
    spec = {
        "kubernetes": {"version": version},
        "provider": {"local": {"egress": False}},
        "network": network,
        "nodeGroups": groups,
    }
    file = cluster.kubeconfig.with_name("spec.json")
    file.write_text(
        json.dumps({"apiVersion": "slipway/v1", "kind": "Cluster", "metadata": {"name": NAME}, "spec": spec})
    )
    cluster.slipway("apply", "-f", str(file), "--yes", limit=600)
    cluster.kubeconfig.write_text(cluster.slipway("kubeconfig"))


def freeze_controllers(cluster: Cluster) -> None:
    """The controller manager and the scheduler would spend both cores on finding that some nodes have no kubelets."""
    for part in json.loads(cluster.slipway("status", "-o", "json"))["nodes"][0]["components"]:
        if part["name"] in ("kube-controller-manager", "kube-scheduler"):
            cluster.execute(cluster.nodes()[0], "kill", "-STOP", str(part["pid"]))


def measure_synthetic(slipway: Path, runs: int) -> Iterator[Figure]:
    with temporary_cluster(slipway, Shape(1, 1)) as cluster:
        make_wide_cluster(cluster)
        freeze_controllers(cluster)
        nodes = _nodes_with_guests(cluster)

        def on_worker(*arguments: object) -> float:
            return float(cluster.run_guest(nodes["worker"], "nodes", *map(str, arguments), limit=1200))

        made = 0
        for size in SIZES:
            say(f"synthetic: {size} nodes")
            before = _requests(cluster)
            behind = on_worker("create", made, size)
            yield Figure(f"{size} synthetic nodes: the last route, after the last Node", "s", None, [behind])
            yield Figure(
                "API requests for each Node that was added",
                "a node",
                None,
                [(_requests(cluster) - before) / (size - made)],
            )
            delays = []
            for made in range(size + 1, size + 1 + runs):
                time.sleep(3)
                delays.append(on_worker("create", made - 1, made))
            yield Figure("The route to one more", "s", None, delays)
            before = _requests(cluster)
            usage = _usage(cluster, nodes, partial(on_worker, "churn", size, WINDOW_SECONDS))
            yield Figure("API requests in a minute of status updates", "", None, [_requests(cluster) - before])
            yield from _usage_figures(usage)
