"""What is removed or damaged, on the node, in the API or in the store, comes back."""

import json

import pytest

from ..support.cli import until
from ..support.cluster import is_ready, pod, service
from ..support.faults import disk, pid_of
from ..support.pausing import pause_repairs

NODE = "control-1"
DATA = "/var/lib/slipway"


@pytest.fixture(scope="module")
def reaches(cluster):
    """Whether a pod reaches a Service by its name, and a host port."""
    ported = pod("ported", NODE, ports=[{"containerPort": 8080, "hostPort": 8098}])
    ported["metadata"]["namespace"] = "kube-system"
    cluster.create(ported, service("itself", {"app": "one"}))
    answers = {"http://itself.default": "one\n", f"http://{cluster.address(NODE)}:8098": "ported\n"}

    def check():
        fetch = ("timeout", "2", "/bin/busybox", "wget", "-qO-")
        return all(cluster.in_pod("one", *fetch, url, code=None).stdout == text for url, text in answers.items())

    until(check, "all is reachable")
    yield check
    cluster.kubectl("delete", "service", "itself")
    cluster.kubectl("delete", "pod", "ported", "-n", "kube-system")


def holds(cluster, script):
    return cluster.on(NODE, "sh", "-ec", script, code=None).returncode == 0


def exists(cluster, *what):
    return cluster.kubectl("get", *what, code=None).returncode == 0


def apply_again(cluster):
    spec = cluster.slipway.folder / "same.yaml"
    spec.write_text(cluster.run("history", cluster.record["revision"]).stdout)
    steps = cluster.slipway.json("plan", "-f", spec)["steps"]
    cluster.slipway.run("apply", "-f", spec, "--yes")
    assert cluster.slipway.json("plan", "-f", spec)["steps"] == []
    return steps


def restart_agent(cluster, first):
    """The agent is frozen while `first` runs, so that only its successor can repair that."""
    agent = pid_of(cluster, NODE, "agent")
    cluster.shell(NODE, f"kill -STOP {agent}; {first}; kill -KILL {agent}")


def test_services_dns_and_host_ports_return_after_the_rules_are_flushed(cluster, reaches):
    pids = cluster.pids()
    cluster.shell(NODE, "nft flush ruleset")
    until(reaches, "all is reachable again")
    until(lambda: holds(cluster, "nft list table ip slipway"), "pods are masqueraded again")
    assert [key[1] for key, pid in cluster.pids().items() if pids[key] != pid] == ["kube-proxy"]


def test_pods_keep_their_addresses_when_the_bridge_is_deleted(cluster, reaches):
    before = cluster.get("pod", "one")["status"]
    cluster.shell(NODE, "ip link delete slipway0")
    until(reaches, "all is reachable again")
    assert cluster.get("pod", "one")["status"]["containerStatuses"] == before["containerStatuses"]


def test_files_and_api_objects_return_but_not_during_a_pause_and_never_a_binding_for_people(cluster):
    files = "/etc/slipway/kubelet.yaml /etc/slipway/pki/service-account.key /opt/cni/bin/portmap"
    files += " /etc/slipway/haproxy.cfg /etc/cni/net.d/10-slipway.conflist"
    look = f"sha256sum {files}; cat /proc/sys/net/ipv4/ip_forward"
    needed = [
        ("clusterrolebinding", "slipway:apiserver-to-kubelet"),
        ("clusterrolebinding", "system:node-proxier"),
        ("configmap", "controllers", "-n", "slipway-system"),
        ("configmap", "group-control", "-n", "slipway-system"),
        ("service", "kube-dns", "-n", "kube-system"),
    ]
    admins = cluster.get("clusterrolebinding", "slipway:admins")
    cluster.kubectl("create", "clusterrolebinding", "way-in", "--clusterrole=cluster-admin", "--group=slipway:admins")
    before, pids = cluster.shell(NODE, look), cluster.pids()

    pause_repairs(cluster, NODE)
    try:
        cluster.shell(NODE, f"rm {files}; echo 0 > /proc/sys/net/ipv4/ip_forward")
        for what in [*needed, ("clusterrolebinding", "slipway:admins")]:
            cluster.kubectl("delete", *what)
        for held in ("lets the agent repair that", "lets the steward repair that"):
            until(lambda held=held: held in cluster.warnings(), "the damage is named")
        assert not holds(cluster, "test -e /etc/slipway/kubelet.yaml")
        assert not any(exists(cluster, *what) for what in needed)
    finally:
        cluster.run("resume")

    until(lambda: cluster.shell(NODE, look, code=None) == before, "the files are back")
    until(lambda: all(exists(cluster, *what) for what in needed), "the objects are back")
    assert not exists(cluster, "clusterrolebinding", "slipway:admins")
    assert cluster.pids() == pids
    cluster.create(admins | {"metadata": {"name": "slipway:admins"}})
    cluster.kubectl("delete", "clusterrolebinding", "way-in")
    # That cut off the context that `up` had added.
    cluster.slipway.run("up")
    cluster.await_health()


def test_the_steward_gets_its_own_rights_back_and_undoes_an_edit(cluster):
    table = ("configmap", "controllers", "-n", "slipway-system")
    whole = cluster.get(*table)["data"]
    cluster.kubectl("patch", *table, "-p", json.dumps({"data": {"stranger": "127.0.0.9"}}))
    rights = [("clusterrolebinding", "slipway:addon-stewards"), ("rolebinding", "slipway:stewards", *table[2:])]
    for what in rights:
        cluster.kubectl("delete", *what)
    until(lambda: all(exists(cluster, *what) for what in rights), "the bindings are back")
    until(lambda: exists(cluster, *table) and cluster.get(*table)["data"] == whole, "the edit is undone")


