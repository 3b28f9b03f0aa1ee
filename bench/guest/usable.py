"""usable NODES SECONDS: prints the monotonic time at which that many nodes are Ready and the DNS Service answers."""

import json
import socket
import struct
import sys
import time
from http.client import HTTPSConnection

from .api import connection, get

DNS_SERVICE = ("10.96.0.10", 53)
API_SERVICE = "10.96.0.1"
PERIOD = 0.1

_HEADER = struct.pack("!6H", 1, 0x0100, 1, 0, 0, 0)
_NAME = b"".join(bytes([len(label)]) + label for label in b"kubernetes.default.svc.cluster.local.".split(b"."))
QUERY = _HEADER + _NAME + struct.pack("!2H", 1, 1)


def dns_answers() -> bool:
    # A new port each time: conntrack would keep an old one on the path that it had before the Service existed.
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client:
        client.settimeout(PERIOD)
        try:
            client.connect(DNS_SERVICE)
            client.send(QUERY)
            reply = client.recv(512)
        except OSError:
            return False
    return socket.inet_aton(API_SERVICE) in reply[len(QUERY) :]


def ready_nodes(api: HTTPSConnection) -> int:
    body = get(api, "/api/v1/nodes?resourceVersion=0")
    return sum(
        condition["type"] == "Ready" and condition["status"] == "True"
        for node in (json.loads(body)["items"] if body else [])
        for condition in node["status"].get("conditions", [])
    )


def main() -> None:
    wanted, limit = int(sys.argv[1]), float(sys.argv[2])
    api = connection(timeout=5)
    deadline = time.monotonic() + limit
    while (began := time.monotonic()) < deadline:
        # DNS first, since asking it costs the control plane nothing.
        if dns_answers() and ready_nodes(api) == wanted:
            print(time.monotonic())
            return
        time.sleep(max(0, began + PERIOD - time.monotonic()))
    sys.exit(f"after {limit:g} s, {ready_nodes(api)} of {wanted} nodes are Ready; DNS answers: {dns_answers()}")


if __name__ == "__main__":
    main()
