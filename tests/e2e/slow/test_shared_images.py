import os
from pathlib import Path

from ..support.editing import Edited

CACHE = Path(os.environ.get("SLIPWAY_CACHE", "/var/cache/slipway"))


def loaded_their_own(cluster):
    return {node for node in cluster.nodes() if "loaded slipway.local/" in cluster.log(node, "agent")}


def test_containerd_1_7_takes_the_shared_images_and_so_does_a_machine_that_comes_later(slipway):
    cluster = Edited(slipway, "shared", workers=1, containerd={"version": "1.7.24"})
    cluster.change(nodeGroups=cluster.groups(workers={"count": 2}))
    cluster.await_check()
    assert (len(cluster.nodes()), loaded_their_own(cluster)) == (3, set())


def test_when_they_cannot_be_shared_each_agent_loads_its_own(slipway, tmp_path):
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


def test_a_later_cluster_takes_the_images_that_were_kept_unless_they_are_damaged(slipway):
    def coredns_of(name):
        cluster = Edited(slipway, name)
        cluster.await_check()
        assert loaded_their_own(cluster) == set()
        (key,) = (cluster.folder / "images").iterdir()
        (layer,) = cluster.folder.glob("machines/*/root/var/lib/slipway/containerd/*/snapshots/*/fs/coredns")
        (kept,) = (CACHE / "unpacked" / key.name).rglob("coredns")
        assert layer.samefile(kept), "this needs the cache on the machines' file system"
        slipway.destroy_all()
        return kept

    # While it is open, no other file can get its inode.
    with coredns_of("first").open("rb") as first:
        good = first.read()
        second = coredns_of("second")
        assert os.path.samestat(second.stat(), os.fstat(first.fileno()))
    second.write_bytes(good[::-1])
    assert coredns_of("third").read_bytes() == good
