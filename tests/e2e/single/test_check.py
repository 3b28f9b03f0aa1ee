"""`check` is about the nodes, and not about the operator's own connection."""

import csv
import os
import socket

from ..support.cli import until


def ask_switch(cluster, command):
    """The HAProxy behind the host's API port. Its folder's path is too long for a socket."""
    folder = os.open(cluster.folder / "switch", os.O_PATH)
    try:
        with socket.socket(socket.AF_UNIX) as haproxy:
            haproxy.connect(f"/proc/self/fd/{folder}/haproxy.sock")
            haproxy.sendall(f"{command}\n".encode())
            return haproxy.makefile().readlines()
    finally:
        os.close(folder)


def test_it_outlasts_a_connection_that_is_closed_under_it(cluster):
    def in_use():
        rows = csv.DictReader(ask_switch(cluster, "show stat -1 4 -1"))
        return [f"{row['# pxname']}/{row['svname']}" for row in rows if int(row["scur"])]

    until(lambda: not in_use(), "nobody is connected")
    with cluster.frozen("control-1", "kube-apiserver"):
        check = cluster.spawn("check")
        for server in until(in_use, "check has connected"):
            ask_switch(cluster, f"shutdown sessions server {server}")
    said = check.communicate(timeout=300)
    assert check.returncode == 0, said
