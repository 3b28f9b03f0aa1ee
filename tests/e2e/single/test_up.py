import json
import os
import pty
import re
import shutil
import socket
import subprocess
import time

import yaml

from ..support import host, proxy
from ..support.cli import BINARY, until
from ..support.cluster import Cluster, pod, service
from .conftest import OTHER_CONTEXT, USER


def stock_kubectl(cluster, *args, kubeconfig=None):
    (program,) = cluster.folder.glob("assets/*/kubectl")
    env = cluster.slipway.env | ({"KUBECONFIG": str(kubeconfig)} if kubeconfig else {})
    return subprocess.run([program, *args], env=env, capture_output=True, text=True, timeout=60)


def test_up_adds_a_current_context_that_a_stock_kubectl_can_use_and_keeps_the_others(cluster):
    assert stock_kubectl(cluster, "get", "nodes", "-o", "name").stdout == "node/control-1\n"
    config, original = yaml.safe_load(cluster.slipway.kubeconfig.read_text()), yaml.safe_load(OTHER_CONTEXT)
    assert config["current-context"] == "slipway-dev"
    for kind in ("clusters", "contexts", "users"):
        assert config[kind][0] == original[kind][0]


def test_progress_in_a_pipe_is_plain_lines_on_stderr(cluster):
    assert "control-1: ready\n" in cluster.up.stderr
    assert "\x1b" not in cluster.up.stderr
    assert cluster.up.stdout.startswith("Cluster dev is ready")


def test_progress_on_a_terminal_is_redrawn_in_place(cluster):
    screen, terminal = pty.openpty()
    cluster.slipway.env["TERM"] = "xterm"
    process = cluster.slipway.spawn("node", "reboot", "control-1", stderr=terminal)
    os.close(terminal)
    shown = b""
    try:
        while chunk := os.read(screen, 65536):
            shown += chunk
    except OSError:
        os.close(screen)  # how a terminal says that its program has ended
    assert process.communicate(timeout=60)[0] == "Node control-1 is running.\n"
    last_frame = shown.rpartition(b"\x1b[J")[2].decode()
    assert [line.split()[1::2] for line in last_frame.splitlines()] == [["control-1", "ready"], ["dev", "ready"]]
    until(lambda: cluster.in_pod("one", "true", code=None).returncode == 0, "the pod runs again", 120)


def test_up_again_changes_nothing_and_another_shape_is_refused(cluster):
    before = cluster.components("control-1")
    cluster.slipway.run("up", "DEV")
    assert "spec.nodeGroups" in cluster.slipway.run("up", "--sealed", "--workers", "1", code=2).stderr
    assert cluster.components("control-1") == before


def test_under_sudo_the_store_is_the_users_and_they_can_use_it_without_root(cluster):
    files = [cluster.slipway.kubeconfig, cluster.slipway.state, *cluster.slipway.state.rglob("*")]
    assert {(path.stat().st_uid, path.stat().st_mode & 0o077) for path in files} == {(USER, 0)}
    program = shutil.copy(BINARY, cluster.slipway.folder)
    env = {"SLIPWAY_STATE": str(cluster.slipway.state), "HOME": str(cluster.slipway.folder)}

    def as_user(*args):
        return subprocess.run(
            [program, *args], env=env, user=USER, group=USER, capture_output=True, text=True, timeout=60
        )

    assert as_user("kubectl", "--", "get", "nodes", "-o", "name").stdout == "node/control-1\n"
    refused = as_user("stop")
    assert (refused.returncode, "needs root" in refused.stderr) == (1, True)


def test_a_kubeconfig_for_a_named_user_grants_nothing_by_itself(cluster, tmp_path):
    (tmp_path / "ann").write_text(cluster.run("kubeconfig", "--user", "ann", "--group", "devs", "--ttl", "1h").stdout)
    assert "devs" in stock_kubectl(cluster, "auth", "whoami", kubeconfig=tmp_path / "ann").stdout
    assert 'User "ann" cannot list' in stock_kubectl(cluster, "get", "pods", kubeconfig=tmp_path / "ann").stderr


def test_the_host_keeps_its_sysctls_links_routes_and_rules(cluster):
    assert host.settings() == cluster.host_before
    assert "Read-only" in cluster.on("control-1", "sh", "-c", "exec 3>> /proc/sys/vm/swappiness", code=2).stderr


