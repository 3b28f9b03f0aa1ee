"""A host's cgroups: one group in each of this machine's hierarchies, of version 1 or 2."""

import contextlib
import os
import signal
from dataclasses import dataclass
from pathlib import Path

from .processes import until

TOP = Path("/sys/fs/cgroup")


@dataclass
class Hierarchy:
    controllers: str  # empty for version 2
    mount: Path
    group: Path


def unified() -> bool:
    return (TOP / "cgroup.controllers").exists()


def has_systemd() -> bool:
    return Path("/run/systemd/system").exists()


def hierarchies(pid: int) -> list[Hierarchy]:
    """Each with the group that the process is in."""
    mounts = [line.split() for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    found = []
    for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        for _, _, _, root, point, *_, kind, _, options in mounts:
            first = controllers.split(",")[0]
            matches = kind == "cgroup" and first in options.split(",") if first else kind == "cgroup2"
            if matches and Path(point).is_relative_to(TOP):
                found.append(Hierarchy(controllers, Path(point), Path(point, os.path.relpath(group, root))))
                break
    return found


def parents() -> list[Hierarchy]:
    """Where this process may make groups. Call it once."""
    found = hierarchies(os.getpid())
    if unified():
        # A version 2 group that holds a process cannot hand controllers down. Under systemd this process steps out of
        # a scope that is its own; without, only the root will do.
        (only,) = found
        if has_systemd():
            join(only.group / "supervisor")
        else:
            only.group = only.mount
        for name in (only.group / "cgroup.controllers").read_text().split():
            if name in {"cpu", "cpuset", "io", "memory", "hugetlb", "pids"}:
                (only.group / "cgroup.subtree_control").write_text(f"+{name}")
    return found


def join(group: Path) -> None:
    group.mkdir(exist_ok=True)
    # A new version 1 cpuset takes no process until it is given CPUs and memory.
    if (group / "cpuset.effective_cpus").exists():
        for name in ["cpuset.cpus", "cpuset.mems"]:
            (group / name).write_text((group.parent / name).read_text())
    (group / "cgroup.procs").write_text("0")


def remove(groups: list[Path]) -> None:
    """Kills what is in them first."""

    def gone() -> bool:
        for folder in [Path(name) for group in groups for name, _, _ in os.walk(group, topdown=False)]:
            with contextlib.suppress(OSError):
                # A process frozen by version 1 does not die until it thaws.
                if (folder / "freezer.state").exists():
                    (folder / "freezer.state").write_text("THAWED")
                for pid in map(int, (folder / "cgroup.procs").read_text().split()):
                    if pid > 0:
                        os.kill(pid, signal.SIGKILL)
                folder.rmdir()
        return not any(group.exists() for group in groups)

    until(gone, f"the cgroups {groups} are empty")
