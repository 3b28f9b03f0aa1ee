"""One cluster's life on hosts, in order: three controllers and a worker that starts bare, on the second network.

The operator can reach nothing but port 22.
"""

import json
import tarfile

import pytest
import yaml
from e2e.support.cli import until
from e2e.support.cluster import pod
from e2e.support.pausing import pause_repairs

from .support import OnHosts, dropping, entry, files_on, groups, provider, replaced

VIRTUAL_IP = "172.28.1.200"


@pytest.fixture(scope="module")
def cluster(rig, tmp_path_factory):
    controllers = rig.add("cp-a", "cp-b", "cp-c")
    workers = rig.add("w-a", kind="bare")
    for host in controllers:
        host.shell("mkdir -p /opt/cni/bin && echo theirs > /opt/cni/bin/bridge && echo theirs > /etc/motd")
    made = OnHosts.of(
        rig,
        tmp_path_factory.mktemp("cluster"),
        kubernetes={"version": "1.33.4"},
        provider=provider(rig, nodeCIDRs=["172.28.1.0/24"]),
        api={"virtualIP": {"addresses": [f"{VIRTUAL_IP}/24"]}, "extraSANs": ["api.test"]},
        nodeGroups=groups(controllers, workers),
        security={"podSecurity": "privileged"},
    )
    made.files_before = files_on(controllers[0])
    with rig.only_ssh():
        made.first_apply = made.change().stderr
        made.load_toolbox()
        made.start_pod("one", "w-a")
        made.start_pod("two", "cp-a")
        yield made


def holders(rig):
    hosts = [rig[name] for name in ("cp-a", "cp-b", "cp-c")]
    return [host.name for host in hosts if host.is_on() and VIRTUAL_IP in host.shell("ip -br address")]


def holder(rig, other_than=""):
    def settled():
        names = holders(rig)
        return len(names) == 1 and names != [other_than] and names[0]

    return until(settled, "one controller has the virtual IP")


def ask_virtual_ip(rig, host="w-a"):
    flags = ["--silent", "--max-time", "2", "--cacert", "/etc/slipway/pki/kubernetes-ca.crt"]
    return rig[host].run("curl", *flags, f"https://{VIRTUAL_IP}:6443/livez", code=None).stdout


def containers(cluster):
    statuses = [item["status"]["containerStatuses"][0] for item in cluster.get("pods")["items"]]
    return {(status["containerID"], status["ready"]) for status in statuses}


def test_it_works_and_the_bare_host_got_its_packages(rig, cluster):
    assert cluster.slipway.json("check")["ok"]
    assert "install haproxy, nftables, iptables with apt-get" in cluster.first_apply
    assert rig["w-a"].run("systemctl", "is-enabled", "haproxy", code=1).stdout == "disabled\n"
    assert "kubepods.slice" in rig["w-a"].shell("cat /proc/$(pgrep -f httpd | head -1)/cgroup")
    assert rig["w-a"].shell("find /var/lib/slipway/assets -name kube-apiserver -o -name etcd") == ""


def test_the_pods_mtu_follows_the_second_network_and_10_mb_crosses(rig, cluster):
    assert cluster.address("w-a") == rig["w-a"].second_address
    assert cluster.in_pod("one", "cat", "/sys/class/net/eth0/mtu").stdout == "1350\n"
    make = "/bin/busybox head -c 10000000 /dev/urandom > /tmp/big; /bin/busybox md5sum < /tmp/big"
    fetch = f"/bin/busybox wget -qO- {cluster.get('pod', 'two')['status']['podIP']}:8080/big | /bin/busybox md5sum"
    assert cluster.in_pod("two", "sh", "-c", make).stdout == cluster.in_pod("one", "sh", "-c", fetch).stdout


def test_check_names_the_pair_and_the_port_whose_vxlan_packets_are_dropped(rig, cluster):
    with dropping(rig["cp-b"], f"ip saddr {rig['w-a'].second_address} udp dport 8472"):
        said = cluster.run("check", code=1).stdout
    assert "w-a: cannot reach the pod on cp-b over UDP port 8472" in said


def test_restarting_the_unit_leaves_components_and_pods_running(rig, cluster):
    pids, running = cluster.pids(), containers(cluster)
    for name in ("w-a", "cp-a"):
        rig[name].run("systemctl", "restart", "slipway-agent")
    cluster.await_health()
    assert (cluster.pids(), containers(cluster)) == (pids, running)


