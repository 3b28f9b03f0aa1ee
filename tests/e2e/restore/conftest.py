"""Three controllers and a worker, named as in the runbook, serve this whole folder.

Each test makes the backups and the objects that it needs, and leaves the cluster healthy.
"""

import pytest

from ..support.cli import Slipway
from ..support.editing import Edited


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("restore"))
    try:
        made = Edited(slipway, "prod", controllers=3, workers=1)
        made.load_toolbox()
        yield made
    finally:
        slipway.destroy_all()
