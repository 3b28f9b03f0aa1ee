"""A sealed local cluster in a store of its own, driven through the slipway binary."""

import json
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .commands import BenchError, run, say

NAME = "bench"
LOCAL_CLUSTERS = Path("/var/lib/slipway/local")
GUEST_PROGRAMS = Path(__file__).parent / "guest"


@dataclass(frozen=True)
class Shape:
    controllers: int
    workers: int

    @property
    def size(self) -> int:
        return self.controllers + self.workers

    def __str__(self) -> str:
        return "1 node" if self.size == 1 else f"{self.controllers} controllers + {self.workers} workers"


SINGLE = Shape(1, 0)
HIGHLY_AVAILABLE = Shape(3, 2)


@dataclass(frozen=True)
class Node:
    name: str
    address: str
    controller: bool


class Cluster:
    def __init__(self, slipway: Path, shape: Shape, folder: Path) -> None:
        self.shape = shape
        self.kubeconfig = folder / "kubeconfig"
        self._folder = folder
        self._record = folder / "store" / "clusters" / NAME / "cluster.json"
        self._command = [str(slipway), "--state", str(folder / "store")]

    def slipway(self, *arguments: str, limit: float = 60) -> str:
        return run([*self._command, *arguments], limit=limit, env={**os.environ, "KUBECONFIG": str(self.kubeconfig)})

    def up(self, *flags: str, limit: float = 600) -> None:
        counts = ["--controllers", str(self.shape.controllers), "--workers", str(self.shape.workers)]
        self.slipway("up", NAME, "--sealed", *counts, *flags, limit=limit)

    def make_blank_machines(self, version: str = "") -> None:
        """The network and the machines that `up` would make, with the assets in reach and nothing configured."""
        groups = [{"name": "control", "role": "controller", "count": self.shape.controllers}]
        if self.shape.workers:
            groups.append({"name": "workers", "role": "worker", "count": self.shape.workers})
        version = version or json.loads(self.slipway("version", "-o", "json"))["defaultKubernetes"]
        spec = {"kubernetes": {"version": version}, "provider": {"local": {"egress": False}}, "nodeGroups": groups}
        file = self._folder / "spec.json"
        file.write_text(
            json.dumps({"apiVersion": "slipway/v1", "kind": "Cluster", "metadata": {"name": NAME}, "spec": spec})
        )
        # Long enough to fill a cold cache.
        self.slipway("machine", "bare", "-f", str(file), limit=1800)

    def destroy(self) -> None:
        if self._record.exists():
            self.slipway("destroy", NAME, "--yes", limit=180)

    def record(self) -> Any:
        return json.loads(self._record.read_text())["content"]

    def nodes(self) -> list[Node]:
        """Controllers first. Blank machines are in no roster, so this follows the provider's numbering."""
        names = [f"control-{number + 1}" for number in range(self.shape.controllers)]
        names += [f"workers-{number + 1}" for number in range(self.shape.workers)]
        return [Node(name, f"172.29.0.{index + 2}", index < self.shape.controllers) for index, name in enumerate(names)]

    def on_host(self, node: Node, path: str) -> Path:
        """Where the host sees a path of the machine's disk."""
        return LOCAL_CLUSTERS / str(self.record()["id"]) / "machines" / node.name / "root" / path.lstrip("/")

    def program(self, name: str) -> tuple[Path, str]:
        """One of the cluster's programs on the host, and its version."""
        record = self.record()
        program = next(entry for entry in record["assets"]["programs"] if entry["name"] == name)
        return LOCAL_CLUSTERS / record["id"] / "assets" / program["sha256"] / name, program["version"]

    def image(self, name: str) -> Any:
        """One of the core images: its reference, and the SHA-256 of its archive."""
        return next(image for image in self.record()["assets"]["images"] if image["name"] == name)

    def archive(self, name: str) -> Path:
        """Where the host has that image."""
        return LOCAL_CLUSTERS / str(self.record()["id"]) / "assets" / str(self.image(name)["sha256"]) / "image.tar"

    def execute(self, node: Node, *argv: str, limit: float = 60) -> str:
        return self.slipway("node", "exec", node.name, "--", *argv, limit=limit)

    def install_guest(self, node: Node, kubeconfig: Path) -> None:
        """Gives a machine the programs of guest/, and the credentials that they use."""
        folder = self.on_host(node, "/opt/bench/guest")
        shutil.copytree(GUEST_PROGRAMS, folder, dirs_exist_ok=True)
        shutil.copy(kubeconfig, folder / "kubeconfig")

    def run_guest(self, node: Node, program: str, *arguments: str, limit: float) -> str:
        python = ["env", "PYTHONPATH=/opt/bench", "/usr/bin/python3", "-S", "-m"]
        return self.execute(node, *python, f"guest.{program}", *arguments, limit=limit)

    @contextmanager
    def guest_running(self, node: Node, program: str, *arguments: str, limit: float) -> Iterator[Future[str]]:
        """For a program that makes the file `started`, and ends when it sees the file `stop`."""
        started, stop = (self.on_host(node, f"/opt/bench/guest/{name}") for name in ("started", "stop"))
        started.unlink(missing_ok=True)
        stop.unlink(missing_ok=True)
        with ThreadPoolExecutor(max_workers=1) as pool:
            output = pool.submit(self.run_guest, node, program, *arguments, limit=limit)
            try:
                # The program's own time limit bounds this.
                while not started.exists() and not output.done():
                    time.sleep(0.05)
                yield output
            finally:
                stop.touch()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    received: list[int] = []
    handlers = {number: signal.signal(number, lambda got, _: received.append(got)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        raise KeyboardInterrupt


@contextmanager
def temporary_cluster(slipway: Path, shape: Shape) -> Iterator[Cluster]:
    """A cluster that is not made yet, and is destroyed however the block ends."""
    folder = Path(tempfile.mkdtemp(prefix="slipway-bench-"))
    cluster = Cluster(slipway, shape, folder)
    try:
        yield cluster
    finally:
        with _uninterrupted():
            try:
                cluster.destroy()
            except BenchError as error:
                raise BenchError(f"{error}\nThe store is kept in {folder}, so that you can run that again.") from error
            shutil.rmtree(folder)


def on_new_clusters(name: str, slipway: Path, runs: int, trial: Callable[[Cluster], Any]) -> list[Any]:
    """Each run has 3 controllers + 2 workers of its own."""
    results = []
    for number in range(runs):
        with temporary_cluster(slipway, HIGHLY_AVAILABLE) as cluster:
            results.append(trial(cluster))
        say(f"{name}: run {number + 1} of {runs}: {results[-1]}")
    return results
