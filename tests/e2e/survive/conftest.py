"""Each file has a cluster of its own, made from its SPEC and named as in the runbook. Its tests run in order."""

import pytest

from ..support.cli import Slipway
from ..support.editing import Edited


@pytest.fixture(scope="module")
def cluster(request, tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("survive"))
    try:
        made = Edited(slipway, "prod", **request.module.SPEC)
        made.load_toolbox()
        yield made
    finally:
        slipway.destroy_all()
