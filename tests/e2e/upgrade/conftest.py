"""Three controllers and two workers on older releases. The files run in order, and the last upgrades the cluster."""

import pytest

from ..support.cli import Slipway
from ..support.editing import Edited


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("upgrade"))
    try:
        # Debian 12's etcd.
        made = Edited(
            slipway, "old", controllers=3, workers=2, kubernetes={"version": "1.33.4"}, etcd={"version": "3.4.23"}
        )
        made.load_toolbox()
        yield made
    finally:
        slipway.destroy_all()
