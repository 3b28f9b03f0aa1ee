"""Specs for the rig's hosts, and looking at what is on them."""

import contextlib

import yaml
from e2e.support.cli import Slipway
from e2e.support.editing import Edited


def entry(host, **more):
    return {"name": host.name, "address": host.address} | more


def groups(controllers, workers=()):
    return [
        {"name": "control", "role": "controller", "hosts": [entry(host) for host in controllers]},
        {"name": "workers", "hosts": [entry(host) for host in workers]},
    ]


def provider(rig, **more):
    login = {"user": rig.user, "identityFile": str(rig.identity), "knownHostsFile": str(rig.known_hosts)}
    return {"ssh": login | more}


class OnHosts(Edited):
    """A spec for hosts. Nothing is applied until `change`."""

    def __init__(self, slipway, name, **fields):
        self.slipway = slipway
        self.name = name
        self.spec = {"kubernetes": {"version": "1.34.3"}} | fields

    @classmethod
    def of(cls, rig, folder, name="hosts", **fields):
        folder.mkdir(exist_ok=True)
        return cls(Slipway(folder, rig.prefix), name, **({"provider": provider(rig)} | fields))

    def hosts(self, group, *entries):
        """The node groups, with these as that one's hosts."""
        return self.groups(**{group: {"hosts": list(entries)}})


def set_pool(slipway, hosts, name="metal", code=0, **fields):
    file = {
        "apiVersion": "slipway/v1",
        "kind": "HostPool",
        "metadata": {"name": name},
        "spec": {"hosts": [entry(host, **fields) for host in hosts]},
    }
    return slipway.run("pool", "set", "-f", "-", stdin=yaml.safe_dump(file), code=code).stderr


def pool_states(slipway):
    return {host["name"]: host["node"] or host["state"] for host in slipway.json("pool", "list")}


def files_on(host):
    """Those that outlast a boot, less what a login or a service's start writes, and the backups that a reset keeps."""
    noise = "/var/log/(journal|wtmp|lastlog|btmp)|/var/lib/(systemd|sudo)|/tmp/|/.sudo_as_admin|/var/cache/"
    noise += "|^/var/lib/slipway$|^/var/lib/slipway/backups"
    return set(host.shell(f"find / /var/lib -xdev | grep -Ev '{noise}'").splitlines())


@contextlib.contextmanager
def dropping(host, match):
    chain = f"chain drops {{ type filter hook input priority -10; {match} drop; }}"
    host.run("nft", "-f", "-", stdin=f"table inet fault {{\n{chain}\n}}\n")
    try:
        yield
    finally:
        host.run("nft", "delete", "table", "inet", "fault")


@contextlib.contextmanager
def replaced(host, path, text, mode=0o755):
    file = host.path(path)
    old = file.read_text() if file.exists() else None
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    if old is None:
        file.chmod(mode)
    try:
        yield
    finally:
        file.unlink() if old is None else file.write_text(old)
