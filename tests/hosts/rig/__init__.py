"""Debian 12 hosts made of namespaces, with real systemd and sshd, and no Slipway or Kubernetes. Needs root.

    with Rig.temporary() as rig:                # all is gone afterwards, even if this process is killed
        a, b = rig.add("a", "b")                # in parallel; returns once they take logins
        (c,) = rig.add("c", kind="bare")
        slipway = Slipway(tmp_path, prefix=rig.prefix)

Kinds. "prepared" has haproxy, nftables, iptables and keepalived, with their services disabled. "bare" has none of them,
and its apt installs them (and conntrack) from a folder. "no-apt" is bare without apt-get. The first use takes minutes,
to cache the roots in ~/.cache/slipway-tools.

Network. `rig.prefix` runs a command as the operator, who reaches the hosts and nothing else, so fill the asset cache
beforehand, without the prefix. Multicast passes. Addresses from .200 up are free, for a virtual IP.

    eth0  172.28.0.0/24  MTU 1500  default route  host.address (.11 up)  rig.operator_address (.1)
    eth1  172.28.1.0/24  MTU 1400                 host.second_address    rig.second_operator_address

The operator is each host's gateway and resolver, but forwards nothing and serves no DNS. /etc/hosts gives a host's own
name as 127.0.1.1. Within `with rig.only_ssh():` the operator can connect to port 22 alone; hosts are not limited.

Logging in. `rig.user` (admin, with passwordless sudo), `rig.identity`, `rig.known_hosts`, and `rig.ssh_config`, which
names those three and makes each host's name an alias. `rig.hosts` lists the hosts and `rig[name]` finds one.

    host.ssh(script)        as admin, through sshd; returns a CompletedProcess
    host.run(*argv)         as root, without SSH; likewise. All three take stdin=, seconds= and code= (None for any).
    host.shell(script)      as root; returns the output
    host.path("/etc/x")     a Path to a running host's file
    host.reboot()           or reboot it any other way, then host.await_boot(after=an earlier host.boot_id())
    host.power_cut(), host.power_on(), host.is_on()
    host.reinstall(new_host_key=False)      a blank disk and a new machine id; known_hosts waits for host.trust()

The kernel is this machine's. /sys and /proc/sys are read-only, except /proc/sys/net and plain files over the kubelet's
six sysctls, all of which a boot resets. A host cannot set the clock or load a module, so br_netfilter must be there
already; the kernel still loads what it needs by itself, such as nf_conntrack. A privileged pod mounts its own /proc and
/sys, and must not write to them.

Keeping hosts, for at most a day. From Python, `Rig.up(DIR, keep=True)`, `Rig(DIR)` to attach, and `rig.down()`.

    python3 -m tests.hosts.rig up DIR N [--kind bare]     host-1 to host-N; prints the ssh command
    python3 -m tests.hosts.rig exec DIR host-1 journalctl -b
    python3 -m tests.hosts.rig down DIR
"""

from .host import Host
from .rig import Rig

__all__ = ["Host", "Rig"]
