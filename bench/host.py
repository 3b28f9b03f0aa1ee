"""The hardware and the versions that the figures belong to."""

import json
import os
import platform
import re
from pathlib import Path

from .cluster import Cluster
from .commands import run


def _first(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else "unknown"


def describe(cluster: Cluster) -> dict[str, str]:
    model = _first(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    cgroups = 2 if Path("/sys/fs/cgroup/cgroup.controllers").exists() else 1
    programs = {name: cluster.program(name)[1] for name in ("etcd", "containerd", "runc", "coredns")}
    programs["haproxy"] = _first(r"version (\d[\d.]*)", run(["haproxy", "-v"]))
    return {
        "Processor": f"{len(os.sched_getaffinity(0))} cores of {model} ({platform.machine()})",
        "Memory": f"{memory / 2**30:.1f} GiB",
        "System": f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release()}, cgroup v{cgroups}",
        "Load at the start": f"{os.getloadavg()[0]:.2f}",
        "Slipway": json.loads(cluster.slipway("version", "-o", "json"))["version"],
        "Kubernetes": cluster.program("kubelet")[1],
        "Programs": ", ".join(f"{name} {version}" for name, version in programs.items()),
    }
