import os

import pytest
from e2e.support.cli import BINARY

from .support import RELEASED, Builds


def pytest_configure():
    if os.geteuid() != 0 or not BINARY.exists() or not RELEASED.is_file():
        raise pytest.UsageError(f"these tests need root, {BINARY} and the released binary: run `make test-compat`")


@pytest.fixture
def builds(tmp_path):
    with Builds(tmp_path) as made:
        yield made
