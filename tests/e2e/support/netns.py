"""Sockets inside the network namespaces of a local cluster's machines and pods."""

import ctypes
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def machine_process(machine: Path) -> Path:
    """`machine` is its folder on the host."""
    return Path("/proc", (machine / "process").read_text().split()[1])


def of_machine(machine: Path) -> Path:
    return machine_process(machine) / "ns/net"


def of_pod(machine: Path, uid: str) -> Path:
    root = machine_process(machine) / "root"
    for file in (root / "var/lib/cni/results").glob("slipway-*"):
        cached = json.loads(file.read_text())
        sandbox = next(link["sandbox"] for link in cached["result"]["interfaces"] if "sandbox" in link)
        namespace = root / "run/netns" / Path(sandbox).name
        if ["K8S_POD_UID", uid] in cached["cniArgs"] and namespace.exists():
            return namespace
    raise FileNotFoundError(f"pod {uid} has no network on {machine.name}")


def sockets_in(namespace: Path, kinds: list[tuple[int, int, int]]) -> list[socket.socket]:
    """A socket stays in the namespace where it was made, so only a passing thread need enter it."""

    def inside() -> list[socket.socket]:
        with namespace.open() as handle:
            if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), 0) != 0:
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return [socket.socket(*kind) for kind in kinds]

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(inside).result()


def socket_in(namespace: Path, family: int, kind: int, protocol: int = 0) -> socket.socket:
    return sockets_in(namespace, [(family, kind, protocol)])[0]