def test_the_virtual_ip_leaves_a_frozen_apiserver_and_a_dead_host(rig, cluster):
    assert yaml.safe_load(cluster.run("kubeconfig").stdout)["clusters"][0]["cluster"]["server"].count(VIRTUAL_IP)
    first = holder(rig)
    with cluster.frozen(first, "kube-apiserver"):
        second = holder(rig, other_than=first)
        until(lambda: ask_virtual_ip(rig) == "ok", "the virtual IP answers")
    cluster.await_health()
    second = holder(rig)
    rig[second].power_cut()
    try:
        holder(rig)
        until(lambda: ask_virtual_ip(rig) == "ok", "the virtual IP answers")
        until(lambda: cluster.kubectl("get", "nodes", code=None).returncode == 0, "kubectl finds another way in")
        assert f"--skip {second}" in cluster.attempt(code=2)
        other = next(name for name in ("cp-a", "cp-b") if name != second)
        assert "quorum needs 2" in cluster.run("node", "reboot", other, code=2).stderr
    finally:
        rig[second].power_on()
    cluster.await_health()


def test_the_virtual_ip_moves_before_a_planned_stop_and_the_host_comes_back(rig, cluster):
    first = holder(rig)
    old = cluster.components(first)["kube-apiserver"]["pid"]
    rig[first].run("kill", "-TERM", str(old))
    second = holder(rig, other_than=first)
    assert rig[first].path(f"/proc/{old}").exists()
    cluster.await_health()

    boot = rig[second].boot_id()
    cluster.run("node", "reboot", second)
    assert cluster.nodes()[second]["status"]["nodeInfo"]["bootID"] == rig[second].boot_id() != boot
    assert "Stopped Keepalived" in cluster.log(second, "keepalived")
    assert "closed etcd server" in cluster.log(second, "etcd")
    cluster.await_health()


def test_a_hosts_power_is_never_cut(cluster):
    for command in (["stop"], ["node", "stop", "w-a"]):
        assert "cannot bring a host's power back" in cluster.run(*command, code=2).stderr


def test_a_groups_settings_come_with_no_restart_and_go_without_trace(rig, cluster):
    host = rig["cp-b"]
    look = "cat /etc/motd /etc/hosts /etc/resolv.conf /proc/sys/net/core/somaxconn; ls -d /etc/new 2>&1 || true"
    before, pids = host.shell(look), cluster.pids()
    static = pod("still", None)
    del static["spec"]["nodeName"]
    settings = {
        "files": [
            {"path": "/etc/motd", "content": "$(ours) ${x}\n"},
            {"path": "/etc/new/a b/run", "mode": "0750", "content": "#!/bin/sh\necho ran\n"},
        ],
        "sysctls": {"net.core.somaxconn": "1234", "net.ipv4.ip_local_reserved_ports": "30000,30001"},
        "staticPods": [static],
        "hostAliases": [{"address": "192.0.2.9", "names": ["registry.test"]}],
        "clusterDNS": True,
    }
    plain = cluster.groups()
    cluster.change(nodeGroups=cluster.groups(control=settings))
    assert host.shell("cat /etc/motd /proc/sys/net/core/somaxconn; '/etc/new/a b/run'") == "$(ours) ${x}\n1234\nran\n"
    assert host.shell("getent hosts registry.test").startswith("192.0.2.9")
    assert host.shell("getent ahostsv4 kubernetes.default.svc.cluster.local").startswith("10.96.0.1")
    until(lambda: "Running" in cluster.kubectl("get", "pod", "still-cp-b", code=None).stdout, "the static pod runs")

    pause_repairs(cluster, "cp-b")
    host.path("/etc/motd").write_text("edited\n")
    assert "drift: /etc/motd was changed" in cluster.plan()["steps"][0]["reason"]
    cluster.change()
    cluster.run("resume")
    runc = host.shell("readlink /var/lib/slipway/bin/runc").strip()
    host.shell(f"rm /etc/motd {runc}")
    until(lambda: cluster.steps() == [], "the agent has put back the file and the binary")
    wrong = cluster.groups(control={"sysctls": {"net.core.no_such": "1"}})
    assert "/proc/sys/net/core/no_such" in cluster.attempt(code=1, nodeGroups=wrong)

    cluster.change(nodeGroups=plain)
    assert host.shell(look) == before
    until(lambda: cluster.kubectl("get", "pod", "still-cp-b", code=None).returncode, "the static pod is gone")
    assert cluster.restarted_since(pids) == set()


def test_an_empty_store_is_refused_and_makes_no_key(rig, cluster, tmp_path):
    stranger = OnHosts.of(rig, tmp_path, **cluster.spec)
    assert f"cp-a: it is node cp-a of cluster hosts (id {cluster.record['id']})" in stranger.attempt(code=2)
    assert not list(tmp_path.glob("state/**/keys.json"))


