"""How long a new cluster takes to become usable, with Slipway, with kubeadm and with a plain script."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from . import plain
from .cluster import HIGHLY_AVAILABLE, SINGLE, Cluster, Shape, temporary_cluster
from .commands import say
from .kubeadm import bootstrap
from .kubeadm.kit import Kit, assemble_kit
from .report import Figure

TARGETS = {SINGLE: 4, HIGHLY_AVAILABLE: 6}
EMPTY_APPLY_TARGET = 30
PROBE_LIMIT = 300
SETTLE_SECONDS = 5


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


def _time_slipway(slipway: Path, shape: Shape, copy: Path) -> tuple[float, float]:
    """To make it, and then to apply the same spec. What its nodes were given is copied for the script."""
    with temporary_cluster(slipway, shape) as cluster:

        def build() -> Path:
            cluster.up()
            return cluster.kubeconfig

        created = _time_until_usable(cluster, build)
        plain.capture(cluster, copy)
        spec = cluster.kubeconfig.with_name("same.yaml")
        spec.write_text(cluster.slipway("history", "1"))
        time.sleep(SETTLE_SECONDS)
        began = time.monotonic()
        cluster.slipway("apply", "-f", str(spec), "--yes")
        return created, time.monotonic() - began


def _time_script(slipway: Path, shape: Shape, copy: Path) -> float:
    with temporary_cluster(slipway, shape) as cluster:
        cluster.make_blank_machines()
        plain.prepare(cluster, copy)
        return _time_until_usable(cluster, lambda: plain.build(cluster))


def _time_kubeadm(slipway: Path, shape: Shape, kit: Kit) -> float:
    with temporary_cluster(slipway, shape) as cluster:
        cluster.make_blank_machines()
        bootstrap.prepare(cluster, kit)
        return _time_until_usable(cluster, lambda: bootstrap.build(cluster))


def measure(slipway: Path, runs: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="slipway-bench-") as folder:
        say("create: getting kubeadm and building its images")
        kit = assemble_kit(slipway, Path(folder))
        for shape, target in TARGETS.items():
            times = []
            for run in range(1, runs + 1):
                copy = Path(tempfile.mkdtemp(dir=folder))
                times.append(
                    (
                        *_time_slipway(slipway, shape, copy),
                        _time_script(slipway, shape, copy),
                        _time_kubeadm(slipway, shape, kit),
                    )
                )
                say(
                    "create: {}, run {}: Slipway {:.1f} s, again {:.2f} s, script {:.1f} s, kubeadm {:.1f} s".format(
                        shape, run, *times[-1]
                    )
                )
            ours, again, script, kubeadm = ([run[column] for run in times] for column in range(4))
            yield Figure(f"Create {shape}, against kubeadm", "s", target, ours, kubeadm)
            yield Figure("The same, against a plain script", "s", 1, ours, script)
            if shape == HIGHLY_AVAILABLE:
                yield Figure("Apply it again, against creating it", "s", EMPTY_APPLY_TARGET, again, ours)
    yield Figure("The static binary", "MB", 20, [slipway.stat().st_size / 1e6])
