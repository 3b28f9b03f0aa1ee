"""SSH hosts: how long a cluster takes beside the local provider's, and how long its virtual IP takes to move."""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from tests.hosts.rig import Host, Rig

from .cluster import HIGHLY_AVAILABLE, temporary_cluster
from .commands import BenchError, run, say
from .report import Figure

VIRTUAL_IP = "172.28.0.200"
CLIENT = Path(__file__).parent / "guest/virtual_ip.py"


def _timed(action: Callable[[], object]) -> float:
    os.sync()
    start = time.monotonic()
    action()
    return time.monotonic() - start


class _OnHosts:
    def __init__(self, slipway: Path, rig: Rig, folder: Path) -> None:
        self._rig = rig
        self._command = [*rig.prefix, str(slipway), "--state", str(folder / "store")]
        self._file = folder / "spec.json"
        self._hosts = rig.add(*(f"host-{number}" for number in range(HIGHLY_AVAILABLE.size)))
        self._controllers = self._hosts[: HIGHLY_AVAILABLE.controllers]

    def apply(self, api: dict[str, object]) -> None:
        entries = [{"name": host.name, "address": host.address} for host in self._hosts]
        groups = [
            {"name": "control", "role": "controller", "hosts": entries[: len(self._controllers)]},
            {"name": "workers", "hosts": entries[len(self._controllers) :]},
        ]
        version = json.loads(run([*self._command, "version", "-o", "json"]))["defaultKubernetes"]
        provider = {"ssh": {"configFile": str(self._rig.ssh_config)}}
        spec = {"kubernetes": {"version": version}, "provider": provider, "api": api, "nodeGroups": groups}
        document = {"apiVersion": "slipway/v1", "kind": "Cluster", "metadata": {"name": "bench"}, "spec": spec}
        self._file.write_text(json.dumps(document))
        run([*self._command, "apply", "-f", self._file, "--yes"], limit=900)

    def _holder(self) -> Host:
        for _ in range(120):
            healthy = subprocess.run([*self._command, "status"], capture_output=True, timeout=120).returncode == 0
            holders = [host for host in self._controllers if VIRTUAL_IP in host.shell("ip -br address")]
            if healthy and len(holders) == 1:
                return holders[0]
            time.sleep(1)
        raise BenchError("the cluster on hosts did not become healthy")

    def gap(self, fail: str, mend: str) -> float:
        """The longest that the virtual IP went without answering, around a command on the host that has it."""
        holder = self._holder()
        argv = [*self._rig.prefix, "/usr/bin/python3", "-S", str(CLIENT), VIRTUAL_IP, "8"]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as client:
            time.sleep(1 + random.random())
            holder.shell(fail)
            said = client.communicate(timeout=60)[0]
        holder.shell(mend)
        return float(said)


def _apiserver(signal: str) -> str:
    return f"kill -{signal} $(find /sys/fs/cgroup -path '*/kube-apiserver/cgroup.procs' -exec cat {{}} + | sort -u)"


def _drop(hook: str) -> str:
    return f"add chain inet fault {hook}s {{ type filter hook {hook} priority 0; policy drop; }}"


FAULTS = {
    "its host is cut off": (
        f"nft 'add table inet fault; {_drop('input')}; {_drop('output')}'",
        "nft delete table inet fault",
    ),
    "its apiserver freezes": (_apiserver("STOP"), _apiserver("CONT")),
    "its apiserver is stopped": (_apiserver("TERM"), "true"),
}


def measure(slipway: Path, runs: int) -> Iterator[Figure]:
    local: list[float] = []
    hosts: list[float] = []
    gaps: dict[str, list[float]] = {}
    for number in range(1, runs + 1):
        with temporary_cluster(slipway, HIGHLY_AVAILABLE) as cluster:
            local.append(_timed(cluster.up))
        with Rig.temporary() as rig, tempfile.TemporaryDirectory(prefix="slipway-bench-") as folder:
            made = _OnHosts(slipway, rig, Path(folder))
            hosts.append(_timed(partial(made.apply, {})))
            say(f"hosts: run {number} of {runs}: local {local[-1]:.1f} s, SSH {hosts[-1]:.1f} s")
            made.apply({"virtualIP": {"addresses": [f"{VIRTUAL_IP}/24"]}})
            for fault, commands in FAULTS.items():
                gaps.setdefault(fault, []).append(made.gap(*commands))
    yield Figure(f"{HIGHLY_AVAILABLE}, local", "s", None, local)
    yield Figure("The same on SSH hosts", "s", None, hosts)
    yield Figure("SSH over local, run by run", "x", 2, [ssh / own for ssh, own in zip(hosts, local, strict=True)])
    for fault, samples in gaps.items():
        yield Figure(f"Virtual IP's gap when {fault}", "s", 3, samples)
