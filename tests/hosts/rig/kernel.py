"""The system calls that Python 3.11 lacks."""

import ctypes
import os
import signal
from pathlib import Path

MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_REMOUNT = 1, 2, 4, 8, 32
MS_BIND, MS_REC, MS_PRIVATE, MS_SHARED = 1 << 12, 1 << 14, 1 << 18, 1 << 20
NEWNS, NEWCGROUP, NEWUTS, NEWIPC, NEWPID, NEWNET = 1 << 17, 1 << 25, 1 << 26, 1 << 27, 1 << 29, 1 << 30
MNT_DETACH = 2
PR_SET_PDEATHSIG = 1

libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | str | Path) -> None:
    converted = [ctypes.c_ulong(value) if isinstance(value, int) else os.fsencode(value) for value in arguments]
    if getattr(libc, name)(*converted) < 0:
        raise OSError(ctypes.get_errno(), f"{name}{arguments}: {os.strerror(ctypes.get_errno())}")


def mount(source: str | Path, target: str | Path, kind: str, flags: int, options: str = "") -> None:
    call("mount", source, target, kind, flags, options)


def unshare(flags: int) -> None:
    call("unshare", flags)


def change_root(root: Path) -> None:
    os.chdir(root)
    call("pivot_root", ".", ".")
    call("umount2", ".", MNT_DETACH)
    os.chdir("/")


def fork_as_init() -> int:
    """The child is PID 1 of a new namespace, and dies with its parent."""
    with open("/proc/self/ns/pid") as own:
        unshare(NEWPID)
        if child := os.fork():
            call("setns", own.fileno(), NEWPID)
        else:
            call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL)
    return child
