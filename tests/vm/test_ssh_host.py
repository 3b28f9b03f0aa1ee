"""The guest as an SSH host with a kernel of its own. Its ordinary user is the operator. The tests run in order."""

import json
import shlex

import pytest
from disk import USER
from guest import Guest

ADDRESS = "192.0.2.10"
SLOW = 1900
NETWORK = {
    "lan.netdev": "[NetDev]\nName=lan\nKind=bridge\n",
    "lan.network": (
        f"[Match]\nName=lan\n[Network]\nAddress={ADDRESS}/24\nDNS=192.0.2.53\nConfigureWithoutCarrier=yes\n"
        "[Route]\nDestination=10.96.0.0/12\n"
    ),
    "port.netdev": "[NetDev]\nName=port\nKind=veth\n[Peer]\nName=port-end\n",
    "port.network": "[Match]\nName=port\n[Network]\nBridge=lan\n",
    "port-end.network": "[Match]\nName=port-end\n[Link]\nRequiredForOnline=no\n",
}


@pytest.fixture(scope="module", autouse=True)
def host(guest: Guest) -> None:
    for name, text in NETWORK.items():
        guest.run(f"printf %s {shlex.quote(text)} > /etc/systemd/network/{name}")
    guest.run("systemctl enable --now systemd-networkd; ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf")
    guest.run(f"until ip address | grep -q {ADDRESS}; do sleep 1; done; chown -R {USER} /var/cache/slipway")
    guest.in_session(
        "mkdir .ssh && cd .ssh && ssh-keygen -q -t ed25519 -N '' -f id_ed25519 && cp id_ed25519.pub authorized_keys"
        f" && echo {ADDRESS} $(cat /etc/ssh/ssh_host_ed25519_key.pub) > known_hosts"
    )
    document = json.loads(guest.run("cat /etc/cluster.json"))
    group = {
        "name": "control",
        "role": "controller",
        "hosts": [{"name": "one", "address": ADDRESS}],
        "clusterDNS": True,
    }
    document["spec"] |= {"provider": {"ssh": {}}, "nodeGroups": [group]}
    guest.run(f"printf %s {shlex.quote(json.dumps(document))} > /etc/hosts.json")


def slipway(guest: Guest, arguments: str, seconds: int = 600) -> str:
    return guest.in_session(f"SLIPWAY_CACHE=/var/cache/slipway slipway {arguments}", seconds)


def test_preflight_sees_swap_and_the_resolver_behind_the_stub(guest: Guest) -> None:
    guest.run("dd if=/dev/zero of=/swap bs=1M count=16; chmod 600 /swap; mkswap /swap; swapon /swap")
    try:
        plan = json.loads(slipway(guest, "plan -f /etc/hosts.json -o json; test $? = 2"))
    finally:
        guest.run("swapoff /swap")
    (problem,) = plan["blockers"]
    assert problem.startswith("one: swap is on")
    assert any(f"{ADDRESS} on lan (MTU 1500), resolver 192.0.2.53" in step["reason"] for step in plan["steps"])


def test_pods_run_under_systemds_cgroups_and_the_host_resolves_the_clusters_names(guest: Guest) -> None:
    slipway(guest, "apply -f /etc/hosts.json --yes --timeout 30m", SLOW)
    assert guest.run("cat /proc/$(pgrep -x coredns)/cgroup").startswith("0::/kubepods.slice/")
    assert guest.run("getent ahostsv4 kubernetes.default.svc.cluster.local").startswith("10.96.0.1")


def test_restarting_the_unit_and_reloading_systemd_end_nothing(guest: Guest) -> None:
    look = "pgrep -x 'coredns|etcd|kube-apiserver|kubelet|containerd'"
    before = guest.run(look)
    guest.run("systemctl daemon-reload; systemctl restart slipway-agent")
    guest.in_session("until slipway status; do sleep 2; done", SLOW)
    assert guest.run(look) == before


def test_the_components_outweigh_the_pods(guest: Guest) -> None:
    components, pods = guest.run("cd /sys/fs/cgroup && cat slipway/cpu.weight kubepods.slice/cpu.weight").split()
    assert int(components) > int(pods)


def test_the_cluster_returns_after_a_reboot_with_no_command(guest: Guest) -> None:
    guest.reboot()
    guest.run("until getent ahostsv4 kubernetes.default.svc.cluster.local; do sleep 5; done", SLOW)


def test_destroy_leaves_nothing(guest: Guest) -> None:
    slipway(guest, "destroy vm --yes")
    left = guest.run(
        "ps -e -o comm=; find /sys/fs/cgroup /etc /var/log /opt -type d; cat /proc/mounts; ls /sys/class/net;"
        "nft list ruleset; resolvectl status; systemctl list-units --all"
    )
    for trace in ("kube", "slipway", "containerd", "coredns", "10.96."):
        assert trace not in left
