import os
import subprocess

import pytest

from .artifacts import DEB, TARBALL, built


def pytest_configure():
    if os.geteuid() != 0:
        raise pytest.UsageError("the package tests need root: run `make test-package`")


@pytest.fixture(scope="session")
def deb():
    return built(DEB)


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """A prefix that the tarball was unpacked into."""
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(["tar", "-xf", built(TARBALL), "-C", prefix, "--strip-components=1"], check=True, timeout=60)
    return prefix
