"""How long a new cluster takes to become usable, with Slipway and with kubeadm."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .cluster import HIGHLY_AVAILABLE, SINGLE, Cluster, Shape, temporary_cluster
from .commands import say
from .kubeadm import bootstrap
from .kubeadm.kit import Kit, assemble_kit
from .report import Figure

TARGETS = {SINGLE: 2.5, HIGHLY_AVAILABLE: 3.5}
PROBE_LIMIT = 300


def _time_until_usable(cluster: Cluster, build: Callable[[], Path]) -> float:
    """The one clock of both sides. `build` makes the cluster and returns an administrator's kubeconfig."""
    # Otherwise etcd's fsyncs would queue behind whatever the preparations wrote.
    os.sync()
    start = time.monotonic()
    kubeconfig = build()
    first = cluster.nodes()[0]
    cluster.install_guest(first, kubeconfig)
    passed = cluster.run_guest(first, "usable", str(cluster.shape.size), str(PROBE_LIMIT), limit=PROBE_LIMIT + 30)
    # Machines share the host's monotonic clock.
    return float(passed) - start


def _time_slipway(slipway: Path, shape: Shape) -> float:
    with temporary_cluster(slipway, shape) as cluster:

        def build() -> Path:
            cluster.up()
            return cluster.kubeconfig

        return _time_until_usable(cluster, build)


def _time_kubeadm(slipway: Path, shape: Shape, kit: Kit) -> float:
    with temporary_cluster(slipway, shape) as cluster:
        cluster.make_blank_machines()
        bootstrap.prepare(cluster, kit)
        return _time_until_usable(cluster, lambda: bootstrap.build(cluster))


def measure(slipway: Path, runs: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="slipway-bench-") as folder:
        say("create: getting kubeadm and building its images")
        with temporary_cluster(slipway, SINGLE) as cluster:
            cluster.make_blank_machines()
            kit = assemble_kit(cluster, Path(folder))
        for shape, target in TARGETS.items():
            ours: list[float] = []
            theirs: list[float] = []
            for run in range(1, runs + 1):
                ours.append(_time_slipway(slipway, shape))
                say(f"create: {shape}, run {run} of {runs}: Slipway {ours[-1]:.1f} s")
                theirs.append(_time_kubeadm(slipway, shape, kit))
                say(f"create: {shape}, run {run} of {runs}: kubeadm {theirs[-1]:.1f} s")
            yield Figure(f"Create {shape}", "s", target, ours, theirs)
