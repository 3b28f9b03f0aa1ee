"""What NetworkPolicy costs a connection, and how soon a change or a lost ruleset is made good."""

import json
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tests.e2e.support import netns

from .cluster import LOCAL_CLUSTERS, Cluster, Shape, temporary_cluster
from .commands import BenchError, say
from .guest.api import credentials
from .guest.nodes import node, pods_of
from .report import Figure
from .scale import freeze_controllers, make_wide_cluster

NODES, NAMESPACES, APPS, REPLICAS = 100, 100, 10, 10
PORT = 7000
PATIENCE = 300
STREAM_SECONDS = 2
POLICIES = "/apis/networking.k8s.io/v1/namespaces/{}/networkpolicies"


class Api:
    """One connection from the host."""

    def __init__(self, cluster: Cluster) -> None:
        text = cluster.kubeconfig.read_text()
        self._context = credentials(text, cluster.kubeconfig.parent)
        self._port = urlsplit(text.split("server: ")[1].split()[0]).port
        self._connection = HTTPSConnection("127.0.0.1", self._port, timeout=PATIENCE, context=self._context)

    def __call__(self, method: str, path: str, body: Any = None) -> Any:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        self._connection.request(method, path, body and json.dumps(body), {"Content-Type": kind})
        response = self._connection.getresponse()
        text = response.read()
        if response.status >= 300:
            raise BenchError(f"{method} {path} answered {response.status}: {text[:300]!r}")
        return json.loads(text)


@dataclass(frozen=True)
class Pod:
    address: str
    netns: Path

    def socket(self, kind: int) -> socket.socket:
        return netns.socket_in(self.netns, socket.AF_INET, kind)


def _seconds_until(is_so: Callable[[], bool], what: str) -> float:
    began = time.monotonic()
    while not is_so():
        if time.monotonic() - began > PATIENCE:
            raise BenchError(f"gave up waiting until {what}")
    return time.monotonic() - began


def _pod_object(name: str, node_name: str, image: str, labels: dict[str, str]) -> Any:
    container = {"name": "main", "image": image, "imagePullPolicy": "Never"}
    spec = {"nodeName": node_name, "containers": [container], "terminationGracePeriodSeconds": 0}
    return {"metadata": {"name": name, "labels": labels}, "spec": spec}


def _start_pod(cluster: Cluster, api: Api, name: str, node_name: str) -> Pod:
    path = "/api/v1/namespaces/default/pods"
    api("POST", path, _pod_object(name, node_name, cluster.image("pause")["reference"], {"app": name}))

    def is_running() -> bool:
        time.sleep(0.02)
        return bool(api("GET", f"{path}/{name}")["status"]["phase"] == "Running")

    _seconds_until(is_running, f"{name} runs")
    made = api("GET", f"{path}/{name}")
    machine = LOCAL_CLUSTERS / cluster.record()["id"] / "machines" / node_name
    return Pod(made["status"]["podIP"], netns.of_pod(machine, made["metadata"]["uid"]))


def _policy(name: str, selected: dict[str, str], peers: list[Any], port: int = PORT) -> Any:
    ports = [{"protocol": protocol, "port": port} for protocol in ("TCP", "UDP")]
    rules: dict[str, Any] = {"ingress": [{"from": peers, "ports": ports}], "egress": [{"to": peers, "ports": ports}]}
    spec = {"podSelector": {"matchLabels": selected}, "policyTypes": ["Ingress", "Egress"], **rules}
    return {"metadata": {"name": name}, "spec": spec}


def _isolation(port: int = PORT) -> Any:
    """Both ways, for every real pod. Its peers are the pods of every namespace that are not labelled `shunned`."""
    welcome = {"matchExpressions": [{"key": "shunned", "operator": "DoesNotExist"}]}
    return _policy("isolation", {}, [{"namespaceSelector": {}, "podSelector": welcome}], port)


def _passes(source: Pod, target: Pod, port: int = PORT) -> bool:
    """One datagram, and at most 5 ms."""
    with source.socket(socket.SOCK_DGRAM) as sender, target.socket(socket.SOCK_DGRAM) as receiver:
        receiver.bind(("", port))
        receiver.settimeout(0.005)
        sender.sendto(b"?", (target.address, port))
        with suppress(TimeoutError):
            receiver.recv(1)
            time.sleep(0.005)
            return True
    return False


def _seconds_for_a_gigabyte(source: Pod, target: Pod) -> float:
    with target.socket(socket.SOCK_STREAM) as server, source.socket(socket.SOCK_STREAM) as client:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        server.bind(("", PORT))
        server.listen()
        client.connect((target.address, PORT))

        def send() -> None:
            chunk = bytes(1 << 20)
            while time.monotonic() - began < STREAM_SECONDS:
                client.sendall(chunk)
            client.shutdown(socket.SHUT_WR)

        with server.accept()[0] as accepted, ThreadPoolExecutor(1) as pool:
            began, received, buffer = time.monotonic(), 0, bytearray(1 << 20)
            sent = pool.submit(send)
            while count := accepted.recv_into(buffer):
                received += count
            sent.result()
            return (time.monotonic() - began) * 1e9 / received


def _set_isolation(api: Api, pods: dict[str, Pod], is_on: bool) -> None:
    if is_on:
        api("POST", POLICIES.format("default"), _isolation())
    else:
        api("DELETE", POLICIES.format("default") + "/isolation")
    _seconds_until(lambda: _passes(pods["far"], pods["server"], PORT + 1) != is_on, "the rules follow")
    time.sleep(1)


