"""What an idle agent costs, on the controller that is the steward and on a worker."""

import json
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from .cluster import Cluster, Node
from .commands import BenchError, say, together
from .report import Figure

SETTLE_SECONDS = 10
WINDOW_SECONDS = 60
TARGET_MEGABYTES = 25
TARGET_PERCENT = 0.5


def _steward(cluster: Cluster) -> Node:
    lease = json.loads(cluster.slipway("kubectl", "--", "get", "lease", "steward", "-n", "slipway-system", "-o=json"))
    for node in cluster.nodes():
        if node.name == lease["spec"].get("holderIdentity"):
            return node
    raise BenchError("no controller holds the steward's lease")


def measure(cluster: Cluster) -> Iterator[Figure]:
    say(f"agent: settling for {SETTLE_SECONDS} s, then watching for {WINDOW_SECONDS} s")
    time.sleep(SETTLE_SECONDS)
    nodes = {"steward": _steward(cluster), "worker": cluster.nodes()[-1]}
    usage: dict[str, Any] = {}

    def watch(role: str) -> None:
        cluster.install_guest(nodes[role], cluster.kubeconfig)
        usage[role] = json.loads(cluster.run_guest(nodes[role], "usage", str(WINDOW_SECONDS), limit=2 * WINDOW_SECONDS))

    together([partial(watch, role) for role in nodes])
    if _steward(cluster) != nodes["steward"]:
        raise BenchError("the steward changed while it was measured, so the cluster was not idle")
    for role in nodes:
        yield Figure(f"Agent's memory, {role}", "MB", TARGET_MEGABYTES, usage[role]["megabytes"])
    for role in nodes:
        yield Figure(f"Agent's idle share of a core, {role}", "%", TARGET_PERCENT, [usage[role]["percent"]])
