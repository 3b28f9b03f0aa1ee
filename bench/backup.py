"""What a backup costs its controller in memory, as the database grows tenfold."""

import time
from collections.abc import Iterator
from pathlib import Path

from .cluster import SINGLE, Cluster, temporary_cluster
from .commands import say
from .report import Figure

SMALL, LARGE = 50, 500


def _back_up(cluster: Cluster) -> tuple[float, float]:
    """Its peak in MB, and its seconds."""
    with cluster.guest_running(cluster.nodes()[0], "peak", limit=660) as peak:
        began = time.monotonic()
        cluster.slipway("backup", "create", limit=600)
        seconds = time.monotonic() - began
    return float(peak.result()), seconds


def measure(slipway: Path, runs: int) -> Iterator[Figure]:
    peaks = {}
    with temporary_cluster(slipway, SINGLE) as cluster:
        cluster.up()
        cluster.install_guest(cluster.nodes()[0], cluster.kubeconfig)
        for size in SMALL, LARGE:
            say(f"backup: filling etcd to {size} MB")
            cluster.run_guest(cluster.nodes()[0], "fill", str(size), limit=900)
            samples = [_back_up(cluster) for _ in range(runs)]
            peaks[size] = [peak for peak, _ in samples]
            yield Figure(f"Back up {size} MB", "s", None, [seconds for _, seconds in samples])
            yield Figure("Its peak memory", "MB", None, peaks[size])
    yield Figure(f"The peak at {LARGE} MB over that at {SMALL}", "x", 1.25, [max(peaks[LARGE]) / max(peaks[SMALL])])