def test_a_wrong_address_or_a_missing_disk_is_not_taken_for_a_lost_node(rig, cluster):
    (spare,) = rig.add("spare")
    moved = cluster.hosts("control", entry(rig["cp-a"]), entry(rig["cp-b"]), entry(spare, name="cp-c"))
    assert f"the host at {spare.address} is not node cp-c" in cluster.attempt(
        "--allow-delete", code=2, nodeGroups=moved
    )
    astray = cluster.slipway.folder / "astray"
    astray.write_text(f"Host {rig['cp-c'].address}\n  HostName {spare.address}\n")
    said = cluster.attempt(
        "--allow-delete", code=2, provider={"ssh": cluster.spec["provider"]["ssh"] | {"configFile": str(astray)}}
    )
    assert "is not node cp-c" in said
    rig["cp-c"].run("mount", "-t", "tmpfs", "empty", "/var/lib/slipway")
    try:
        assert "cp-c does not answer" in cluster.attempt("--allow-delete", code=2)
    finally:
        # The agent has staged its binaries again, on the empty disk, and holds them open.
        rig["cp-c"].run("umount", "--lazy", "/var/lib/slipway")
    cluster.await_health()


def test_a_host_that_joined_is_kept_and_upgraded_with_the_rest(rig, cluster):
    script = cluster.run("token", "create", "--name", "joiner", "--format", "script").stdout
    assert "and is Ready" in rig["spare"].run("sh", stdin=script).stdout
    cluster.start_pod("three", "joiner")
    assert not any(step["disruptive"] or "restart " in step["reason"] for step in cluster.plan()["steps"])
    cluster.kubectl("delete", "pods", "--all")

    hook = {"name": "look", "at": "afterFinish", "run": ["kubectl", "get", "nodes", "joiner"]}
    assert "look | joiner" in cluster.change(kubernetes={"version": "1.34.3"}, hooks=[hook]).stderr
    versions = {name: node["status"]["nodeInfo"]["kubeletVersion"] for name, node in cluster.nodes().items()}
    assert versions == dict.fromkeys(["cp-a", "cp-b", "cp-c", "w-a", "joiner"], "v1.34.3")


def test_agents_are_upgraded_under_systemd_and_through_a_tunnel(rig, cluster, tmp_path):
    newer = tmp_path / "slipway"
    newer.write_bytes(cluster.slipway.binary.read_bytes() + b"\0")
    newer.chmod(0o755)
    look = "stat -c '%n %i' /var/lib/slipway/assets/*/kubelet"
    pids, staged = cluster.pids(), rig["w-a"].shell(look)
    cluster.slipway.binary = newer
    assert "upgrade-agent joiner" in cluster.steps("--upgrade-agents")
    cluster.change("--upgrade-agents")
    assert cluster.steps("--upgrade-agents") == []
    assert (cluster.pids(), rig["w-a"].shell(look)) == (pids, staged)


def test_a_roll_patches_and_reboots_listed_and_joined_hosts(rig, cluster):
    boots = {name: rig[name].boot_id() for name in ("w-a", "spare")}
    cluster.run("node", "roll", "--group", "workers", "--yes", "--", "touch", "/etc/it's patched")
    for name, boot in boots.items():
        assert rig[name].boot_id() != boot
        assert rig[name].path("/etc/it's patched").exists()
    assert cluster.cordoned() == set()


def test_a_teammate_with_an_empty_cache_reinstalls_the_leading_controller(rig, cluster, tmp_path):
    old = cluster.members()["cp-c"]["id"]
    pki = "/etc/slipway/pki"
    rig[cluster.leader()].shell(
        f"curl --fail --cacert {pki}/etcd-ca.crt --cert {pki}/agent-etcd-client.pem"
        f""" --data '{{"targetID": "{int(old, 16)}"}}' https://127.0.0.1:2379/v3/maintenance/transfer-leadership"""
    )
    assert cluster.leader() == "cp-c"
    cluster.slipway.env["SLIPWAY_CACHE"] = str(tmp_path)
    try:
        cluster.run("node", "remove", "cp-c", "--yes")
        rig["cp-c"].reinstall(new_host_key=True)
        assert "cp-c: its host key has changed" in cluster.attempt(code=2)
        rig["cp-c"].trust()
        cluster.change()
    finally:
        del cluster.slipway.env["SLIPWAY_CACHE"]
    assert cluster.members()["cp-c"]["id"] != old
    cluster.start_pod("on-new", "cp-c")
    assert cluster.status()["healthy"]


def test_a_blank_host_under_a_controllers_name_needs_leave_to_replace_it(rig, cluster):
    old = cluster.members()["cp-b"]["id"]
    rig["cp-b"].reinstall()
    assert "cp-b is blank" in cluster.run("status", code=1).stdout
    assert "--allow-delete" in cluster.attempt(code=2)
    cluster.change()
    assert cluster.members()["cp-b"]["id"] != old


