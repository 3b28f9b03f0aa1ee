"""A node's HAProxy, and clients that go through it."""

import contextlib
import csv
import select

ASK = """
import socket, sys
client = socket.socket(socket.AF_UNIX)
client.connect("/run/slipway/haproxy.sock")
client.sendall(sys.argv[1].encode() + b"\\n")
sys.stdout.write(client.makefile().read())
"""

# Holds one connection to the API. Each line on stdin makes a request on it; the other side's closing it is reported.
HOLD = """
import http.client, select, ssl, sys
context = ssl.create_default_context(cafile="/etc/slipway/pki/kubernetes-ca.crt")
connection = http.client.HTTPSConnection("127.0.0.1", 6553, context=context)
connection.connect()
connection.auto_open = 0
try:
    for _ in range(100):
        connection.request("GET", "/livez")
        print(connection.getresponse().read().decode(), flush=True)
        if sys.stdin not in select.select([sys.stdin, connection.sock], [], [], 300)[0]:
            break
        sys.stdin.readline()
except OSError:
    pass
print("closed", flush=True)
"""


def ask(cluster, node, command):
    return cluster.on(node, "python3", "-c", ASK, command).stdout


def servers(cluster, node, backend):
    """The status of each server, by address."""
    rows = csv.DictReader(ask(cluster, node, "show stat -1 4 -1").splitlines())
    return {row["svname"].rpartition("_")[0]: row["status"] for row in rows if row["# pxname"] == backend}


@contextlib.contextmanager
def steered(cluster, node, controller):
    """Meanwhile, the node's new connections to the API all go to one controller."""
    others = [address for address in servers(cluster, node, "api") if address != cluster.address(controller)]

    def set_state(state):
        ask(cluster, node, "; ".join(f"set server api/{address}_6443 state {state}" for address in others))

    set_state("drain")
    try:
        yield
    finally:
        set_state("ready")


class Conversation(contextlib.AbstractContextManager):
    """A command on a node that answers each line with a line."""

    def __init__(self, cluster, node, *argv):
        self.process = cluster.spawn("node", "exec", node, "--", *argv)

    def hear(self):
        assert select.select([self.process.stdout], [], [], 60)[0], "it said nothing for a minute"
        return self.process.stdout.readline().strip()

    def say(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()


def hold_connection(cluster, node):
    held = Conversation(cluster, node, "python3", "-c", HOLD)
    assert held.hear() == "ok"
    return held
