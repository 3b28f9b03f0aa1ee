"""A short run of the nemesis, or with `make chaos` a long one. It comes last, since it removes the folder's pods."""

import json
import random
import time

from ..support.api import Api, Clients
from ..support.cli import until
from ..support.nemesis import ROTATED, Nemesis

WRITTEN = "/api/v1/namespaces/chaos/"


class Writes:
    """Each makes an object of its own, so that no later one can hide its loss."""

    def __init__(self):
        self.acknowledged = {}
        self.unanswered = 0

    def writer(self, kind, prefix):
        def write(api, count):
            name = f"{prefix}-{count}"
            body = {"metadata": {"name": name}, "data": {"value": f"{count:08}"}}
            if api.ask("POST", WRITTEN + kind, body, timeout=3)[0] == 201:
                self.acknowledged[kind, name] = body["data"]
            else:
                self.unanswered += 1

        return write

    def lost(self, cluster, node):
        found = {}
        for kind in ("configmaps", "secrets"):
            items = json.loads(cluster.via(node, "get", "--raw", WRITTEN + kind).stdout)["items"]
            found |= {(kind, item["metadata"]["name"]): item["data"] for item in items}
        return [key for key, data in self.acknowledged.items() if found.get(key) != data]


def test_no_acknowledged_write_is_lost_and_the_cluster_converges(cluster, pytestconfig):
    seed, most, minutes = map(pytestconfig.getoption, ("--seed", "--faults", "--minutes"))
    seed = random.randrange(10**6) if seed == "random" else int(seed)
    print(f"\nseed {seed}")
    # A short run does not have the minutes that it takes to finish the other rotations.
    nemesis = Nemesis(cluster, seed, ROTATED if most > 6 else ["certs"])
    cluster.kubectl("delete", "pods", "--all")
    cluster.kubectl("create", "namespace", "chaos")
    writes = Writes()
    writers = [(writes.writer("configmaps", "a"), 0.2), (writes.writer("configmaps", "b"), 0.2)]
    began, faults = time.monotonic(), 0

    with Clients(cluster, *writers, (writes.writer("secrets", "c"), 1)):
        while faults < most and time.monotonic() - began < 60 * minutes:
            faults += 1
            print(f"{time.strftime('%T')} {faults}: {nemesis.strike()}", flush=True)
            before = len(writes.acknowledged)
            until(lambda before=before: len(writes.acknowledged) > before, "a write is acknowledged", 180)
        nemesis.relent()

    cluster.await_check()
    assert cluster.slipway.json("plan", *nemesis.applying()[1:])["steps"] == []
    lost = {key for node in ("control-1", "control-2", "control-3") for key in writes.lost(cluster, node)}
    print(
        f"{faults} faults in {time.monotonic() - began:.0f} s: {len(writes.acknowledged)} writes acknowledged, "
        f"{len(lost)} of them lost; {writes.unanswered} not acknowledged"
    )
    assert lost == set()

    # The check can fail.
    kind, name = next(iter(writes.acknowledged))
    assert Api(cluster.run("kubeconfig").stdout).ask("DELETE", f"{WRITTEN}{kind}/{name}")[0] == 200
    assert writes.lost(cluster, "control-1") == [(kind, name)]
