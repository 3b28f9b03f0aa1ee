"""Things that go wrong with a local machine."""

import contextlib
import json
import os
import shutil
import signal

from .cli import until


def disk(cluster, node):
    """The machine's root folder, as the host sees it."""
    return cluster.folder / "machines" / node / "root"


def pid_of(cluster, node, component):
    """As the machine sees it, with no need of an agent that answers."""
    if component == "agent":
        return int(until(lambda: cluster.shell(node, "pgrep -ofx '.*/slipway agent'", code=None), "an agent runs"))
    record = json.loads(cluster.shell(node, f"cat /run/slipway/processes/{component}"))
    return int(record["content"]["identity"].split()[1])


def cut_power(cluster, node):
    """Unlike `node stop`, it does not need the lock."""
    pid = int((cluster.folder / "machines" / node / "process").read_text().split()[1])
    os.kill(pid, signal.SIGKILL)
    until(lambda: cluster.on(node, "true", code=None).returncode != 0, f"{node} is off")


def power_on(cluster, node):
    """Unlike `node start`, it waits for nothing."""
    until(lambda: cluster.slipway.run("machine", "boot", cluster.folder, node, code=None).returncode == 0, "it boots")


@contextlib.contextmanager
def cut_off(cluster, *nodes):
    """These nodes reach each other, and nothing else reaches them."""
    match = f'iifname "eth0" ip saddr != {{ {", ".join(map(cluster.address, nodes))} }}'
    with contextlib.ExitStack() as stack:
        for node in nodes:
            stack.enter_context(cluster.dropping(node, match))
        yield


@contextlib.contextmanager
def full(cluster, node, folder):
    """The folder keeps its files, on a filesystem with no room for more."""
    move = f"""
        mkdir -p {folder} /mnt/small
        mount -t tmpfs -o size=$(($(du -sk {folder} | cut -f1) + 256))k small /mnt/small
        cp -a {folder}/. /mnt/small
        cat /dev/zero > /mnt/small/.filler || true
        mount --bind /mnt/small {folder}
    """
    cluster.shell(node, move)
    try:
        yield
    finally:
        cluster.shell(node, f"umount -l {folder} /mnt/small")


def lose_disk(cluster, node):
    """The machine is left off, and would boot blank."""
    cut_power(cluster, node)
    shutil.rmtree(disk(cluster, node))


@contextlib.contextmanager
def dead_services(cluster, node):
    """Packets to Services are dropped before kube-proxy's rules see them, by a table that is not the agent's."""
    chains = [
        f"chain {hook} {{ type filter hook {hook} priority -150; ip daddr 10.96.0.0/16 drop; }}"
        for hook in ("prerouting", "output")
    ]
    cluster.on(node, "nft", "-f", "-", stdin="\n".join(["table inet no_services {", *chains, "}", ""]))
    try:
        yield
    finally:
        cluster.on(node, "nft", "delete", "table", "inet", "no_services")


def no_new_api_connections(cluster, node):
    """The node's HAProxy takes none. The operator's way to the apiservers does not go through it."""
    config = json.loads((disk(cluster, node) / "var/lib/slipway/config.json").read_text())["content"]
    return cluster.dropping(node, f"tcp dport {config['api_proxy_port']} tcp flags syn")


HOLD_PORT = """
import os, select, socket, sys, time
os.kill(int(sys.argv[1]), 9)
for _ in range(5000):
    try:
        held = socket.create_server(("127.0.0.1", int(sys.argv[2])))
        break
    except OSError:
        time.sleep(0.001)
print(held.getsockname()[1], flush=True)
select.select([sys.stdin], [], [], 600)
"""


@contextlib.contextmanager
def port_taken(cluster, node, component, port):
    """The component is killed, and cannot listen when it is started again."""
    pid = pid_of(cluster, node, component)
    holder = cluster.spawn("node", "exec", node, "--", "/usr/bin/python3", "-c", HOLD_PORT, pid, port)
    try:
        assert holder.stdout.readline().strip() == str(port)
        yield
    finally:
        holder.communicate(timeout=60)