def test_a_node_that_was_given_up_cannot_write_when_it_returns(rig, cluster):
    host = rig["w-a"]
    host.power_cut()
    assert "w-a was not reset" in cluster.run("node", "remove", "w-a", "--gone", "--yes").stderr
    host.power_on()
    log = host.path("/var/log/slipway/kubelet.log")
    until(lambda: "this node was removed from the cluster" in log.read_text(), "its kubelet is refused", 120)
    assert "w-a" not in cluster.nodes()
    assert "`slipway node reset w-a`" in cluster.attempt(code=2)
    cluster.run("node", "reset", "w-a", "--yes")
    cluster.change()
    assert cluster.slipway.json("check")["ok"]


def test_a_support_bundle_has_logs_and_no_secret(cluster, tmp_path):
    cluster.run("secret", "set", "login", stdin="me:hunter2-hunter2")
    cluster.shell(
        "cp-a", "cd /var/log/slipway; cat /var/lib/slipway/node.key >> etcd.log; echo hunter2-hunter2 >> etcd.log"
    )
    assert cluster.slipway.json("support-bundle", "--to", tmp_path / "s.tar")["missing"] == []
    with tarfile.open(tmp_path / "s.tar") as archive:
        texts = {member.name: archive.extractfile(member).read().decode() for member in archive}
    assert json.loads(texts["hosts/status.json"])["healthy"]
    assert "started kubelet" in texts["hosts/nodes/joiner/agent.log"]
    assert "coredns" in texts["hosts/kubernetes/pods.txt"]
    assert "KEY-----***-----END EC PRIVATE KEY-----\n***\n" in texts["hosts/nodes/cp-a/etcd.log"]
    assert not any("hunter2" in text or "PRIVATE KEY-----\nM" in text for text in texts.values())


def test_destroy_takes_off_what_slipway_made_and_nothing_else(rig, cluster):
    host = rig["cp-a"]
    cluster.kubectl("delete", "pods", "--all")
    host.shell(
        "mkdir -p /var/lib/data/disk && mount -t tmpfs disk /var/lib/data/disk && echo kept > /var/lib/data/disk/a"
    )
    host.shell("cd /var/lib; echo kept > data/b; mkdir kubelet/plugins/driver; echo kept > kubelet/plugins/driver/c")
    host.shell("touch /var/log/containers/theirs.log")
    local = {"local": {"path": "/var/lib/data"}, "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"]}
    local["nodeAffinity"] = {
        "required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "slipway/group", "operator": "Exists"}]}]}
    }
    claim = {
        "volumeName": "data",
        "storageClassName": "",
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    user = pod(
        "user",
        "cp-a",
        volumeMounts=[{"name": "data", "mountPath": "/data"}],
        ports=[{"containerPort": 8080, "hostPort": 8099}],
    )
    user["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    cluster.create(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "data"}, "spec": local},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": claim},
        user,
    )
    cluster.kubectl("wait", "--for=condition=Ready", "pod/user", "--timeout=120s")
    assert "8099" in host.shell("iptables-save")
    host.shell("nft add table inet theirs; iptables -A INPUT -s 192.0.2.1 -j DROP")

    with replaced(rig["w-a"], "/etc/nologin", ""):
        assert "w-a was not reset" in cluster.run("destroy", "hosts", "--yes", code=1).stderr
    cluster.run("destroy", "hosts", "--yes")

    assert host.shell("cat /var/lib/data/disk/a /var/lib/data/b /var/lib/kubelet/plugins/driver/c") == "kept\n" * 3
    assert host.shell("cat /opt/cni/bin/bridge /etc/motd") == "theirs\n" * 2
    host.shell("umount /var/lib/data/disk; rm -r /var/lib/data /var/lib/kubelet/plugins/driver")
    host.shell("rm /var/log/containers/theirs.log; rmdir /var/log/containers")
    host.shell("rmdir /var/lib/kubelet/plugins /var/lib/kubelet")
    assert files_on(host) == cluster.files_before
    rules = host.shell("nft list ruleset; iptables-save")
    assert "table inet theirs" in rules
    assert "192.0.2.1" in rules

    def kept_on(host):
        return {path.name for path in host.path("/var/lib/slipway").glob("*")}

    for name in ("cp-a", "cp-b", "cp-c", "w-a", "spare"):
        until(lambda name=name: kept_on(rig[name]) <= ({"backups"} if "cp" in name else set()), f"{name} is reset")
        left = rig[name].shell("ps ax; ip address; ip route; cat /proc/mounts; nft list ruleset; ls /sys/fs/cgroup/*/")
        for trace in ("kube", "KUBE", "containerd", "httpd", "haproxy", "10.244.", "8099", "cni-", VIRTUAL_IP):
            assert trace not in left, name
    assert cluster.slipway.json("list") == []