def test_a_machine_sees_the_hosts_programs_read_only_and_none_of_its_private_things(cluster):
    assert "Read-only" in cluster.on("control-1", "touch", "/usr/bin/intruder", code=1).stderr
    for path in ("/home", "/etc/shadow", cluster.slipway.state, cluster.folder):
        cluster.on("control-1", "test", "-e", path, code=1)
    assert cluster.shell("control-1", "ls -A /root") == ""
    assert "SLIPWAY_STATE" not in cluster.shell("control-1", "env")


def test_the_components_come_before_pods_when_the_processors_are_short(cluster):
    def weight(group):
        files = f"/sys/fs/cgroup/{group}/cpu.weight /sys/fs/cgroup/cpu/{group}/cpu.shares"
        return int(cluster.shell("control-1", f"cat {files} 2>/dev/null || true"))

    assert weight("slipway") > weight("kubepods")
    assert weight("slipway/etcd") == weight("slipway/kube-apiserver") > weight("slipway/kube-proxy")


def test_a_sealed_cluster_has_no_route_out(cluster):
    pid = (cluster.folder / "switch/process").read_text().split()[1]
    for family in ("-4", "-6"):
        assert host.output("nsenter", "-t", pid, "-n", "ip", family, "route", "show", "default") == ""
    assert "forward" not in cluster.get("configmap", "-n", "kube-system", "coredns")["data"]["Corefile"]


def test_exec_passes_arguments_streams_and_the_exit_status_as_they_are(cluster):
    result = cluster.on("Control-1", "sh", "-c", 'cat; echo "$1" >&2; exit 7', "", "$(x) ; 'y'", stdin="in", code=7)
    assert (result.stdout, result.stderr) == ("in", "$(x) ; 'y'\n")
    assert "not found" in cluster.on("control-1", "no-such-program", code=127).stderr
    assert 'did you mean "control-1"' in cluster.on("control1", "true", code=2).stderr


def test_following_a_log_shows_new_lines_and_ends_with_its_caller(cluster):
    follower = cluster.spawn("node", "logs", "control-1", "haproxy", "--follow")
    cluster.shell("control-1", "echo a fresh line >> /var/log/slipway/haproxy.log")
    assert "a fresh line\n" in iter(follower.stdout.readline, "")
    follower.kill()
    until(lambda: cluster.on("control-1", "pgrep", "-x", "tail", code=None).returncode == 1, "tail has gone")


def test_an_aaaa_query_in_an_ipv4_cluster_gets_an_empty_answer(cluster):
    assert "inet6 fd00:" in cluster.shell("control-1", "ip address show eth0")
    script = """
import socket
client = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
client.settimeout(10)
name = b"".join(bytes([len(part)]) + part for part in b"kubernetes.default.svc.cluster.local.".split(b"."))
for kind in (1, 28):
    client.sendto(b"id\\1\\0\\0\\1" + bytes(6) + name + bytes([0, kind, 0, 1]), ("10.96.0.10", 53))
    reply = client.recv(512)
    print("code", reply[3] & 15, "answers", reply[7])
"""
    assert cluster.on("control-1", "python3", "-c", script).stdout == "code 0 answers 1\ncode 0 answers 0\n"


def test_a_pod_reaches_itself_through_its_service_and_a_host_port_reaches_a_pod(cluster):
    exposed = pod("exposed", "control-1", ports=[{"containerPort": 8080, "hostPort": 8099}])
    exposed["metadata"]["namespace"] = "kube-system"
    cluster.create(exposed, service("one", {"app": "one"}))
    fetch = ("timeout", "3", "/bin/busybox", "wget", "-qO-")
    until(
        lambda: cluster.in_pod("one", *fetch, "http://one.default", code=None).stdout == "one\n", "its Service answers"
    )
    url = f"http://{cluster.address('control-1')}:8099"
    until(lambda: cluster.in_pod("one", *fetch, url, code=None).stdout == "exposed\n", "the host port answers")


