"""Builds a host's file system and enters it. Runs in the host's new namespaces."""

import os
import shutil
import stat
import uuid
from pathlib import Path

from . import cgroups, kernel
from .kernel import MS_BIND, MS_NODEV, MS_NOEXEC, MS_NOSUID, MS_PRIVATE, MS_RDONLY, MS_REC, MS_REMOUNT, MS_SHARED

INERT = MS_NOSUID | MS_NODEV | MS_NOEXEC
DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "kmsg", "fuse", "net/tun"]
KUBELET_SYSCTLS = ["vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops"]
KUBELET_SYSCTLS += ["kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes"]


def mount(kind: str, target: Path, flags: int, options: str = "") -> None:
    target.mkdir(exist_ok=True)
    kernel.mount(kind, target, kind, flags, options)


def bind(source: Path, target: Path, flags: int = 0) -> None:
    kernel.mount(source, target, "", MS_BIND)
    kernel.mount("", target, "", MS_BIND | MS_REMOUNT | flags)


def mount_devices(dev: Path, console: Path) -> None:
    """No disk, clock or other device that would lead out to this machine."""
    mount("tmpfs", dev, MS_NOSUID, "mode=755")
    for name in DEVICES:
        if Path("/dev", name).exists():
            device = Path("/dev", name).stat()
            (dev / name).parent.mkdir(exist_ok=True)
            os.mknod(dev / name, device.st_mode, device.st_rdev)
            (dev / name).chmod(stat.S_IMODE(device.st_mode))
    mount("devpts", dev / "pts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620,gid=5")
    mount("tmpfs", dev / "shm", MS_NOSUID | MS_NODEV)
    (dev / "ptmx").symlink_to("pts/ptmx")
    console.write_text("")
    (dev / "console").touch()
    bind(console, dev / "console")


def mount_proc(proc: Path, stand_ins: Path) -> None:
    """Only the network's sysctls are the host's own. The kubelet insists on writing six others, and gets files."""
    mount("proc", proc, INERT)
    for name in ["sys", "sysrq-trigger", "irq", "bus", "fs", "acpi"]:
        if (proc / name).exists():
            bind(proc / name, proc / name, INERT | MS_RDONLY)
    bind(proc / "sys/net", proc / "sys/net", INERT)
    values = {name: (proc / "sys" / name).read_text() for name in KUBELET_SYSCTLS}
    values["kernel/random/boot_id"] = f"{uuid.uuid4()}\n"
    stand_ins.mkdir(exist_ok=True)
    for name, value in values.items():
        file = stand_ins / Path(name).name
        file.write_text(value)
        bind(file, proc / "sys" / name)


def mount_cgroups(top: Path, hierarchies: list[cgroups.Hierarchy]) -> None:
    if hierarchies[0].mount == cgroups.TOP:
        return mount("cgroup2", top, INERT)
    mount("tmpfs", top, INERT, "mode=755")
    for hierarchy in hierarchies:
        name, controllers = hierarchy.mount.name, hierarchy.controllers
        if not controllers:
            mount("cgroup2", top / name, INERT)
        elif controllers.startswith("name="):
            mount("cgroup", top / name, INERT, f"none,{controllers}")
        else:
            mount("cgroup", top / name, INERT, controllers)
            for controller in set(controllers.split(",")) - {name}:
                (top / controller).symlink_to(name)


def enter_root(folder: Path, image: Path, hierarchies: list[cgroups.Hierarchy]) -> None:
    kernel.mount("", "/", "", MS_REC | MS_PRIVATE)
    disk, root = folder / "disk", folder / "root"
    # Volatile, or each power cut would wait for this machine's whole disk to be flushed. That wants a new work folder.
    shutil.rmtree(disk / "work", ignore_errors=True)
    (disk / "work").mkdir()
    mount("overlay", root, 0, f"lowerdir={image},upperdir={disk}/upper,workdir={disk}/work,index=off,volatile")
    # containerd's overlays cannot sit on an overlay.
    bind(disk / "var-lib", root / "var/lib")
    mount("tmpfs", root / "run", MS_NOSUID | MS_NODEV, "mode=755")
    mount_devices(root / "dev", folder / "console.log")
    mount_proc(root / "proc", folder / "sysctls")
    mount("sysfs", root / "sys", INERT | MS_RDONLY)
    mount_cgroups(root / "sys/fs/cgroup", hierarchies)
    kernel.change_root(root)
    kernel.mount("", "/", "", MS_REC | MS_SHARED)
