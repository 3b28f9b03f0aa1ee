"""Egress, against a stand-in for the outside world: a network namespace whose resolver is a loopback stub."""

import json
import subprocess

import pytest

from .support.cli import Slipway, until
from .support.cluster import Cluster

SITE = {4: "198.51.100.1", 6: "2001:db8::1"}

# Anything that is sent to the site, or towards the default route, is counted.
WORLD = f"""
mount --bind "$1/resolv.conf" /etc/resolv.conf
ip link set lo up
ip link add out type veth peer name far
ip link set out up
ip link set far up
ip address add {SITE[4]}/24 dev out
ip address add {SITE[6]}/64 dev out nodad
ip route add default dev out
nft -f - <<RULES
table inet watch {{
  counter outward {{}}
  chain leaving {{
    type filter hook output priority 0;
    meta l4proto {{ tcp, udp }} ip daddr != 127.0.0.1 counter name outward
    meta l4proto {{ tcp, udp }} ip6 daddr != ::1 counter name outward
  }}
}}
RULES
dnsmasq --conf-file=/dev/null --keep-in-foreground --user=root --pid-file= --no-resolv --no-hosts --bind-interfaces \
  --listen-address=127.0.0.53 --host-record=site.test,{SITE[4]} &
busybox httpd -f -p 80 -h "$1" &
echo ready
read -r _ || true
kill $(jobs -p)
"""


@pytest.fixture
def world(tmp_path):
    # Assets are fetched out here, where there is a network.
    outside = Slipway(tmp_path)
    outside.run("machine", "bare", "-f", outside.write_spec("warm"))
    outside.destroy_all()
    (tmp_path / "index.html").write_text("outside")
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.53\n")
    command = ["unshare", "--net", "--mount", "bash", "-ec", WORLD, "world", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "ready\n"
        slipway = Slipway(tmp_path, ["nsenter", "--target", str(holder.pid), "--net", "--mount"])
        yield slipway
        slipway.destroy_all()


def packets_sent_outward(slipway):
    command = [*slipway.prefix, "nft", "--json", "list", "counter", "inet", "watch", "outward"]
    return json.loads(subprocess.check_output(command, timeout=30))["nftables"][1]["counter"]["packets"]


def test_pods_reach_the_outside_by_name_and_the_cluster_itself_sends_nothing(world):
    network = {"podCIDRs": ["10.244.0.0/16", "fd00:50::/56"], "serviceCIDRs": ["10.96.0.0/16", "fd00:60::/112"]}
    cluster = Cluster.apply(world, world.write_spec("open", provider={"local": {}}, network=network))
    cluster.load_toolbox()
    cluster.start_pod("one", "control-1")
    assert world.json("check")["ok"]
    assert packets_sent_outward(world) == 0

    assert "forward . 172.29.0.1:53\n" in cluster.get("configmap", "-n", "kube-system", "coredns")["data"]["Corefile"]
    for host in ("site.test", f"[{SITE[6]}]"):
        fetch = ("timeout", "5", "/bin/busybox", "wget", "-qO-", f"http://{host}")
        until(lambda fetch=fetch: cluster.in_pod("one", *fetch, code=None).stdout == "outside", f"{host} answers")
    assert packets_sent_outward(world) > 0
    # The gateway of slirp4netns would be the host's loopback, where the same site listens.
    cluster.on("control-1", "curl", "-sf", "-m", "3", "http://198.19.255.2", code=7)


def test_a_sealed_cluster_cannot_reach_the_outside(world):
    world.run("machine", "bare", "-f", world.write_spec("sealed"))
    Cluster(world, "sealed").on("control-1", "curl", "-sf", "-m", "3", f"http://{SITE[4]}", code=7)
    assert packets_sent_outward(world) == 0


def test_a_host_with_no_resolver_gives_machines_none_and_says_so(world):
    (world.folder / "resolv.conf").write_text("")
    made = world.run("machine", "bare", "-f", world.write_spec("mute", provider={"local": {}}))
    assert "no name server" in made.stderr
    cluster = Cluster(world, "mute")
    assert cluster.shell("control-1", "cat /etc/resolv.conf") == ""
    assert cluster.on("control-1", "curl", "-sf", "-m", "10", f"http://{SITE[4]}").stdout == "outside"
