import os
import signal

from ..support.cli import until
from ..support.cluster import is_ready

AGENT = "pgrep -fx '.*/slipway agent'"


def processes(cluster, node):
    """All that runs for long on a node, but for the agent."""
    names = (
        "etcd,kube-apiserver,kube-controller-manager,kube-scheduler,kubelet,kube-proxy,containerd,haproxy,pause,busybox"
    )
    return sorted(cluster.on(node, "ps", "-C", names, "-o", "pid=,comm=").stdout.splitlines())


def end_agent(cluster, node, signal_name):
    old = cluster.shell(node, AGENT).strip()
    cluster.shell(node, f"kill -{signal_name} {old}")
    until(lambda: cluster.shell(node, AGENT, code=None).strip() not in ("", old), "a new agent runs")


def test_a_new_agent_adopts_what_runs_even_with_the_api_down(cluster):
    nodes = ["control-1", "workers-1"]
    until(lambda: not cluster.get("pods", "-n", "slipway-system")["items"], "earlier probes are gone")
    before = {node: (processes(cluster, node), cluster.pids(node)) for node in nodes}

    def assert_unchanged():
        for node in nodes:
            assert until(lambda node=node: cluster.pids(node), "the agent answers") == before[node][1]
            assert processes(cluster, node) == before[node][0]

    for signal_name in ("TERM", "KILL"):
        for node in nodes:
            end_agent(cluster, node, signal_name)
        assert_unchanged()
    # Only the way in from outside is cut, so the controller's own components keep their leases.
    block = 'iifname "eth0" tcp dport 6443'
    with (
        cluster.dropping("control-1", block),
        cluster.dropping("control-2", block),
        cluster.dropping("control-3", block),
    ):
        end_agent(cluster, "workers-1", "KILL")
        until(lambda: cluster.log("workers-1", "agent").count("adopted kubelet") == 3, "it has adopted the kubelet")
        assert processes(cluster, "workers-1") == before["workers-1"][0]
    cluster.await_health()
    assert processes(cluster, "workers-1") == before["workers-1"][0]


def test_a_killed_component_is_started_again_and_its_pods_keep_running(cluster):
    container = cluster.get("pod", "two")["status"]["containerStatuses"][0]["containerID"]
    before = cluster.components("workers-2")["containerd"]
    cluster.shell("workers-2", f"kill -KILL {before['pid']}")
    until(lambda: cluster.components("workers-2")["containerd"]["restarts"] == before["restarts"] + 1, "it restarts")
    until(lambda: cluster.in_pod("two", "true", code=None).returncode == 0, "exec works")
    assert cluster.get("pod", "two")["status"]["containerStatuses"][0]["containerID"] == container


def test_a_core_image_a_route_and_an_overgrown_log_are_all_put_right(cluster):
    images = ("ctr", "-n", "k8s.io", "images")
    (probe,) = (name for name in cluster.on("workers-1", *images, "ls", "-q").stdout.split() if "/probe:" in name)
    route = cluster.get("node", "workers-2")["spec"]["podCIDR"]
    log = "/var/log/slipway/kube-proxy.log"
    cluster.on("workers-1", *images, "rm", probe)
    cluster.shell("workers-1", f"ip route del {route}; yes filler | head -c 11000000 >> {log}")
    until(lambda: probe in cluster.on("workers-1", *images, "ls", "-q").stdout, "the image is back")
    until(lambda: route in cluster.shell("workers-1", "ip route"), "the route is back")
    until(lambda: int(cluster.shell("workers-1", f"stat -c %s {log}")) < 1_000_000, "the log is rotated")
    assert int(cluster.shell("workers-1", f"stat -c %s {log}.1")) > 11_000_000


def test_a_worker_with_no_valid_certificate_gets_new_ones_by_its_key(cluster):
    cluster.shell("workers-2", "cd /etc/slipway/pki; for file in *.pem; do echo spoiled > $file; done")
    end_agent(cluster, "workers-2", "TERM")
    verify = (
        "cd /etc/slipway/pki; openssl verify -CAfile kubernetes-ca.crt kubelet.pem kubelet-server.pem kube-proxy.pem"
    )
    until(lambda: cluster.on("workers-2", "sh", "-c", verify, code=None).returncode == 0, "they are issued")
    cluster.await_health()


def test_the_cluster_serves_with_the_stewards_controller_off_and_another_takes_over(cluster):
    def steward():
        return cluster.get("lease", "-n", "slipway-system", "steward")["spec"]["holderIdentity"]

    old = steward()
    cluster.run("node", "stop", old)
    try:
        until(
            lambda: (
                cluster.kubectl("create", "configmap", "written", "--request-timeout=5s", code=None).returncode == 0
                or cluster.kubectl("get", "configmap", "written", "--request-timeout=5s", code=None).returncode == 0
            ),
            "a write succeeds",
        )
        status = cluster.slipway.json("status", code=1)
        assert [node["name"] for node in status["nodes"] if not node["ready"]] == [old], status["warnings"]
        assert [member["name"] for member in status["etcd"]["members"] if not member["healthy"]] == [old]
        assert "started etcd" in cluster.log(old, "agent")
        until(lambda: steward() != old, "another is the steward")
    finally:
        cluster.run("node", "start", old)
    cluster.await_health()


def test_a_controller_that_lost_its_etcd_data_founds_nothing(cluster):
    data = cluster.folder / "machines/control-3/root/var/lib/slipway/etcd"
    cluster.run("node", "stop", "control-3")
    data.rename(data.with_name("aside"))
    try:
        cluster.run("node", "start", "control-3", "--timeout", "3s", code=1)
        etcd = cluster.components("control-3")["etcd"]
        assert (etcd["state"], etcd["pid"]) == ("waiting", 0)
        assert not data.exists()
    finally:
        data.with_name("aside").rename(data)
    cluster.await_health()


def test_after_a_power_cut_the_nodes_return_in_any_order_with_no_command(cluster):
    cluster.kubectl("create", "configmap", "kept", "--from-literal=a=b")
    members = {member["id"] for member in cluster.status()["etcd"]["members"]}
    order = ["workers-2", "control-3", "workers-1", "control-1", "control-2"]
    for node in order:
        cluster.run("node", "stop", node)
    for node in order:
        # The launcher alone is the power switch: `node start` would also wait, and so hide a need for the engine.
        cluster.slipway.run("machine", "boot", cluster.folder, node)
    cluster.await_health()
    assert cluster.get("configmap", "kept")["data"] == {"a": "b"}
    assert {member["id"] for member in cluster.status()["etcd"]["members"]} == members
    until(lambda: cluster.in_pod("one", "true", code=None).returncode == 0, "the pod runs again", 120)


def test_start_brings_the_cluster_back_at_the_same_port_after_the_host_reboots(cluster):
    api = cluster.status()["api"]
    for record in cluster.folder.glob("machines/*/process"), cluster.folder.glob("switch/process"):
        for path in record:
            _, pid, started = path.read_text().split()
            os.kill(int(pid), signal.SIGKILL)
            # After a real reboot the records name another boot, and their pids may be anyone's.
            path.write_text(f"00000000-0000-0000-0000-000000000000 {os.getpid()} {started}")
    assert cluster.slipway.json("list")[0]["state"] == "stopped"
    assert "slipway start" in cluster.run("status", code=1).stdout
    cluster.run("start")
    assert all(is_ready(node) for node in cluster.get("nodes")["items"])
    assert cluster.status()["api"] == api
    assert cluster.slipway.json("check")["ok"]
