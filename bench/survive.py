"""Restoring, recovering and rotating 3 controllers + 2 workers, beside the time that it took to make them."""

import json
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPSConnection
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

from .cluster import Cluster, on_new_clusters
from .commands import say
from .guest.api import credentials
from .guest.traffic import PERIOD, TIMEOUT, ask_api
from .report import Figure

LIMIT_SECONDS = 900


def _timed(task: Callable[[], object]) -> float:
    began = time.monotonic()
    task()
    return time.monotonic() - began


def _requests(cluster: Cluster, port: int | None, stop: Event) -> Counter[str]:
    """It reads the kubeconfig that `rotate` keeps up to date whenever that has changed."""
    counts: Counter[str] = Counter()
    began, known = time.monotonic(), ""
    while not stop.wait(max(0, began + counts["requests"] * PERIOD - time.monotonic())):
        if time.monotonic() - began > LIMIT_SECONDS:
            break
        if (text := cluster.kubeconfig.read_text()) != known:
            known, context = text, credentials(text, cluster.kubeconfig.parent)
        api = HTTPSConnection("127.0.0.1", port, timeout=TIMEOUT, context=context)
        counts["requests"] += 1
        if failure := ask_api(api, counts["requests"]):
            counts["failed"] += 1
            say(f"survive: {failure} at {time.monotonic() - began:.0f} s")
        api.close()
    return counts


def _rotate(cluster: Cluster) -> dict[str, float]:
    cluster.slipway("kubectl", "--", "create", "configmap", "bench")
    port = urlsplit(json.loads(cluster.slipway("status", "-o", "json"))["api"]).port
    stop = Event()
    with ThreadPoolExecutor(max_workers=1) as pool:
        client = pool.submit(_requests, cluster, port, stop)
        try:
            seconds = _timed(lambda: cluster.slipway("rotate", "all", "--yes", limit=LIMIT_SECONDS))
        finally:
            stop.set()
    return {"rotate": seconds, "requests": client.result()["requests"], "failed": client.result()["failed"]}


def _run(cluster: Cluster) -> dict[str, float]:
    result = {"create": _timed(cluster.up)}
    cluster.slipway("backup", "create")
    result["restore"] = _timed(lambda: cluster.slipway("restore", "latest", "-c", "bench", "--yes", limit=600))
    for node in cluster.nodes()[1:3]:
        cluster.slipway("node", "stop", node.name)
        shutil.rmtree(cluster.on_host(node, "/"))
    result["recover"] = _timed(lambda: cluster.slipway("recover", "control-1", "-c", "bench", "--yes", limit=600))
    cluster.slipway("check", limit=300)
    return result | _rotate(cluster)


def measure(slipway: Path, runs: int) -> Iterator[Figure]:
    results = on_new_clusters("survive", slipway, runs, _run)

    for key, name in ("restore", "Restore 3 + 2 in place"), ("recover", "Recover from the loss of 2 controllers"):
        yield Figure(name, "s", None, [result[key] for result in results])
        yield Figure(
            "The same over creating the cluster", "x", 2, [result[key] / result["create"] for result in results]
        )
    yield Figure("Rotate every key", "s", None, [result["rotate"] for result in results])
    yield Figure("API requests meanwhile", "", None, [result["requests"] for result in results])
    yield Figure("API requests that failed", "", 0, [result["failed"] for result in results])
