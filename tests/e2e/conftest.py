import os

import pytest

from .support.cli import BINARY, Slipway
from .support.nemesis import KINDS


def pytest_addoption(parser):
    parser.addoption("--seed", default="1", help="of the nemesis and of random policies, or `random`")
    parser.addoption("--rounds", type=int, default=10, help="how many sets of random policies are tried")
    parser.addoption("--faults", type=int, default=6, help="how many the nemesis causes")
    parser.addoption("--kind", action="append", choices=KINDS, help="cause only these kinds")
    parser.addoption("--minutes", type=float, default=90, help="after which it causes no more")


def pytest_configure():
    if os.geteuid() != 0 or not BINARY.exists():
        raise pytest.UsageError(f"the end-to-end tests need root and {BINARY}: run `make test`")


@pytest.fixture
def slipway(tmp_path):
    cli = Slipway(tmp_path)
    yield cli
    cli.destroy_all()
