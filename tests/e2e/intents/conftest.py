"""A controller and a worker serve this whole folder. Each test leaves them healthy, and as the spec has them."""

import pytest

from ..support.cli import Slipway
from ..support.editing import Edited


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("intents"))
    try:
        yield Edited(slipway, "pair", workers=1)
    finally:
        slipway.destroy_all()
