"""How long a new cluster takes to become usable, with Slipway, with kubeadm and with a plain script."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from . import plain, profile
from .cluster import HIGHLY_AVAILABLE, SINGLE, Cluster, Shape, temporary_cluster
from .commands import BenchError, say
from .kubeadm import bootstrap
from .kubeadm.kit import Kit, assemble_kit
from .report import Figure

TARGETS = {SINGLE: 4, HIGHLY_AVAILABLE: 6}
# The time varies from run to run by far more than Slipway and the script differ.
TURNS = {SINGLE: 5, HIGHLY_AVAILABLE: 3}
EMPTY_APPLY_TARGET = 30
PROBE_LIMIT = 300
SETTLE_SECONDS = 5


class Timing(NamedTuple):
    seconds: float
    until_coredns: float
    cpu: dict[str, float]


def _when_coredns_listened(cluster: Cluster) -> float:
    """Its first line names its port, and containerd puts the time of day before it."""
    logs = [log for node in cluster.nodes() for log in cluster.on_host(node, "/var/log/pods").glob("*/coredns/*.log")]
    times = [line.split()[0] for log in logs for line in log.read_text().splitlines() if line.endswith(":53")]
    if not times:
        raise BenchError("DNS answers, but no CoreDNS has logged its port")
    return min(datetime.fromisoformat(text).timestamp() for text in times)


def _time_until_usable(cluster: Cluster, build: Callable[[], Path]) -> Timing:
    """The one clock of both sides. `build` makes the cluster and returns an administrator's kubeconfig."""
    # Otherwise etcd's fsyncs would queue behind whatever the preparations wrote.
    os.sync()
    cpu = profile.Profile()
    start, time_of_day = time.monotonic(), time.time()
    kubeconfig = build()
    first = cluster.nodes()[0]
    cluster.install_guest(first, kubeconfig)
    passed = cluster.run_guest(first, "usable", str(cluster.shape.size), str(PROBE_LIMIT), limit=PROBE_LIMIT + 30)
    used = cpu.seconds()
    # Machines share the host's clocks.
    return Timing(float(passed) - start, _when_coredns_listened(cluster) - time_of_day, used)


def _time_slipway(slipway: Path, shape: Shape, copy: Path) -> tuple[Timing, list[float]]:
    """To make it, and to apply a highly available one again. What its nodes were given is copied for the script."""
    with temporary_cluster(slipway, shape) as cluster:

        def build() -> Path:
            cluster.up()
            return cluster.kubeconfig

        created = _time_until_usable(cluster, build)
        plain.capture(cluster, copy)
        if shape != HIGHLY_AVAILABLE:
            return created, []
        spec = cluster.kubeconfig.with_name("same.yaml")
        spec.write_text(cluster.slipway("history", "1"))
        time.sleep(SETTLE_SECONDS)
        began = time.monotonic()
        cluster.slipway("apply", "-f", str(spec), "--yes")
        return created, [time.monotonic() - began]


def _time_script(slipway: Path, shape: Shape, copy: Path) -> Timing:
    with temporary_cluster(slipway, shape) as cluster:
        cluster.make_blank_machines()
        plain.prepare(cluster, copy)
        return _time_until_usable(cluster, lambda: plain.build(cluster))


def _time_kubeadm(slipway: Path, shape: Shape, kit: Kit) -> Timing:
    with temporary_cluster(slipway, shape) as cluster:
        cluster.make_blank_machines()
        bootstrap.prepare(cluster, kit)
        return _time_until_usable(cluster, lambda: bootstrap.build(cluster))


def _race(slipway: Path, shape: Shape, runs: int, kit: Kit) -> Iterator[Figure]:
    ours, script, kubeadm = [], [], []
    again: list[float] = []
    for run in range(1, runs + 1):
        for _ in range(TURNS[shape]):
            with tempfile.TemporaryDirectory(prefix="slipway-bench-") as copy:
                created, applied = _time_slipway(slipway, shape, Path(copy))
                script.append(_time_script(slipway, shape, Path(copy)))
            ours.append(created)
            again += applied
            say(f"create: {shape}, run {run}: Slipway {created.seconds:.1f} s, script {script[-1].seconds:.1f} s")
        kubeadm.append(_time_kubeadm(slipway, shape, kit).seconds)
        say(f"create: {shape}, run {run}: kubeadm {kubeadm[-1]:.1f} s")
    seconds = [timing.seconds for timing in ours]
    yield Figure(f"Create {shape}, against kubeadm", "s", TARGETS[shape], seconds, kubeadm)
    yield Figure("The same, against a plain script", "s", 1, seconds, [timing.seconds for timing in script])
    if shape == SINGLE:
        early = [[timing.until_coredns for timing in side] for side in (ours, script)]
        late = [[timing.seconds - timing.until_coredns for timing in side] for side in (ours, script)]
        yield Figure("Of that, until CoreDNS listens", "s", None, early[0], early[1])
        yield Figure("From then until its Service answers", "s", None, late[0], late[1])
    yield from profile.figures([timing.cpu for timing in ours], [timing.cpu for timing in script])
    if shape == HIGHLY_AVAILABLE:
        yield Figure("Apply it again, against creating it", "s", EMPTY_APPLY_TARGET, again, seconds)


def measure(slipway: Path, runs: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="slipway-bench-") as folder:
        say("create: getting kubeadm and building its images")
        kit = assemble_kit(slipway, Path(folder))
        for shape in TARGETS:
            yield from _race(slipway, shape, runs, kit)
    yield Figure("The static binary", "MB", 20, [slipway.stat().st_size / 1e6])
