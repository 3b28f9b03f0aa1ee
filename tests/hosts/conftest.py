import os

import pytest
from e2e.support.cli import BINARY, Slipway

from .rig import Rig


def pytest_configure():
    if os.geteuid() != 0 or not BINARY.exists():
        raise pytest.UsageError(f"the tests on hosts need root and {BINARY}: run `make test-hosts`")


@pytest.fixture(scope="session", autouse=True)
def warm_cache(tmp_path_factory):
    """The rig's operator has no network."""
    outside = Slipway(tmp_path_factory.mktemp("warm"))
    for version in ("1.33.4", "1.34.3"):
        outside.run("asset", "list", "-f", outside.write_spec("warm", kubernetes={"version": version}))


@pytest.fixture(scope="module")
def rig():
    with Rig.temporary() as made:
        yield made
