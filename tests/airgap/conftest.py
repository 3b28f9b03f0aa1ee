import os
import shutil

import pytest
from e2e.support.cli import BINARY, Slipway

from .gap import Gap


def pytest_configure():
    if os.geteuid() != 0 or not BINARY.exists():
        raise pytest.UsageError(f"the air-gap tests need root and {BINARY}: run `make test-airgap`")


@pytest.fixture(scope="session")
def bundles(tmp_path_factory):
    """By Kubernetes version. They are made out here, where there is a network."""
    outside = Slipway(tmp_path_factory.mktemp("outside"))
    made = {version: outside.folder / f"{version}.tar" for version in ("1.33.4", "1.34.3")}
    for version, file in made.items():
        outside.run("asset", "bundle", "-f", outside.write_spec("made", kubernetes={"version": version}), "--to", file)
    yield made
    shutil.rmtree(outside.folder)


@pytest.fixture(scope="session")
def source(bundles):
    return {"source": str(bundles["1.34.3"])}


@pytest.fixture(scope="session")
def gap(tmp_path_factory):
    with Gap(tmp_path_factory.mktemp("gap")) as made:
        made.open()
        yield made


@pytest.fixture
def slipway(gap, tmp_path):
    cli = gap.slipway(tmp_path)
    yield cli
    cli.destroy_all()
    # Each cache and bundle is hundreds of megabytes.
    shutil.rmtree(tmp_path)