def test_an_add_ons_lost_record_is_a_fault_that_apply_mends(cluster):
    cluster.kubectl("delete", "secret,configmap", "addon-coredns", "-n", "slipway-system")
    assert "CoreDNS's record in slipway-system is gone" in cluster.run("status", code=1).stdout
    assert [step["action"] for step in apply_again(cluster)] == ["apply-manifests"]
    cluster.await_health()


def test_a_deleted_node_returns_with_its_pod_range(cluster, reaches):
    before, kubelet = cluster.get("node", NODE), pid_of(cluster, NODE, "kubelet")
    cluster.kubectl("delete", "node", NODE)
    until(lambda: pid_of(cluster, NODE, "kubelet") != kubelet, "its kubelet registers again")
    until(lambda: "conditions" in (node := cluster.get("node", NODE))["status"] and is_ready(node), "it is Ready")
    until(lambda: cluster.get("node", NODE)["metadata"]["labels"] == before["metadata"]["labels"], "it has its labels")
    assert cluster.get("node", NODE)["spec"]["podCIDRs"] == before["spec"]["podCIDRs"]
    until(reaches, "all is reachable")
    assert cluster.get("pod", "one")["status"]["containerStatuses"][0]["restartCount"] == 0


def test_a_damaged_node_key_is_named_at_once_and_apply_writes_it_again(cluster):
    key = disk(cluster, NODE) / "var/lib/slipway/node.key"
    whole = key.read_text()
    cluster.shell(NODE, f": > {DATA}/node.key")
    assert "node.key is damaged" in cluster.warnings()
    (step,) = apply_again(cluster)
    assert "node.key is damaged" in step["reason"]
    assert key.read_text() == whole


def test_the_agents_own_files_return_from_their_copies(cluster):
    names = ["config", "enrolment", "fence", "ledger", "secret-digests", "etcd-bootstrapped"]
    files = " ".join(f"{DATA}/{name}.json" for name in names)
    before, pids = cluster.shell(NODE, f"sha256sum {files}"), cluster.pids()
    restart_agent(cluster, f"truncate -s 0 {files} {DATA}/routes.json {DATA}/backends.json")
    until(lambda: cluster.shell(NODE, f"sha256sum {files}") == before, "they are back")
    cluster.await_health()
    assert cluster.pids() == pids


@pytest.mark.parametrize("agent_restarts", [False, True])
def test_apply_writes_a_lone_controllers_lost_config_again_and_keeps_its_data(cluster, agent_restarts):
    cluster.kubectl("create", "configmap", "precious")
    pids = cluster.pids()
    agent = pid_of(cluster, NODE, "agent")
    damage = f"truncate -s 0 {DATA}/config.json {DATA}/slipway-copies/config.json"
    cluster.shell(NODE, f"kill -STOP {agent}; {damage}; kill -{'KILL' if agent_restarts else 'CONT'} {agent}")
    until(lambda: "config.json is damaged" in cluster.warnings(), "it is named")
    assert "slipway restore" not in cluster.run("status", code=1).stdout
    (step,) = apply_again(cluster)
    assert "its config is lost" in step["reason"]
    assert cluster.pids() == pids
    cluster.kubectl("delete", "configmap", "precious")


def test_components_are_supervised_while_a_config_cannot_be_loaded(cluster):
    scheduler = pid_of(cluster, NODE, "kube-scheduler")
    file = "/etc/slipway/haproxy.cfg"
    cluster.shell(NODE, f"until rm -f {file} && mkdir {file}; do :; done; : > {DATA}/node.key")
    try:
        spec = cluster.slipway.folder / "same.yaml"
        spec.write_text(cluster.run("history", cluster.record["revision"]).stdout)
        assert "cannot apply the config" in cluster.slipway.run("apply", "-f", spec, "--yes", code=1).stderr
        cluster.shell(NODE, f"kill -KILL {scheduler}")
        until(lambda: pid_of(cluster, NODE, "kube-scheduler") != scheduler, "the scheduler is started again")
    finally:
        cluster.shell(NODE, f"rmdir {file}")
    cluster.await_health()


def with_field(**fields):
    def edit(text):
        stored = json.loads(text)
        return json.dumps(stored | {"content": stored["content"] | fields})

    return edit


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("cluster.json", with_field(history=[])),
        ("cluster.json", with_field(roster=[])),
        ("cluster.json", with_field(assets=None)),
        ("cluster.json", lambda text: ""),
        ("revisions/1.json", lambda text: "{}"),
        ("observer.json", lambda text: ""),
        ("secrets/keys.json", lambda text: ""),
    ],
)
def test_a_damaged_file_of_the_store_is_named_with_a_command_that_repairs_it(cluster, name, edit):
    file = cluster.slipway.state / "clusters" / cluster.name / name
    pids, damaged = cluster.pids(), edit(file.read_text())
    spec = cluster.slipway.folder / "same.yaml"
    spec.write_text(cluster.run("history", "1").stdout)
    file.write_text(damaged)
    command = ["apply", "-f", spec, "--yes"] if "keys" in name else ["plan", "-f", spec]
    said = cluster.slipway.run(*command, code=1).stderr
    assert f"{name} is damaged" in said
    assert f"`slipway state recover -c {cluster.name}`" in said

    assert cluster.slipway.json("state", "recover", "-c", cluster.name, "--yes")["newBackupKey"] == ("keys" in name)
    assert damaged in [kept.read_text() for kept in file.parent.glob(file.name + ".damaged-*")]
    assert cluster.slipway.json("plan", "-f", spec)["steps"] == []
    assert cluster.pids() == pids
