"""Where the host's processor time goes while a cluster is made."""

import os
import resource
from pathlib import Path

from .report import Figure

TICKS = os.sysconf("SC_CLK_TCK")
OURS = "Slipway: the CLI, machines' inits and agents"
OTHER = "ctr, nft, runc and all else"
IDLE = "idle"
# By the name in /proc, which is cut to 15 characters.
GROUPS = {
    "kube-apiserver": "kube-apiserver",
    "etcd": "etcd",
    **dict.fromkeys(("kubelet", "kube-proxy", "kube-controller", "kube-scheduler"), "Kubernetes' other programs"),
    "containerd": "containerd",
    "haproxy": "HAProxy",
    "slipway": OURS,
}


def _processes() -> dict[str, tuple[str, float]]:
    found = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        try:
            before, _, after = file.read_text().rpartition(")")
        except OSError:
            continue
        found[file.parent.name] = (before.partition("(")[2], sum(map(int, after.split()[11:13])) / TICKS)
    return found


def _host() -> tuple[float, float, float]:
    """Seconds busy, idle, and in the commands that this process has run."""
    user, nice, system, idle, waiting, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    busy = user + nice + system + irq + softirq
    return busy / TICKS, (idle + waiting) / TICKS, commands.ru_utime + commands.ru_stime


class Profile:
    """It reads /proc twice and samples nothing, so it does not slow what it measures."""

    def __init__(self) -> None:
        self._processes = _processes()
        self._host = _host()

    def seconds(self) -> dict[str, float]:
        busy, idle, commands = (now - then for now, then in zip(_host(), self._host, strict=True))
        used = dict.fromkeys(GROUPS.values(), 0.0)
        used[OURS] = commands
        for pid, (name, seconds) in _processes().items():
            if name in GROUPS:
                used[GROUPS[name]] += seconds - self._processes.get(pid, (name, 0))[1]
        return {**used, OTHER: busy - sum(used.values()), IDLE: idle}


def figures(ours: list[dict[str, float]], peer: list[dict[str, float]]) -> list[Figure]:
    return [
        Figure(f"CPU: {name}", "s", None, [run[name] for run in ours], [run[name] for run in peer], is_race=False)
        for name in ours[0]
    ]
