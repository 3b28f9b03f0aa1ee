"""What a cluster might leave on this host."""

import contextlib
import os
import subprocess
from pathlib import Path

KUBELET_SYSCTLS = ["vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops"]
KUBELET_SYSCTLS += ["kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes"]
NETWORK_SYSCTLS = ["net/ipv4/ip_forward", "net/ipv6/conf/all/forwarding", "net/netfilter/nf_conntrack_max"]


def output(*argv):
    return subprocess.run(argv, capture_output=True, text=True, check=True, timeout=60).stdout


def settings():
    """What no cluster may change, even while it runs."""
    paths = [Path("/proc/sys", name) for name in KUBELET_SYSCTLS + NETWORK_SYSCTLS]
    return {
        "sysctls": {str(path): path.read_text() for path in paths if path.exists()},
        "links": sorted(os.listdir("/sys/class/net")),
        "routes": output("ip", "route"),
        "rules": output("nft", "--stateless", "list", "ruleset"),
    }


def traces(cluster_id):
    """The processes, cgroups, mounts and folders that carry a cluster's id."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            dead = "\nState:\tZ" in (process / "status").read_text()
            if not dead and cluster_id in (process / "cgroup").read_text() + (process / "cmdline").read_text():
                found.append(f"process {process.name}")
    found += [f"cgroup {folder}" for folder, _, _ in os.walk("/sys/fs/cgroup") if cluster_id in Path(folder).name]
    found += [f"mount {line}" for line in Path("/proc/mounts").read_text().splitlines() if cluster_id in line]
    found += [f"folder {folder}" for folder in Path("/var/lib/slipway/local").glob(cluster_id)]
    return found
