"""A short run of the nemesis, or with `make chaos` a long one. It comes last, since it removes the folder's pods."""

import random
import time

from ..support.api import Api, Clients
from ..support.cli import until
from ..support.nemesis import KINDS, QUICK_KINDS, ROTATED, Nemesis
from ..support.writes import WRITTEN, Writes


def test_no_acknowledged_write_is_lost_and_the_cluster_converges(cluster, pytestconfig):
    seed, most, minutes = map(pytestconfig.getoption, ("--seed", "--faults", "--minutes"))
    seed = random.randrange(10**6) if seed == "random" else int(seed)
    print(f"\nseed {seed}")
    # A short run does not have the minutes that restores, recoveries and the other rotations take.
    is_short = most <= len(QUICK_KINDS)
    kinds = pytestconfig.getoption("--kind") or (QUICK_KINDS if is_short else KINDS)
    nemesis = Nemesis(cluster, seed, kinds, ["certs"] if is_short else ROTATED)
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
    required = writes.required(nemesis.allowed_losses)
    print(
        f"{faults} faults in {time.monotonic() - began:.0f} s: {len(writes.acknowledged)} writes acknowledged; "
        f"{len(lost & required)} lost, besides {len(lost - required)} that restores and recoveries may lose; "
        f"{writes.unanswered} not acknowledged"
    )
    assert lost & required == set()

    # The check can fail.
    kind, name = min(required)
    assert Api(cluster.run("kubeconfig").stdout).ask("DELETE", f"{WRITTEN}{kind}/{name}")[0] == 200
    assert writes.lost(cluster, "control-1") & required == {(kind, name)}
