import gzip
import json
import os
import shutil

from ..support.cli import until
from ..support.cluster import is_ready, service
from ..support.images import oci_archive

NODES = ["control-1", "control-2", "control-3", "workers-1", "workers-2"]

EMPTY_PLAN = {"summary": "no steps", "blockers": [], "steps": [], "warnings": []}


def test_every_node_is_ready_when_apply_returns(cluster):
    assert {node["metadata"]["name"]: is_ready(node) for node in cluster.nodes_on_return} == dict.fromkeys(NODES, True)


def test_machines_share_unpacked_images_and_no_database(cluster):
    def files(pattern):
        found = list(cluster.folder.glob(f"machines/*/root/var/lib/slipway/containerd/{pattern}"))
        assert len(found) == len(NODES)
        return len({path.stat().st_ino for path in found})

    assert files("*.overlayfs/snapshots/*/fs/coredns") == 1
    assert files("*/meta.db") == files("*.overlayfs/metadata.db") == len(NODES)
    assert [node for node in NODES if "loaded slipway.local/coredns" in cluster.log(node, "agent")] == []


def test_components_leave_half_of_a_crowded_host_to_the_others_and_pods_are_not_told_to(cluster):
    def limit(node, pid):
        environment = cluster.on(node, "cat", f"/proc/{pid}/environ").stdout
        return dict(entry.split("=", 1) for entry in environment.split("\0") if entry).get("GOMAXPROCS")

    cores = len(os.sched_getaffinity(0))
    expected = str((cores + 1) // 2) if cores < len(NODES) else None
    assert {limit(node, pid) for (node, name), pid in cluster.pids().items() if name != "haproxy"} == {expected}
    pods = cluster.get("pods", "-n", "kube-system", "-l", "k8s-app=kube-dns")["items"]
    node = next(pod["spec"]["nodeName"] for pod in pods if pod["status"]["phase"] == "Running")
    assert limit(node, cluster.on(node, "pidof", "-s", "coredns").stdout.strip()) is None


def test_the_second_plan_is_empty_and_applying_it_restarts_nothing(cluster):
    before = cluster.components("control-1")
    assert cluster.slipway.json("plan", *cluster.flags, "--exit-code") == EMPTY_PLAN
    cluster.slipway.run("apply", *cluster.flags)
    assert cluster.components("control-1") == before


def test_check_passes_and_removes_its_pods(cluster):
    checks = cluster.slipway.json("check")["checks"]
    assert {check["name"] for check in checks if check["ok"]} == {
        "pods",
        "logs",
        "exec",
        "pod-to-pod",
        "service",
        "dns",
        "policy",
    }
    until(lambda: not cluster.get("pods,services", "-n", "slipway-system")["items"], "the probes are gone")


def test_status_reports_nodes_components_and_etcd(cluster):
    assert "only this store has the backup key" in cluster.warnings()
    cluster.run("backup", "key")
    status = cluster.slipway.json("status")
    assert (status["name"], status["revision"], status["healthy"], status["warnings"]) == ("demo", 1, True, [])
    assert [(node["name"], node["ready"]) for node in status["nodes"]] == [(name, True) for name in NODES]
    worker = status["nodes"][3]
    assert (worker["group"], worker["role"], worker["address"]) == ("workers", "worker", "172.29.0.5")
    states = {component["name"]: component["state"] for component in worker["components"]}
    assert states == dict.fromkeys(["haproxy", "containerd", "kubelet", "kube-proxy"], "running")
    members = status["etcd"]["members"]
    assert [(member["name"], member["healthy"], member["learner"]) for member in members] == [
        (name, True, False) for name in NODES[:3]
    ]
    assert sum(member["leader"] for member in members) == 1


def test_plan_and_status_work_without_the_keys(cluster):
    secrets = cluster.slipway.state / "clusters/demo/secrets"
    aside = shutil.move(secrets, cluster.slipway.folder / "aside")
    try:
        assert cluster.slipway.json("status")["healthy"]
        assert cluster.slipway.json("plan", *cluster.flags) == EMPTY_PLAN
        assert "keys" in cluster.run("kubeconfig", code=1).stderr
    finally:
        shutil.move(aside, secrets)


def test_groups_carry_their_labels_and_taints(cluster):
    nodes = {node["metadata"]["name"]: node for node in cluster.nodes_on_return}
    labels = nodes["workers-1"]["metadata"]["labels"]
    assert (labels["tier"], labels["release"], labels["slipway/group"]) == ("general", "1.30", "workers")
    assert {"key": "spare", "value": "yes", "effect": "PreferNoSchedule"} in nodes["workers-1"]["spec"]["taints"]
    role = "node-role.kubernetes.io/control-plane"
    assert role in nodes["control-1"]["metadata"]["labels"]
    assert {"key": role, "effect": "NoSchedule"} in nodes["control-1"]["spec"]["taints"]


def test_a_removed_label_is_put_back(cluster):
    cluster.kubectl("label", "node", "workers-2", "tier-")
    until(lambda: "tier" in cluster.get("node", "workers-2")["metadata"]["labels"], "the label is back")


def test_coredns_has_two_replicas_on_two_nodes_and_a_budget(cluster):
    cluster.await_second_dns_replica()
    pods = cluster.get("pods", "-n", "kube-system", "-l", "k8s-app=kube-dns")["items"]
    assert len({pod["spec"]["nodeName"] for pod in pods}) == len(pods) == 2
    assert cluster.get("pdb", "-n", "kube-system", "coredns")["spec"]["maxUnavailable"] == 1
    metrics = cluster.in_pod("one", "wget", "-qO-", "http://kube-dns.kube-system:9153/metrics").stdout
    assert "coredns_build_info" in metrics


def test_a_pod_reaches_a_service_on_another_node_by_name_and_by_node_port(cluster):
    cluster.create(service("two", {"app": "two"}, type="NodePort"))
    port = cluster.get("service", "two")["spec"]["ports"][0]["nodePort"]
    for url in ("http://two", f"http://{cluster.address('control-1')}:{port}"):
        fetch = ("timeout", "3", "/bin/busybox", "wget", "-qO-", url)
        until(lambda fetch=fetch: cluster.in_pod("one", *fetch, code=None).stdout == "two\n", f"{url} answers")


def test_pod_traffic_is_masqueraded_only_when_it_leaves_the_pod_network(cluster):
    one, two = (cluster.get("pod", name)["status"]["podIP"] for name in ("one", "two"))
    cluster.in_pod("one", "wget", "-qO-", f"http://{two}:8080")
    cluster.in_pod("one", "wget", "-qO-", f"http://{cluster.address('workers-2')}:10256/healthz")

    def seen_by_the_other_node(port):
        return cluster.on("workers-2", "conntrack", "-L", "-p", "tcp", "--dport", port).stdout

    assert f"src={one} " in seen_by_the_other_node(8080)
    assert f"src={cluster.address('workers-1')} " in seen_by_the_other_node(10256)


def test_an_oci_archive_reaches_every_node_and_runs(cluster, tmp_path):
    archive = tmp_path / "app.tar.gz"
    archive.write_bytes(gzip.compress(oci_archive(tmp_path / "app.tar", "v2").read_bytes()))
    assert "--name" in cluster.run("image", "load", archive, code=2).stderr
    loaded = json.loads(cluster.run("image", "load", archive, "--name", "team/app:v2", "-o", "json").stdout)
    assert loaded == {"images": ["docker.io/team/app:v2"]}
    for node in NODES:
        assert "docker.io/team/app:v2" in cluster.on(node, "ctr", "-n", "k8s.io", "images", "ls", "-q").stdout
    assert cluster.start_pod("from-oci", "workers-1", image="team/app:v2")
