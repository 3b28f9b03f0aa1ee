"""Packets between real pods. The sockets are the test's own, in the pods' network namespaces."""

import contextlib
import itertools
import select
import socket
import struct
import time
from dataclasses import dataclass, field
from pathlib import Path

from ..support.netns import sockets_in

PORTS = [("TCP", 7000), ("TCP", 7001), ("TCP", 7500), ("TCP", 7501), ("UDP", 7000), ("UDP", 7001), ("SCTP", 7001)]
FAMILIES = {4: socket.AF_INET, 6: socket.AF_INET6}
# The kernel may have no SCTP of its own, so that is one packet, which asks for an association.
KINDS = {"TCP": (socket.SOCK_STREAM, 0), "UDP": (socket.SOCK_DGRAM, 0), "SCTP": (socket.SOCK_RAW, 132)}
tags = itertools.count(1)


@dataclass(eq=False)
class Place:
    """A pod, or a node."""

    name: str
    netns: Path
    addresses: dict
    node: str = ""
    namespace: str = ""
    labels: dict = field(default_factory=dict)
    namespace_labels: dict = field(default_factory=dict)
    named_ports: dict = field(default_factory=dict)
    service: dict = field(default_factory=dict)

    def __repr__(self):
        return self.name

    def socket(self, version, protocol):
        return sockets_in(self.netns, [(FAMILIES[version], *KINDS[protocol])])[0]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def sctp_init(port, tag):
    header = struct.pack("!HHI", 10000 + tag % 50000, port, 0)
    chunk = struct.pack("!BBHIIHHI", 1, 0, 20, tag, 65536, 1, 1, tag)
    return header + struct.pack("<I", crc32c(header + bytes(4) + chunk)) + chunk


class Servers(contextlib.ExitStack):
    """Every pod listens on every port."""

    def __init__(self, pods):
        super().__init__()
        self.sockets = {}
        for pod, version, (protocol, port) in itertools.product(pods, FAMILIES, PORTS):
            server = self.enter_context(pod.socket(version, protocol))
            server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            server.setblocking(False)
            if protocol != "SCTP":
                server.bind((pod.addresses[version], port))
            if protocol == "TCP":
                server.listen(256)
            self.sockets[server.fileno()] = (server, protocol)

    def reach(self, attempts, expected=()):
        """Which of these get through: (source, address, protocol, port). It waits longer for those in `expected`."""
        reached, clients, by_tag = set(), {}, {}
        poll = select.poll()
        for number in self.sockets:
            poll.register(number, select.POLLIN)
        with contextlib.ExitStack() as stack:
            for source, own in itertools.groupby(attempts, lambda attempt: attempt[0]):
                own = list(own)
                kinds = [(FAMILIES[6 if ":" in address else 4], *KINDS[protocol]) for _, address, protocol, _ in own]
                for attempt, client in zip(own, sockets_in(source.netns, kinds), strict=True):
                    stack.enter_context(client).setblocking(False)
                    _, address, protocol, port = attempt
                    if protocol == "SCTP":
                        by_tag[tag := next(tags)] = attempt
                        client.sendto(sctp_init(port, tag), (address, 0))
                        continue
                    client.connect_ex((address, port))
                    if protocol == "UDP":
                        client.send(b"?")
                    clients[client.fileno()] = (client, attempt)
                    poll.register(client, select.POLLOUT if protocol == "TCP" else select.POLLIN)
            began = time.monotonic()
            while time.monotonic() - began < (0.3 if reached >= set(expected) else 3):
                for number, _ in poll.poll(50):
                    if number in self.sockets:
                        reached.add(by_tag.get(self.answer(*self.sockets[number])))
                        continue
                    client, attempt = clients[number]
                    poll.unregister(number)
                    if client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == 0:
                        reached.add(attempt)
        return reached - {None}

    def reaches(self, source, target, protocol="TCP", port=7000):
        return bool(self.reach([(source, target.addresses[4], protocol, port)]))

    @staticmethod
    def answer(server, protocol):
        """Returns the tag of an SCTP packet."""
        with contextlib.suppress(OSError):
            if protocol == "TCP":
                server.accept()[0].close()
            elif protocol == "UDP":
                server.sendto(*server.recvfrom(100))
            else:
                return struct.unpack("!I", server.recv(200)[-4:])[0]
        return None
