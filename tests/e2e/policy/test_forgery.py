"""Packets that a pod makes by hand, as NET_RAW lets it under the default Pod Security level."""

import contextlib
import ipaddress
import socket
import struct

import pytest

from ..support.cli import until
from ..support.netns import socket_in
from .semantics import policy

PORT = 7200
IP_MULTICAST_ALL = 49
EVERYONE = b"\xff" * 6


def packed(address):
    return ipaddress.ip_address(address).packed


def checksum(data):
    total = sum(struct.unpack(f"!{len(data) // 2}H", data)) % 0xFFFF
    return struct.pack("!H", 0xFFFF - total)


def ip_packet(source, target, protocol, body, checksum_at):
    """With its Ethernet type in front."""
    ends = packed(source) + packed(target)
    body = (
        body[:checksum_at] + checksum(ends + struct.pack("!HH", protocol, len(body)) + body) + body[checksum_at + 2 :]
    )
    if ":" in source:
        return b"\x86\xdd" + struct.pack("!IHBB", 6 << 28, len(body), protocol, 255) + ends + body
    start = struct.pack("!BBHIBB", 0x45, 0, 20 + len(body), 0, 64, protocol)
    return b"\x08\x00" + start + checksum(start + ends) + ends + body


def datagram(source, target, text):
    payload = text.encode().ljust(40)
    return ip_packet(source, target, 17, struct.pack("!HHHH", 40000, PORT, 8 + len(payload), 0) + payload, 6)


@contextlib.contextmanager
def wire(place, link="eth0"):
    with socket_in(place.netns, socket.AF_PACKET, socket.SOCK_RAW) as raw:
        raw.bind((link, 0))
        yield raw


def mac_of(place, link="eth0"):
    with wire(place, link) as raw:
        return raw.getsockname()[4]


@pytest.fixture
def arrived(at):
    """Returns the texts that red-2 has received since the last call."""
    with at["red-2"].socket(6, "UDP") as server:
        server.setsockopt(socket.IPPROTO_IP, IP_MULTICAST_ALL, 1)
        server.bind(("::", PORT))
        server.settimeout(0.5)

        def take():
            texts = set()
            with contextlib.suppress(TimeoutError):
                for _ in range(1000):
                    texts.add(server.recv(100).decode().strip())
            return texts

        yield take


def test_no_forged_frame_reaches_an_isolated_neighbour(cluster, at, arrived):
    victim, friend, rogue = at["red-2"], at["red-3"], at["blue-1"]
    to, own = mac_of(victim), mac_of(rogue)
    frames = {}
    for version, everyone in (4, "224.0.0.1"), (6, "ff02::1"):
        source, forged, target = (place.addresses[version] for place in (rogue, friend, victim))
        ways = {
            "honest": (to + own, source, target),
            "a friend's address": (to + own, forged, target),
            "a priority tag": (to + own + b"\x81\x00\x00\x00", source, target),
            "a service tag": (to + own + b"\x88\xa8\x00\x00", forged, target),
            "a broadcast frame": (EVERYONE + own, source, target),
            "multicast": (EVERYONE + own, source, everyone),
        }
        for name, (head, *ends) in ways.items():
            frames[f"{name}, IPv{version}"] = head + datagram(*ends, f"{name}, IPv{version}")
    frames["link-local"] = to + own + datagram("fe80::99", victim.addresses[6], "link-local")

    def send_all():
        with wire(rogue) as raw, friend.socket(4, "UDP") as client:
            for frame in frames.values():
                raw.send(frame)
            client.sendto(b"friend", (victim.addresses[4], PORT))
        return arrived()

    assert send_all() == {*frames, "friend"}
    cluster.create(policy("own", "red", ingress=[{"from": [{"podSelector": {}}]}]))
    until(lambda: "honest, IPv4" not in send_all(), "it is enforced")
    assert send_all() == {"friend"}


def test_a_pod_cannot_draw_a_neighbours_traffic_to_itself(cluster, at, servers, arrived):
    victim, friend, rogue = at["red-2"], at["red-3"], at["blue-1"]
    cluster.create(policy("own", "red", ingress=[{"from": [{"podSelector": {}}]}]))
    until(lambda: not servers.reaches(rogue, victim), "it is enforced")

    def send_as_friend():
        for version in 4, 6:
            with friend.socket(version, "UDP") as client:
                client.sendto(f"IPv{version}".encode(), (victim.addresses[version], PORT))
        return arrived()

    until(lambda: send_as_friend() == {"IPv4", "IPv6"}, "the friend knows the victim's MAC address")
    to, own = mac_of(friend), mac_of(rogue)
    claim = own + packed(victim.addresses[4])
    advert = struct.pack("!BBHI", 136, 0, 0, 0x20000000) + packed(victim.addresses[6]) + b"\x02\x01" + own
    with wire(rogue) as raw:
        raw.send(to + own + b"\x08\x06" + struct.pack("!HHBBH", 1, 0x800, 6, 4, 2) + claim + claim)
        raw.send(to + own + ip_packet(rogue.addresses[6], friend.addresses[6], 58, advert, 2))
        raw.send(to + mac_of(victim) + datagram(rogue.addresses[4], friend.addresses[4], "the bridge learns this"))
    assert send_as_friend() == {"IPv4", "IPv6"}


def test_only_a_node_can_send_through_the_tunnel(cluster, at, arrived):
    victim, node = at["red-2"], at["workers-1"]
    link = mac_of(node, "slipway.vx") + b"\x02" * 6
    stranger = "172.29.3.200"

    def send(sender, text, source=""):
        with sender.socket(4, "UDP") as client:
            client.bind((source, 0))
            inner = link + datagram(at["red-1"].addresses[4], victim.addresses[4], text)
            client.sendto(struct.pack("!II", 8 << 24, 1 << 8) + inner, (node.addresses[4], 8472))

    cluster.shell("control-1", f"ip address add {stranger}/32 dev eth0")
    try:
        send(at["control-1"], "a stranger", stranger)
    finally:
        cluster.shell("control-1", f"ip address del {stranger}/32 dev eth0")
    send(at["green-1"], "a pod on another node")
    send(at["blue-1"], "a pod on the same node")
    send(at["control-1"], "a node")
    assert arrived() == {"a node"}
