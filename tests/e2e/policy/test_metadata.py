"""Pods and a cloud's metadata service. The controller's own namespace stands in for that, in a sealed cluster."""

import pytest

from ..support.cli import until

ADDRESSES = {"169.254.169.254": "/32", "fd00:ec2::254": "/128"}


@pytest.fixture
def stand_in(cluster):
    own = next(node["addresses"] for node in cluster.record["roster"] if node["name"] == "control-1")
    cluster.shell("control-1", "mkdir -p /tmp/role && echo role > /tmp/role/index.html")
    pids = []
    for address, prefix in ADDRESSES.items():
        via = next(each for each in own if (":" in each) == (":" in address))
        cluster.shell("control-1", f"ip address add {address}{prefix} dev lo")
        cluster.shell("workers-1", f"ip route add {address}{prefix} via {via}")
    for port in 80, 53:
        start = f"setsid busybox httpd -f -p {port} -h /tmp/role </dev/null >/dev/null 2>&1 & echo $!"
        pids.append(cluster.shell("control-1", start).strip())
    cluster.start_pod("curious", "workers-1")
    yield
    cluster.kubectl("delete", "pod", "curious")
    cluster.shell("control-1", "kill " + " ".join(pids))
    for address, prefix in ADDRESSES.items():
        cluster.shell("control-1", f"ip address delete {address}{prefix} dev lo")
        cluster.shell("workers-1", f"ip route delete {address}{prefix}")


def answers(run, port=80):
    """How many of the addresses answer."""
    hosts = [f"[{address}]" if ":" in address else address for address in ADDRESSES]
    said = [run("timeout", "2", "/bin/busybox", "wget", "-qO-", f"http://{host}:{port}/").stdout for host in hosts]
    return said.count("role\n")


@pytest.mark.usefixtures("stand_in")
def test_only_the_node_reaches_it_unless_the_spec_allows_pods_to(cluster):
    def pod(*argv):
        return cluster.in_pod("curious", *argv, code=None)

    def node(*argv):
        return cluster.on("workers-1", *argv, code=None)

    until(lambda: (answers(node), answers(pod, 53)) == (2, 2), "the stand-in serves")
    assert answers(pod) == 0
    cluster.on("workers-1", "nft", "delete", "table", "inet", "slipway-metadata")
    until(lambda: "slipway-metadata" in cluster.shell("workers-1", "nft list tables"), "the rules are back")

    network = cluster.spec["network"]
    assert "metadata service: dropped -> allowed" in str(cluster.plan(network=network | {"allowMetadata": True}))
    cluster.change(network=network | {"allowMetadata": True})
    until(lambda: answers(pod) == 2, "the pod reaches it")
    cluster.change(network=network)
    until(lambda: answers(pod) == 0, "the pod is kept from it again")
