"""One guest serves every test, since a boot is slow."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from disk import make_disk
from guest import Guest, boot


@pytest.fixture(scope="session")
def guest() -> Iterator[Guest]:
    assert os.geteuid() == 0, "these tests need root; run `make test-vm`"
    # Not in /tmp, which may be held in memory.
    with tempfile.TemporaryDirectory(prefix="slipway-vm-", dir="/var/tmp") as folder:
        make_disk(Path(folder))
        with boot(Path(folder)) as booted:
            yield booted
