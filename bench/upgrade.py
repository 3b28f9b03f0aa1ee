"""3 controllers + 2 workers go from one Kubernetes minor to the next: how long it takes, and what clients notice."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from .cluster import HIGHLY_AVAILABLE, Cluster, temporary_cluster
from .commands import say
from .kubeadm import bootstrap, upgrade
from .kubeadm.kit import Kit, assemble_kit
from .report import Figure

OLD, NEW = "1.33.4", "1.34.3"
TARGET = 3
LIMIT_SECONDS = 1800
WORKLOAD = Path(__file__).with_name("workload.yaml")


def _workload(cluster: Cluster) -> str:
    return WORKLOAD.read_text().replace("PROBE_IMAGE", cluster.image("probe")["reference"])


def _start_workload(kubectl: Callable[..., str], manifest: str) -> str:
    """Returns its Service's address."""
    kubectl("apply", "-f", manifest)
    kubectl("rollout", "status", "deployment/web")
    return kubectl("get", "service", "web", "-o=jsonpath={.spec.clusterIP}")


def _under_traffic(cluster: Cluster, kubeconfig: Path, address: str, change: Callable[[], object]) -> Any:
    worker = cluster.nodes()[-1]
    cluster.install_guest(worker, kubeconfig)
    cluster.run_guest(worker, "usable", str(cluster.shape.size), "300", limit=330)
    with cluster.guest_running(worker, "traffic", address, str(LIMIT_SECONDS), limit=LIMIT_SECONDS + 60) as client:
        began = time.monotonic()
        change()
        seconds = time.monotonic() - began
    return json.loads(client.result()) | {"seconds": seconds}


def _with_slipway(slipway: Path) -> Any:
    with temporary_cluster(slipway, HIGHLY_AVAILABLE) as cluster:
        cluster.up("--kubernetes", OLD)
        manifest = cluster.kubeconfig.with_name("workload.yaml")
        manifest.write_text(_workload(cluster))
        address = _start_workload(partial(cluster.slipway, "kubectl", "--", limit=180), str(manifest))
        spec = cluster.kubeconfig.with_name("newer.yaml")
        spec.write_text(cluster.slipway("history", "1").replace(OLD, NEW))
        cluster.slipway("plan", "-f", str(spec), limit=1800)
        apply = partial(cluster.slipway, "apply", "-f", str(spec), "--yes", limit=LIMIT_SECONDS)
        return _under_traffic(cluster, cluster.kubeconfig, address, apply)


def _with_kubeadm(slipway: Path, old: Kit, new: Kit) -> Any:
    with temporary_cluster(slipway, HIGHLY_AVAILABLE) as cluster:
        cluster.make_blank_machines(OLD)
        bootstrap.prepare(cluster, old)
        kubeconfig = bootstrap.build(cluster)
        upgrade.stage(cluster, new)
        manifest = f"{bootstrap.HOME}/workload.yaml"
        cluster.on_host(cluster.nodes()[0], manifest).write_text(_workload(cluster))
        address = _start_workload(partial(upgrade.kubectl, cluster), manifest)
        return _under_traffic(cluster, kubeconfig, address, partial(upgrade.roll, cluster, NEW))


def measure(slipway: Path, runs: int) -> Iterator[Figure]:
    ours, theirs = [], []
    with tempfile.TemporaryDirectory(prefix="slipway-bench-") as folder:
        say("upgrade: getting kubeadm and building its images")
        old, new = (assemble_kit(slipway, Path(folder), version) for version in (OLD, NEW))
        for run in range(1, runs + 1):
            ours.append(_with_slipway(slipway))
            say(f"upgrade: run {run}: Slipway {ours[-1]}")
            theirs.append(_with_kubeadm(slipway, old, new))
            say(f"upgrade: run {run}: kubeadm {theirs[-1]}")

    def counts(results: list[Any], client: str, key: str) -> list[float]:
        return [result[client][key] for result in results]

    def seconds(results: list[Any]) -> list[float]:
        return [result["seconds"] for result in results]

    def shares(results: list[Any]) -> list[float]:
        return [100 * result["api"]["failed"] / result["api"]["requests"] for result in results]

    yield Figure(f"Upgrade from {OLD} to {NEW}, against kubeadm", "s", TARGET, seconds(ours), seconds(theirs))
    for name, client, key, most in (
        ("Service requests meanwhile", "service", "requests", None),
        ("Service requests that failed", "service", "failed", 0),
        ("API requests meanwhile", "api", "requests", None),
        ("API requests that failed at the first try", "api", "failed", None),
        ("API requests that failed after one retry", "api", "failed twice", 0),
    ):
        yield Figure(name, "", most, counts(ours, client, key), counts(theirs, client, key), is_race=False)
    name = "Share of API requests that failed at the first try"
    yield Figure(name, "%", 0.2, shares(ours), shares(theirs), is_race=False)