def _costs(cluster: Cluster, api: Api, pods: dict[str, Pod], runs: int) -> Iterator[Figure]:
    samples: dict[tuple[str, bool], list[float]] = {}
    for run in range(4 * runs):
        for is_on in True, False:
            _set_isolation(api, pods, is_on)
            for name in "near", "far":
                samples.setdefault((name, is_on), []).append(_seconds_for_a_gigabyte(pods[name], pods["server"]))
            began = time.monotonic()
            _start_pod(cluster, api, name := f"new-{run}-{int(is_on)}", "workers-1")
            samples.setdefault(("start", is_on), []).append(time.monotonic() - began)
            api("DELETE", f"/api/v1/namespaces/default/pods/{name}")
    for name, title, target in [
        ("near", "Send 1 GB within a node", 0.95),
        ("far", "Send 1 GB between nodes", 0.95),
        ("start", "Start a pod", None),
    ]:
        yield Figure(f"{title}, against no policy", "s", target, samples[name, True], samples[name, False])


def _fill_namespace(api: Api, number: int) -> None:
    space = f"space-{number}"
    api("POST", "/api/v1/namespaces", {"metadata": {"name": space, "labels": {"team": str(number % 10)}}})
    api("POST", f"/api/v1/namespaces/{space}/serviceaccounts", {"metadata": {"name": "default"}})
    for index in range(APPS * REPLICAS):
        host, path = (number + index) % NODES, f"/api/v1/namespaces/{space}/pods"
        api("POST", path, _pod_object(f"pod-{index}", f"synthetic-{host}", "none", {"app": f"app-{index % APPS}"}))
        # Only every other address is used, so that no two merge into a range.
        address = str(pods_of(host) + 2 + 2 * number)
        status = {"phase": "Running", "podIP": address, "podIPs": [{"ip": address}]}
        api("PATCH", f"{path}/pod-{index}/status", {"status": status})
    for app in range(APPS):
        neighbour = {"podSelector": {"matchLabels": {"app": f"app-{(app + 1) % APPS}"}}}
        team = neighbour | {"namespaceSelector": {"matchLabels": {"team": str(number % 10)}}}
        api("POST", POLICIES.format(space), _policy(f"app-{app}", {"app": f"app-{app}"}, [neighbour, team]))


def _fill(cluster: Cluster) -> None:
    apis = [Api(cluster) for _ in range(4)]
    for number in range(NODES):
        apis[0]("POST", "/api/v1/nodes", node(number))

    def fill_share(share: int) -> None:
        for number in range(share, NAMESPACES, len(apis)):
            _fill_namespace(apis[share], number)

    with ThreadPoolExecutor(len(apis)) as pool:
        list(pool.map(fill_share, range(len(apis))))


def _delays(cluster: Cluster, pods: dict[str, Pod], runs: int, size: str) -> Iterator[Figure]:
    api = Api(cluster)
    passes = partial(_passes, pods["far"], pods["server"])
    _seconds_until(passes, "the rules are there")

    def delay(path: str, patch: Any, should_pass: bool) -> float:
        time.sleep(2)
        api("PATCH", path, patch)
        return _seconds_until(lambda: passes() == should_pass, "the change has taken effect")

    policy, pod = POLICIES.format("default") + "/isolation", "/api/v1/namespaces/default/pods/far"
    turns = [False, True] * runs
    edits = [delay(policy, _isolation(PORT if is_open else PORT + 2), is_open) for is_open in turns]
    yield Figure(f"A policy's edit takes effect, {size}", "s", 1, edits)
    labels = [
        delay(pod, {"metadata": {"labels": {"shunned": None if is_open else "yes"}}}, is_open) for is_open in turns
    ]
    yield Figure(f"A pod's new label takes effect, {size}", "s", 1, labels)

    forbidden = partial(_passes, pods["near"], pods["server"], PORT + 1)

    def window() -> float:
        _seconds_until(forbidden, "the rules are gone")
        return _seconds_until(lambda: not forbidden(), "the rules are back")

    windows = []
    with ThreadPoolExecutor(1) as pool:
        for run in range(2 * runs):
            time.sleep(2 + run / 73)
            measured = pool.submit(window)
            cluster.execute(cluster.nodes()[-1], "nft", "delete table inet slipway-policy")
            windows.append(measured.result())
    yield Figure(f"Forbidden traffic passes after the rules are flushed, {size}", "s", None, windows)


def measure(slipway: Path, runs: int) -> Iterator[Figure]:
    with temporary_cluster(slipway, Shape(1, 1)) as cluster:
        make_wide_cluster(cluster)
        api = Api(cluster)
        places = {"server": "workers-1", "near": "workers-1", "far": "control-1"}
        pods = {name: _start_pod(cluster, api, name, node_name) for name, node_name in places.items()}
        yield from _costs(cluster, api, pods, runs)
        _set_isolation(api, pods, True)
        yield from _delays(cluster, pods, runs, "3 pods")
        say("policy: making 10,000 pods and 1,000 policies")
        api("DELETE", POLICIES.format("default") + "/isolation")
        freeze_controllers(cluster)
        _fill(cluster)
        _set_isolation(Api(cluster), pods, True)
        time.sleep(10)
        yield from _delays(cluster, pods, runs, "10,000 pods")
