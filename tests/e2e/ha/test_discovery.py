import contextlib
import json

import pytest

from ..support import proxy
from ..support.cli import until
from ..support.cluster import is_ready, service


def fetch(cluster, node, port):
    return cluster.on(node, "curl", "-s", "-m", "3", f"http://127.0.0.1:{port}", code=None).stdout.strip()


def all_up(cluster, node):
    until(lambda: set(proxy.servers(cluster, node, "api").values()) == {"UP"}, "every apiserver is up")


def test_a_services_backends_follow_its_pods_with_no_reload(cluster):
    haproxy = cluster.components("control-2")["haproxy"]
    for name in ("one", "two"):
        cluster.create(service("web", {"app": name}))
        address = cluster.get("pod", name)["status"]["podIP"]
        until(
            lambda a=address: list(proxy.servers(cluster, "control-2", "default.web.5000")) == [a], "it is the backend"
        )
        until(lambda n=name: fetch(cluster, "control-2", 5000) == fetch(cluster, "workers-1", 5001) == n, "it answers")
    assert cluster.components("control-2")["haproxy"] == haproxy


def test_the_last_backends_are_kept_when_a_service_has_none_and_when_haproxy_restarts(cluster):
    cluster.create(service("web", {"app": "two"}))
    until(lambda: fetch(cluster, "workers-1", 5000) == "two", "it answers")
    cluster.kubectl("delete", "service", "web")
    before = cluster.components("workers-1")["haproxy"]
    cluster.shell("workers-1", f"kill -KILL {before['pid']}")
    until(lambda: cluster.components("workers-1")["haproxy"]["restarts"] > before["restarts"], "it is restarted")
    until(lambda: fetch(cluster, "workers-1", 5000) == "two", "it answers again")


def test_api_backends_follow_the_list_of_controllers_and_are_never_emptied(cluster):
    def set_list(data):
        patch = json.dumps([{"op": "add", "path": "/data", "value": data}])
        cluster.kubectl("-n", "slipway-system", "patch", "configmap", "controllers", "--type=json", "-p", patch)

    def backends():
        return set(proxy.servers(cluster, "workers-2", "api"))

    whole = cluster.get("-n", "slipway-system", "configmap", "controllers")["data"]
    fewer = {name: address for name, address in whole.items() if name != "control-3"}
    # Or the steward would undo each edit.
    cluster.run("pause")
    try:
        set_list(fewer)
        until(lambda: backends() == set(fewer.values()), "the third has left")
        set_list({})
        assert backends() == set(fewer.values())
    finally:
        set_list(whole)
        cluster.run("resume")
    until(lambda: backends() == set(whole.values()), "the third is back")
    all_up(cluster, "workers-2")
    cluster.await_health()


def test_a_controller_prefers_its_own_etcd_member(cluster):
    lines = cluster.shell("control-2", "grep -h '_2379 .* check ' /etc/slipway/haproxy.cfg").splitlines()
    assert len(lines) == 3
    assert [line.split()[2] for line in lines if not line.endswith(" backup")] == [
        f"{cluster.address('control-2')}:2379"
    ]


FAULTS = {
    "freezes": lambda cluster: cluster.frozen("control-2", "kube-apiserver"),
    "loses its packets": lambda cluster: cluster.dropping("control-2", "tcp dport 6443"),
    "loses etcd": lambda cluster: cluster.dropping("control-2", "tcp dport 2378"),
}


def heartbeats(cluster):
    leases = cluster.get("leases", "-n", "kube-node-lease")["items"]
    return {(lease["metadata"]["name"], lease["spec"]["renewTime"]) for lease in leases}


@pytest.mark.parametrize("fault", FAULTS)
def test_clients_leave_an_apiserver_that_fails_and_an_idle_stream_elsewhere_survives(cluster, fault):
    cluster.shell("workers-1", "cat > /tmp/admin", stdin=cluster.run("kubeconfig").stdout)
    kubectl = ["kubectl", "--kubeconfig=/tmp/admin", "--server=https://127.0.0.1:6553"]
    all_up(cluster, "workers-1")
    with contextlib.ExitStack() as stack:
        with proxy.steered(cluster, "workers-1", "control-1"):
            stream = proxy.Conversation(
                cluster, "workers-1", *kubectl, "exec", "-i", "two", "--", "/bin/busybox", "cat"
            )
            stack.enter_context(stream).say("before")
            assert stream.hear() == "before"
        all_up(cluster, "workers-1")
        with proxy.steered(cluster, "workers-1", "control-2"):
            held = stack.enter_context(proxy.hold_connection(cluster, "workers-1"))
        all_up(cluster, "workers-1")
        with FAULTS[fault](cluster):
            assert held.hear() == "closed"
            until(
                lambda: cluster.kubectl("get", "--raw=/readyz", "--request-timeout=3s", code=None).returncode == 0,
                "the API answers",
            )
            old = heartbeats(cluster)
            until(lambda: not old & heartbeats(cluster), "every kubelet has reported through another apiserver")
            assert all(is_ready(node) for node in cluster.get("nodes")["items"])
            stream.say("after")
            assert stream.hear() == "after"
    all_up(cluster, "workers-1")
    cluster.await_health()


def test_when_every_apiserver_fails_its_checks_all_are_still_tried_and_no_connection_is_closed(cluster):
    all_up(cluster, "workers-2")
    addresses = list(proxy.servers(cluster, "workers-2", "api"))

    def send_checks_to(port):
        proxy.ask(cluster, "workers-2", "; ".join(f"set server api/{a}_6443 check-port {port}" for a in addresses))

    with proxy.hold_connection(cluster, "workers-2") as held:
        # The agent is held still while the checks turn, so that it sees them all fail together and not one by one.
        agent = cluster.shell("workers-2", "pgrep -fx '.*/slipway agent'").strip()
        cluster.shell("workers-2", f"kill -STOP {agent}")
        try:
            send_checks_to(1)
            until(lambda: set(proxy.servers(cluster, "workers-2", "api").values()) == {"DOWN"}, "all are down")
            cluster.shell("workers-2", f"kill -CONT {agent}")
            with proxy.hold_connection(cluster, "workers-2"):
                held.say("again")
                assert held.hear() == "ok"
        finally:
            cluster.shell("workers-2", f"kill -CONT {agent}")
            send_checks_to(6443)
    all_up(cluster, "workers-2")
