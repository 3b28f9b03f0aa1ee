"""The cache is empty, and the source of the programs is gone."""

import os

import pytest

from ..support.markers import markers, write_marker


@pytest.fixture
def without_a_source(cluster, tmp_path):
    """No package client works, and the cache is one of its own."""
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("apt-get", "micromamba", "mamba", "conda"):
        (tools / name).symlink_to("/bin/false")
    usual = cluster.slipway.env

    def empty_the_cache(name):
        cluster.slipway.env = usual | {"SLIPWAY_CACHE": str(tmp_path / name), "PATH": f"{tools}:{os.environ['PATH']}"}

    yield empty_the_cache
    cluster.slipway.env = usual


def test_a_restore_and_a_replacement_take_their_programs_from_a_node(cluster, without_a_source):
    write_marker(cluster, "assets")
    backed_up = markers(cluster)
    cluster.run("backup", "create")
    cluster.kubectl("delete", "secret", "assets")
    without_a_source("for-the-restore")
    cluster.run("restore", "latest", "--yes")
    assert markers(cluster) == backed_up

    without_a_source("for-the-replacement")
    said = cluster.run("node", "replace", "workers-1", "--yes").stderr
    assert said.index("verifying programs and images") < said.index("deleting the machine")
    cluster.await_health()
