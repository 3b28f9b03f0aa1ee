"""Makes the guest's disk: Debian 12 with systemd, the binary under test and a warm asset cache."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import yaml

HERE = Path(__file__).parent
TOOLS = Path.home() / ".cache/slipway-tools"
SLIPWAY = Path(os.environ.get("SLIPWAY", HERE.parent.parent / "build/slipway")).resolve()
USER = "tester"
PACKAGES = (
    "systemd,systemd-sysv,libpam-systemd,dbus,udev,linux-image-cloud-amd64,sudo,kmod,procps,"
    "haproxy,nftables,iptables,conntrack,openssh-server,iproute2,systemd-resolved"
)


def run(*argv: str | Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(argv, env=os.environ | (env or {}), capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, f"{argv[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
    return done.stdout


def debian_mirror() -> str:
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Component: main").split()
    assert mirrors, "apt knows no Debian mirror; run `apt-get update`"
    return mirrors[0]


def debian_root() -> Path:
    root = TOOLS / f"vm-root-{hashlib.sha256(PACKAGES.encode()).hexdigest()[:12]}"
    if not root.exists():
        partial = root.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        TOOLS.mkdir(parents=True, exist_ok=True)
        # In namespaces of its own, so that an interrupted run leaves no mount or process on the host.
        isolated = ["unshare", "--mount", "--pid", "--kill-child"]
        options = ["--variant=minbase", f"--include={PACKAGES}"]
        run(*isolated, "debootstrap", *options, "bookworm", partial, debian_mirror())
        for package in partial.glob("var/cache/apt/archives/*.deb"):
            package.unlink()
        partial.rename(root)
    return root


def spec() -> str:
    # Named outright, because the guest has no conda client and so would default to another source than the host.
    source = "packages" if any(map(shutil.which, ["micromamba", "mamba", "conda"])) else "upstream"
    cluster = {
        "kubernetes": {"version": yaml.safe_load(run(SLIPWAY, "init"))["spec"]["kubernetes"]["version"]},
        "assets": {"source": source},
        "provider": {"local": {"egress": False}},
        "nodeGroups": [{"name": "control", "role": "controller", "count": 1}],
    }
    return json.dumps({"apiVersion": "slipway/v1", "kind": "Cluster", "metadata": {"name": "vm"}, "spec": cluster})


def warm_assets(spec_file: Path, state: Path) -> Path:
    """Fills a cache with what the spec needs and no more, by making its blank machine on the host."""
    cache = TOOLS / "vm-assets"
    env = {"SLIPWAY_CACHE": str(cache), "SLIPWAY_STATE": str(state), "KUBECONFIG": str(state / "kubeconfig")}
    try:
        run(SLIPWAY, "machine", "bare", "-f", spec_file, env=env)
    finally:
        if json.loads(run(SLIPWAY, "list", "-o", "json", env=env)):
            run(SLIPWAY, "destroy", "vm", "--yes", env=env)
    return cache


def make_disk(folder: Path) -> None:
    """Leaves disk.img, vmlinuz and initrd.img in the folder."""
    root = folder / "root"
    run("cp", "-a", debian_root(), root)
    files = {
        "etc/cluster.json": spec(),
        "etc/hostname": "guest\n",
        "etc/hosts": "127.0.0.1 localhost guest\n",
        "etc/resolv.conf": "",
        "etc/sudoers.d/tester": f"{USER} ALL=(ALL) NOPASSWD: ALL\n",
        # systemd's own default, which Debian turns off: what is left in a session dies with it.
        "etc/systemd/logind.conf": "[Login]\nKillUserProcesses=yes\n",
        "etc/systemd/system/commands.service": (HERE / "commands.service").read_text(),
    }
    (root / "etc/resolv.conf").unlink(missing_ok=True)
    for name, text in files.items():
        (root / name).write_text(text)
    shutil.copy(HERE / "commands.sh", root / "usr/local/sbin")
    shutil.copy(SLIPWAY, root / "usr/local/bin/slipway")
    run("cp", "-a", warm_assets(root / "etc/cluster.json", folder / "state"), root / "var/cache/slipway")
    run("chroot", root, "useradd", "--create-home", "--shell=/bin/bash", USER)
    run("chroot", root, "systemctl", "enable", "commands.service")
    run("chroot", root, "systemctl", "mask", "haproxy.service", "timers.target", "getty.target")
    for name in ["vmlinuz", "initrd.img"]:
        shutil.copy(root / name, folder)
    run("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "disk.img", "8G")
    shutil.rmtree(root)