def test_an_endpoint_that_returns_while_kube_proxy_restarts_gets_traffic(cluster):
    def select(app):
        cluster.kubectl("set", "selector", "service/back", f"app={app}")

    def is_forwarded():
        return re.search(r"chain endpoint-\S+/back/.*\n.*\n.*dnat", cluster.shell("control-1", "nft list ruleset ip"))

    def slices():
        return cluster.get("endpointslices", "-l", "kubernetes.io/service-name=back")["items"]

    cluster.create(service("back", {"app": "one"}))
    until(is_forwarded, "it has rules")
    select("nothing")
    until(lambda: not is_forwarded(), "its endpoint's chain is emptied")
    pid = cluster.components("control-1")["kube-proxy"]["pid"]
    cluster.shell("control-1", f"kill -STOP {pid}")
    select("one")
    until(lambda: any(each["endpoints"] for each in slices()), "the endpoint is back")
    cluster.shell("control-1", f"kill -KILL {pid}")

    fetch = ("timeout", "3", "/bin/busybox", "wget", "-qO-", "http://back.default")
    until(lambda: cluster.in_pod("one", *fetch, code=None).stdout == "one\n", "its Service answers")

    def is_tidied_by_a_change():
        # It deletes only in a sync that comes over a second after the last.
        time.sleep(1.5)
        select(f"other-{time.monotonic_ns()}")
        return "emptied" not in cluster.shell("control-1", "nft list ruleset ip")

    until(is_tidied_by_a_change, "kube-proxy deletes the old chain")


def test_the_only_apiserver_keeps_its_connections_while_it_is_slow(cluster):
    with proxy.hold_connection(cluster, "control-1") as held:
        with cluster.frozen("control-1", "kube-apiserver"):
            held.say("asked while it is stuck")
            until(lambda: set(proxy.servers(cluster, "control-1", "api").values()) == {"DOWN"}, "its checks fail")
            newcomer = proxy.Conversation(cluster, "control-1", "python3", "-c", proxy.HOLD)
            until(
                lambda: ",0,0,1," in proxy.ask(cluster, "control-1", "show stat api.any 4 -1"), "a new client is let in"
            )
        with newcomer:
            assert (held.hear(), newcomer.hear()) == ("ok", "ok")
    cluster.await_health()


def test_a_second_cluster_runs_beside_it_moves_from_a_port_that_is_taken_and_goes_without_a_trace(cluster):
    slipway = cluster.slipway
    creating = slipway.spawn("up", "other", "--sealed")
    assert "other:" in creating.stdout.readline()
    assert f"pid {creating.pid}" in slipway.run("up", "other", "--sealed", code=3).stderr
    assert "is ready" in creating.communicate(timeout=600)[0]
    other = Cluster(slipway, "other")
    rows = slipway.json("list")
    assert [(row["name"], row["state"]) for row in rows] == [("dev", "running"), ("other", "running")]
    assert rows[0]["api"] != rows[1]["api"]
    assert "-c NAME" in slipway.run("status", code=2).stderr
    assert other.get("pods")["items"] == []

    other_id = other.record["id"]
    assert {trace.split()[0] for trace in host.traces(other_id)} == {"process", "cgroup", "folder"}
    other.run("stop")
    assert host.traces(other_id) == [f"folder {other.folder}"]
    with socket.create_server(("127.0.0.1", int(rows[1]["api"].rsplit(":", 1)[1]))):
        assert "the API moves from port" in other.run("start").stderr
    assert slipway.json("list")[1]["api"] not in (rows[0]["api"], rows[1]["api"])
    assert stock_kubectl(cluster, "--context=slipway-other", "get", "node", "control-1").returncode == 0
    assert "--yes" in slipway.run("destroy", "other", code=2).stderr
    slipway.run("destroy", "other", "--yes")
    assert host.traces(other_id) == []
    assert "slipway-other" not in slipway.kubeconfig.read_text()
    assert os.listdir(slipway.state / "clusters") == ["dev"]
    assert stock_kubectl(cluster, "--context=slipway-dev", "get", "pod", "one").returncode == 0


def test_a_trace_has_the_steps_and_is_written_even_if_the_command_fails(cluster):
    events = json.loads((cluster.slipway.folder / "up.trace").read_text())["traceEvents"]
    spans = {event["name"]: (event["ts"], event["ts"] + event["dur"]) for event in events if event["ph"] == "X"}
    founding, manifests, whole = spans["bootstrap-etcd dev"], spans["apply-manifests dev"], spans["slipway up"]
    assert whole[0] <= founding[0] <= founding[1] <= manifests[0] <= manifests[1] <= whole[1]
    assert "waiting for the API" in spans

    cluster.run("node", "drain", "nobody", "--trace", cluster.slipway.folder / "failed.trace", code=2)
    assert "slipway node drain" in (cluster.slipway.folder / "failed.trace").read_text()
    assert "--trace: cannot open" in cluster.run("status", "--trace", cluster.slipway.folder, code=2).stderr
