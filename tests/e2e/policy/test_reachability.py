"""What gets through between real pods, held against an evaluator of the API's semantics."""

import itertools
import random
import time

from ..support.cli import until
from .conftest import PODS, by_version, is_enforcing
from .semantics import allows, policy, random_policies
from .traffic import FAMILIES, PORTS


def assert_matrix(servers, at, policies):
    """Each pod to each, on every port, in both families, directly and through a Service. Returns the share allowed."""
    pods = [at[name] for name in PODS]
    attempts = {}
    for source, target, version, (protocol, port) in itertools.product(pods, pods, FAMILIES, PORTS):
        is_allowed = allows(policies, source, target, version, protocol, port)
        attempts[source, target.addresses[version], protocol, port] = is_allowed
        attempts[source, by_version(target.service["clusterIPs"])[version], protocol, port + 1000] = is_allowed
    allowed = {attempt for attempt, is_allowed in attempts.items() if is_allowed}
    deadline = time.monotonic() + 60
    while (reached := servers.reach(attempts, allowed)) != allowed:
        assert time.monotonic() < deadline, f"leaked: {reached - allowed}\nblocked: {allowed - reached}\n{policies}"
    return len(allowed) / len(attempts)


def test_with_no_policy_everything_passes_and_nothing_is_done(cluster, at, servers):
    assert assert_matrix(servers, at, []) == 1
    assert not is_enforcing(cluster, "workers-1")
    assert cluster.get("configmaps", "-n", "slipway-system", "-l", "slipway/policy-rules")["items"] == []


def test_random_policies_allow_just_what_the_api_says(cluster, at, servers, pytestconfig):
    chance = random.Random(seed := pytestconfig.getoption("--seed").replace("random", str(time.time_ns())))
    print("seed", seed)
    shares = []
    for _ in range(pytestconfig.getoption("--rounds")):
        policies = random_policies(chance, [at[name] for name in PODS])
        cluster.kubectl("delete", "networkpolicies", "--all", "--all-namespaces")
        cluster.create(*policies)
        shares.append(assert_matrix(servers, at, policies))
    assert min(shares) < 0.8, "the policies forbade too little to show anything"
    assert cluster.faults() == []


def test_a_change_of_labels_changes_what_passes(cluster, at, servers):
    from_prod = [{"from": [{"namespaceSelector": {"matchLabels": {"stage": "prod"}}}]}]
    policies = [policy("prod", "red", {"tier": "a"}, ingress=from_prod)]
    cluster.create(*policies)
    shares = {assert_matrix(servers, at, policies)}
    try:
        cluster.kubectl("label", "namespace", "blue", "stage=test", "--overwrite")
        at["blue-1"].namespace_labels["stage"] = "test"
        shares.add(assert_matrix(servers, at, policies))
        cluster.kubectl("label", "-n", "red", "pod", "red-2", "tier=a", "--overwrite")
        at["red-2"].labels["tier"] = "a"
        shares.add(assert_matrix(servers, at, policies))
    finally:
        cluster.kubectl("label", "namespace", "blue", "stage=prod", "--overwrite")
        cluster.kubectl("label", "-n", "red", "pod", "red-2", "tier=b", "--overwrite")
    assert len(shares) == 3


def test_only_a_pods_own_node_is_exempt_and_a_node_port_is_not(cluster, at, servers):
    node_port = at["red-2"].service["ports"][0]["nodePort"]
    own = [(at["workers-1"], address, "TCP", 7000) for address in at["red-2"].addresses.values()]
    others = [(at["control-1"], address, "TCP", 7000) for address in at["red-2"].addresses.values()]
    for source, node in itertools.product(["blue-1", "control-1"], ["control-1", "workers-1"]):
        others += [(at[source], address, "TCP", node_port) for address in at[node].addresses.values()]
    until(lambda: servers.reach(own + others, own + others) == {*own, *others}, "all get through")
    cluster.create(policy("deny", "red", ingress=[]))
    until(lambda: servers.reach(own + others, own) == set(own), "only its own node gets through")


def test_egress_to_a_pods_own_node_is_held_to_its_policy(cluster, at, servers):
    kubelet = [(at["red-2"], at["workers-1"].addresses[4], "TCP", 10250)]
    assert servers.reach(kubelet, kubelet)
    cluster.create(policy("deny", "red", egress=[]))
    until(lambda: not servers.reach(kubelet), "the kubelet is out of reach")
    cluster.create(policy("node", "red", egress=[{"to": [{"ipBlock": {"cidr": kubelet[0][1] + "/32"}}]}]))
    until(lambda: servers.reach(kubelet), "the kubelet is in reach")


def test_a_connection_that_is_open_ends_when_a_policy_forbids_it(cluster, at):
    with at["red-1"].socket(4, "TCP") as server, at["blue-1"].socket(4, "TCP") as client:
        server.bind(("", 7100))
        server.listen()
        client.settimeout(30)
        client.connect((at["red-1"].addresses[4], 7100))
        with server.accept()[0] as accepted:
            accepted.settimeout(1)

            def passes():
                client.send(b"?")
                try:
                    return accepted.recv(100)
                except TimeoutError:
                    return False

            assert passes()
            cluster.create(policy("deny", "red", ingress=[]))
            until(lambda: not passes(), "nothing more arrives")


def test_check_fails_if_policies_are_not_enforced(cluster):
    def policy_check(code):
        (result,) = (each for each in cluster.slipway.json("check", code=code)["checks"] if each["name"] == "policy")
        return result

    assert policy_check(0)["ok"]
    assert cluster.get("networkpolicies", "--all-namespaces")["items"] == []
    # It comes first on the agent's PATH, and loads nothing.
    nft = "/var/lib/slipway/bin/nft"
    cluster.shell("workers-1", f"printf '#!/bin/sh\\ncat >/dev/null\\n' > {nft}; chmod +x {nft}")
    try:
        assert policy_check(1)["detail"] == "workers-1: a pod made a connection that its policy forbids"
    finally:
        cluster.on("workers-1", "rm", nft)
