"""Faults that only the nodes' own probes can see: every process runs, and every Node is Ready."""

import contextlib

from ..support import faults
from ..support.cli import until


def test_a_node_whose_services_are_dead_is_named(cluster):
    cluster.await_health()
    with faults.dead_services(cluster, "workers-1"):
        (fault,) = cluster.faults()
    assert (fault["subject"], fault["node"]) == ("services", "workers-1")
    assert fault["command"] == "slipway node reboot workers-1"
    assert cluster.faults() == []


def test_it_is_a_fault_that_no_node_reaches_the_api_which_answers_the_operator(cluster):
    with contextlib.ExitStack() as stack:
        for node in cluster.status()["nodes"]:
            stack.enter_context(faults.no_new_api_connections(cluster, node["name"]))
        (fault,) = (fault for fault in cluster.faults() if fault["subject"] == "api")
    assert fault["cause"].startswith("no node reaches the API")
    cluster.await_health()


def test_a_scheduler_that_hangs_is_a_fault(cluster):
    with cluster.frozen("control-1", "kube-scheduler"):
        (fault,) = until(cluster.faults, "it is a fault")
    assert fault["cause"].startswith("kube-scheduler on control-1 fails its health check")
    cluster.await_health()
