import os

from ..support.editing import Edited


def on_one_core(slipway):
    """So that two machines outnumber the cores on any host."""
    slipway.prefix = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]


def loaded_their_own(cluster):
    return {node for node in cluster.nodes() if "loaded slipway.local/" in cluster.log(node, "agent")}


def test_containerd_1_7_takes_the_shared_images_and_so_does_a_machine_that_comes_later(slipway):
    on_one_core(slipway)
    cluster = Edited(slipway, "shared", workers=1, containerd={"version": "1.7.24"})
    cluster.change(nodeGroups=cluster.groups(workers={"count": 2}))
    cluster.await_check()
    assert (len(cluster.nodes()), loaded_their_own(cluster)) == (3, set())


def test_when_they_cannot_be_shared_each_agent_loads_its_own(slipway, tmp_path):
    on_one_core(slipway)
    broken = tmp_path / "broken/cp"
    broken.parent.mkdir()
    broken.write_text('#!/bin/sh\nfor last; do :; done\nmkdir "$last"\nexit 1\n')
    broken.chmod(0o755)
    slipway.env["PATH"] = f"{broken.parent}:{slipway.env['PATH']}"
    cluster = Edited(slipway, "apart", workers=1)
    cluster.await_check()
    assert list((cluster.folder / "images").iterdir()), "it never got as far as cp"
    assert loaded_their_own(cluster) == {"control-1", "workers-1"}
    assert list(cluster.folder.glob("machines/*/root/var/lib/slipway/containerd.new")) == []
