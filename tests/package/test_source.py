"""Installing from a clone of the last commit, and using what was installed once the clone is gone."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.e2e.support.cli import REPOSITORY, Slipway

from .artifacts import INSTALLED, files_but_docs


@pytest.fixture(scope="module")
def folder():
    """Holds prefix/ and ccache.log. The checkout's owner builds, since theirs is the compiler cache that is warm."""
    owner = pwd.getpwuid(REPOSITORY.stat().st_uid)
    with tempfile.TemporaryDirectory(prefix="slipway-clone-") as name:
        os.chown(name, owner.pw_uid, owner.pw_gid)
        env = os.environ | {"HOME": owner.pw_dir, "CCACHE_STATSLOG": f"{name}/ccache.log"}
        for argv in [
            ["git", "clone", "--quiet", REPOSITORY.as_uri(), "clone"],
            ["cmake", "-S", "clone", "-B", "clone/build", "-G", "Ninja", "-DBUILD_TESTING=OFF"],
            ["cmake", "--build", "clone/build"],
            ["cmake", "--install", "clone/build", "--strip", "--prefix", f"{name}/prefix"],
        ]:
            subprocess.run(argv, cwd=name, env=env, user=owner.pw_uid, group=owner.pw_gid, check=True, timeout=3600)
        shutil.rmtree(Path(name, "clone"))
        yield Path(name)


def test_a_clone_installs_to_a_prefix(folder):
    assert files_but_docs(folder / "prefix") == INSTALLED


def test_a_clone_reuses_what_the_checkout_compiled(folder):
    assert "direct_cache_hit" in (folder / "ccache.log").read_text().split()


def test_the_installed_binary_makes_a_working_cluster(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slipway = Slipway(tmp_path, binary=folder / "prefix/bin/slipway")
    try:
        slipway.run("up", "--sealed")
        passed = {check["name"] for check in slipway.json("check")["checks"] if check["ok"]}
        assert passed >= {"pods", "logs", "exec", "service", "dns"}
    finally:
        slipway.destroy_all()
    assert slipway.json("list") == []
