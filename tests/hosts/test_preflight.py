"""What `plan` finds on hosts, and how it gets in. No cluster is made."""

import pytest

from .support import OnHosts, dropping, entry, files_on, groups, provider, replaced


@pytest.fixture(scope="module")
def hosts(rig):
    return rig.add("a", "b", "c")


@pytest.fixture
def spec(rig, hosts, tmp_path):
    return OnHosts.of(rig, tmp_path, nodeGroups=groups(hosts[:1], hosts[1:]))


def reasons(plan):
    return {f"{step['action']} {step['target']}": step["reason"] for step in plan["steps"]}


def blockers(spec, **fields):
    return spec.slipway.json("plan", "-f", spec.file(**fields), code=2)["blockers"]


def test_the_plan_shows_what_was_decided_and_leaves_nothing(rig, hosts, spec):
    before = files_on(hosts[1])
    workers = spec.hosts("workers", entry(hosts[1], nodeAddress=hosts[1].second_address))
    plan = spec.plan(nodeGroups=workers, httpProxy={"url": "http://proxy.test:3128"})
    assert plan["warnings"] == []
    said = reasons(plan)
    assert f"{hosts[0].address} on eth0 (MTU 1500), resolver {rig.operator_address}" in said["create-machine a"]
    assert f"{hosts[1].second_address} on eth1 (MTU 1400)" in said["create-machine b"]
    for part in ("VXLAN", "MTU 1400", f"forwards to {rig.operator_address}", "http://proxy.test:3128"):
        assert part in said["create-network hosts"]
    assert files_on(hosts[1]) == before


def test_every_problem_is_reported_at_once_by_host(rig, hosts, spec):
    a, b, c = hosts
    (bare,) = rig.add("no-apt", kind="no-apt")
    c.run("systemd-run", "--unit=squatter", "systemd-socket-activate", "--listen=10250", "sleep", "600")
    workers = [entry(b), entry(c), entry(bare, nodeAddress="192.0.2.7"), {"name": "off", "address": "172.28.0.199"}]
    try:
        with (
            replaced(b, "/usr/local/bin/date", '#!/bin/sh\nexec /bin/date -d "2 hours ago" "$@"\n'),
            replaced(b, "/etc/kubernetes/kubelet.conf", ""),
            replaced(c, "/etc/machine-id", a.path("/etc/machine-id").read_text()),
            replaced(c, "/etc/cni/net.d/05-other.conflist", "{}"),
            dropping(a, f"ip saddr {b.address} tcp dport 6443"),
            dropping(c, f"ip saddr {a.address} udp dport 8472"),
        ):
            said = spec.attempt(code=2, nodeGroups=spec.hosts("workers", *workers))
    finally:
        c.run("systemctl", "stop", "squatter")
    for problem in [
        "b: its clock is 2h behind",
        "b: it has /etc/kubernetes/kubelet.conf from another cluster",
        f"b: it cannot reach a at {a.address} on TCP port 6443",
        f"a: it cannot reach c at {c.address} on UDP port 8472",
        "c: another program listens on TCP port 10250",
        "c: its machine id",
        "c: /etc/cni/net.d/05-other.conflist would be used",
        "no-apt: it does not have its nodeAddress 192.0.2.7",
        "no-apt: it lacks haproxy, nftables, iptables and has no apt",
        "off: ssh: connect to host 172.28.0.199",
    ]:
        assert f"error: {problem}" in said
    assert spec.slipway.json("list") == []
    assert not a.path("/var/lib/slipway").exists()


def test_a_host_with_no_route_to_services_is_refused_until_it_has_one(hosts, spec):
    default = hosts[1].shell("ip route show default").strip()
    hosts[1].shell("ip route delete default")
    try:
        assert "error: b: it has no route to network.serviceCIDRs 10.96.0.0/" in spec.attempt(code=2)
        hosts[1].shell("ip route add 10.96.0.0/12 dev eth0")
        assert not any("no route" in line for line in spec.slipway.json("plan", "-f", spec.file())["warnings"])
    finally:
        hosts[1].shell(f"ip route flush 10.96.0.0/12; ip route add {default}")


def test_another_architecture_and_a_sudo_that_asks_are_named(hosts, spec):
    (sudoers,) = (file.name for file in hosts[2].path("/etc/sudoers.d").iterdir() if file.name != "README")
    with (
        replaced(hosts[1], "/usr/local/bin/uname", "#!/bin/sh\necho riscv64\n"),
        replaced(hosts[2], f"/etc/sudoers.d/{sudoers}", "admin ALL=(ALL) ALL\n"),
    ):
        said = spec.attempt(code=2)
    assert "b: its architecture is riscv64" in said
    assert "c: its user cannot use sudo without a password" in said


def test_an_unknown_or_changed_host_key_is_refused_whatever_the_config_says(rig, hosts, spec, tmp_path):
    a, b, c = hosts
    known = tmp_path / "known hosts %h"
    known.write_text(f"{a.address} {a.host_key}\n{b.address} {c.host_key}\n")
    said = spec.attempt(code=2, provider=provider(rig, knownHostsFile=str(known)))
    assert "b: its host key has changed" in said
    assert "c: its host key is not known" in said

    lax = tmp_path / "config"
    (tmp_path / "known").write_text(known.read_text())
    lax.write_text(f"StrictHostKeyChecking no\nUserKnownHostsFile {tmp_path}/known\n{rig.ssh_config.read_text()}")
    assert blockers(spec, provider={"ssh": {"configFile": str(lax)}}) == [
        f"b: its host key has changed; if it was reinstalled, run `ssh-keygen -R {b.address}` and log in once"
    ]


def test_the_callers_config_aliases_and_agent_apply(rig, hosts, spec, tmp_path):
    config = tmp_path / "config"
    config.write_text("".join(line for line in rig.ssh_config.read_text().splitlines(True) if "Identit" not in line))
    aliases = [{"name": "control", "role": "controller", "hosts": [{"name": "one", "address": "a"}]}]
    fields = {"provider": {"ssh": {"configFile": str(config)}}, "nodeGroups": aliases}
    assert "Permission denied" in blockers(spec, **fields)[0]
    assert spec.slipway.run("plan", "-f", spec.file(**fields), code=2).stdout.startswith("error: one: ")
    spec.slipway.prefix += ["ssh-agent", "sh", "-c", f'ssh-add -q {rig.identity} && "$@"', "sh"]
    with replaced(hosts[0], "/home/admin/.bashrc", "echo Welcome; printf 'no newline'\n"):
        plan = spec.plan(**fields)
    assert plan["warnings"] == []
    assert hosts[0].address in reasons(plan)["create-machine one"]


def test_hosts_behind_a_jump_host_are_reached_through_it(rig, hosts, spec):
    a, b, c = hosts
    with dropping(a, f"ip saddr {rig.operator_address}"), dropping(b, f"ip saddr {rig.operator_address}"):
        plan = spec.plan(provider=provider(rig, jumpHost=c.address), nodeGroups=groups([a], [b]))
    assert plan["warnings"] == []
