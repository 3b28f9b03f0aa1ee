"""New pods, and what happens to the rules when something is down or is taken away."""

import contextlib

import pytest

from ..support import faults
from ..support.cli import until
from ..support.pausing import pause_repairs
from .conftest import PODS, is_enforcing, locate, pod_in
from .semantics import policy
from .traffic import Servers


@pytest.fixture
def denied(cluster, at, servers):
    """Returns whether blue-1 is still kept from red-2, its neighbour, and still reaches green-2."""
    cluster.create(policy("deny", "red", ingress=[]))
    until(lambda: not servers.reaches(at["blue-1"], at["red-2"]), "it is enforced")
    allowed, forbidden = ((at["blue-1"], at[name].addresses[4], "TCP", 7000) for name in ("green-2", "red-2"))
    return lambda: servers.reach([allowed, forbidden], [allowed]) == {allowed}


def caller(name, namespace, target):
    """A pod that tries once, as it starts, to fetch the target's page."""
    # The shell has to stay, since wget would ignore the timeout's signal as process 1.
    script = f"/bin/busybox timeout 2 /bin/busybox wget -qO- {target.addresses[4]}:8080; exit"
    made = pod_in(namespace, name, "workers-1", {"caller": "yes"}, command=["/bin/busybox", "sh", "-c", script])
    made["spec"]["restartPolicy"] = "Never"
    return made


def phase(cluster, namespace, name):
    return cluster.get("pod", "-n", namespace, name)["status"]["phase"]


def outcome(cluster, namespace, name):
    until(lambda: phase(cluster, namespace, name) in ("Succeeded", "Failed"), f"{name} has ended", 120)
    fetched = cluster.kubectl("logs", "-n", namespace, name).stdout.strip()
    cluster.kubectl("delete", "pod", "-n", namespace, name)
    return fetched if fetched in PODS else None


@contextlib.contextmanager
def agent_frozen(cluster, node):
    pid = faults.pid_of(cluster, node, "agent")
    cluster.shell(node, f"kill -STOP {pid}")
    try:
        yield
    finally:
        cluster.shell(node, f"kill -CONT {pid}")


def await_reason(cluster, name, reason):
    def events():
        found = cluster.get("events", "--all-namespaces", f"--field-selector=involvedObject.name={name}")["items"]
        return " ".join(event["message"] for event in found)

    until(lambda: f"waits until its NetworkPolicies are known: {reason}" in events(), "the pod says why it waits", 120)


def test_a_pod_that_comes_with_the_first_policy_never_gets_through(cluster, at):
    cluster.create(policy("deny", "blue", {"caller": "yes"}, egress=[]), caller("early", "blue", at["red-2"]))
    assert outcome(cluster, "blue", "early") is None


def test_a_new_pod_is_among_the_allowed_peers_from_its_first_packet(cluster, at, denied):
    callers = [{"from": [{"podSelector": {"matchLabels": {"caller": "yes"}}}]}]
    once = caller("welcome", "red", at["red-2"])
    # Too short for a second SYN.
    once["spec"]["containers"][0]["command"][-1] = once["spec"]["containers"][0]["command"][-1].replace(" 2 ", " 0.95 ")
    cluster.create(policy("callers", "red", ingress=callers), once)
    assert outcome(cluster, "red", "welcome") == "red-2"
    assert denied()


@pytest.mark.parametrize("is_first", [True, False], ids=["first policy", "later policy"])
def test_with_the_steward_down_a_pod_waits_unless_its_namespace_has_no_policy(cluster, at, is_first):
    if not is_first:
        cluster.create(policy("other", "default", ingress=[]))
        until(lambda: is_enforcing(cluster, "workers-1"), "it is enforced")
    with agent_frozen(cluster, "control-1"):
        held, free = (f"{name}-{int(is_first)}" for name in ("held", "free"))
        cluster.create(policy("deny", "blue", {"caller": "yes"}, egress=[]), caller(held, "blue", at["red-2"]))
        cluster.create(caller(free, "green", at["red-2"]))
        assert outcome(cluster, "green", free) == "red-2"
        await_reason(cluster, held, "its rules have not reached this node")
        assert phase(cluster, "blue", held) == "Pending"
    assert outcome(cluster, "blue", held) is None


def test_with_no_policy_a_pod_starts_without_the_agent(cluster, at):
    with agent_frozen(cluster, "workers-1"):
        cluster.create(caller("alone", "blue", at["red-2"]))
        assert outcome(cluster, "blue", "alone") == "red-2"


def test_the_rules_hold_and_come_back_while_the_api_is_down(cluster, denied):
    with cluster.frozen("control-1", "kube-apiserver"):
        cluster.shell("workers-1", f"kill -KILL {faults.pid_of(cluster, 'workers-1', 'agent')}")
        assert all(denied() for _ in range(5))
        cluster.shell("workers-1", "nft delete table inet slipway-policy")
        until(denied, "the rules are back")
    cluster.await_health()


def test_the_rules_come_back_after_a_firewall_reload_unless_repairs_are_paused(cluster, denied):
    cluster.shell("workers-1", "nft flush ruleset")
    until(denied, "the rules are back")
    pause_repairs(cluster, "workers-1")
    try:
        cluster.shell("workers-1", "nft delete table inet slipway-policy")
        until(lambda: "no policy is enforced" in str(cluster.faults()), "status says so")
    finally:
        cluster.run("resume")
    until(denied, "the rules are back")
    cluster.await_health()


def test_deleting_the_published_rules_lifts_no_policy(cluster, denied):
    published = ["configmaps", "-n", "slipway-system", "-l", "slipway/policy-rules"]
    with agent_frozen(cluster, "control-1"):
        cluster.kubectl("delete", *published)
        until(lambda: "the last ones hold" in cluster.log("workers-1", "agent"), "the agent notices")
        assert denied()
    until(lambda: len(cluster.get(*published)["items"]) == 2, "the steward publishes them again")
    assert denied()
    cluster.await_health()


def test_after_a_reboot_the_rules_are_there_before_the_kubelet_and_follow_the_pods_new_addresses(cluster):
    cluster.create(policy("own", "red", ingress=[{"from": [{"podSelector": {}}]}]))
    until(lambda: is_enforcing(cluster, "workers-1"), "it is enforced")
    with cluster.frozen("control-1", "kube-apiserver"):
        faults.cut_power(cluster, "workers-1")
        faults.power_on(cluster, "workers-1")
        until(lambda: "slipway-policy" in cluster.shell("workers-1", "nft list tables", code=None), "they are loaded")
    cluster.await_check()
    at = locate(cluster)
    with Servers([at[name] for name in PODS]) as servers:
        attempts = [(at[name], at["red-1"].addresses[4], "TCP", 7000) for name in PODS]
        allowed = [attempt for attempt in attempts if attempt[0].namespace == "red"]
        assert servers.reach(attempts, allowed) == set(allowed)
