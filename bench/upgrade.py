"""What clients notice while 3 controllers + 2 workers go from one Kubernetes minor to the next."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .cluster import Cluster, on_new_clusters
from .report import Figure

OLD, NEW = "1.33.4", "1.34.3"
LIMIT_SECONDS = 1200
WORKLOAD = Path(__file__).with_name("workload.yaml")


def _start_workload(cluster: Cluster) -> str:
    """Returns its Service's address once it answers."""
    image = next(entry["reference"] for entry in cluster.record()["assets"]["images"] if entry["name"] == "probe")
    manifest = cluster.kubeconfig.with_name("workload.yaml")
    manifest.write_text(WORKLOAD.read_text().replace("PROBE_IMAGE", image))
    cluster.slipway("kubectl", "--", "apply", "-f", str(manifest))
    cluster.slipway("kubectl", "--", "rollout", "status", "deployment/web", limit=180)
    cluster.slipway("check", limit=300)
    return cluster.slipway("kubectl", "--", "get", "service", "web", "-o=jsonpath={.spec.clusterIP}")


def _run(cluster: Cluster) -> Any:
    cluster.up("--kubernetes", OLD)
    address = _start_workload(cluster)
    spec = cluster.kubeconfig.with_name("newer.yaml")
    spec.write_text(cluster.slipway("history", "1").replace(OLD, NEW))
    cluster.slipway("plan", "-f", str(spec), limit=1800)

    worker = cluster.nodes()[-1]
    cluster.install_guest(worker, cluster.kubeconfig)
    with cluster.guest_running(worker, "traffic", address, str(LIMIT_SECONDS), limit=LIMIT_SECONDS + 60) as client:
        began = time.monotonic()
        cluster.slipway("apply", "-f", str(spec), "--yes", limit=LIMIT_SECONDS)
        seconds = time.monotonic() - began
    return json.loads(client.result()) | {"seconds": seconds}


def measure(slipway: Path, runs: int) -> Iterator[Figure]:
    results = on_new_clusters("upgrade", slipway, runs, _run)

    def counts(client: str, key: str) -> list[float]:
        return [result[client][key] for result in results]

    shares = [100 * result["api"]["failed"] / result["api"]["requests"] for result in results]
    yield Figure(f"Upgrade from {OLD} to {NEW}", "s", None, [result["seconds"] for result in results])
    yield Figure("Service requests meanwhile", "", None, counts("service", "requests"))
    yield Figure("Service requests that failed", "", 0, counts("service", "failed"))
    yield Figure("API requests meanwhile", "", None, counts("api", "requests"))
    yield Figure("API requests that failed at the first try", "", None, counts("api", "failed"))
    yield Figure("The same, as a share", "%", 0.2, shares)
    yield Figure("API requests that failed after one retry", "", 0, counts("api", "failed twice"))
