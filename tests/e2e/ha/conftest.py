"""One cluster of three controllers and two workers serves this whole folder. Each test leaves it healthy."""

import pytest

from ..support.cli import REPOSITORY, Slipway
from ..support.cluster import Cluster

OVERLAY = """
spec:
  discovery:
    services:
      - {namespace: default, name: web, port: http, localPort: 5000}
      - {namespace: default, name: web, port: 80, localPort: 5001}
  nodeGroups:
    - name: workers
      labels: {tier: general, release: 1.30}
      taints: [{key: spare, value: "yes", effect: PreferNoSchedule}]
"""


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("ha"))
    overlay = slipway.folder / "overlay.yaml"
    overlay.write_text(OVERLAY)
    try:
        made = Cluster.apply(slipway, REPOSITORY / "examples/local.yaml", overlay)
        made.nodes_on_return = made.get("nodes")["items"]
        made.load_toolbox()
        made.start_pod("one", "workers-1")
        made.start_pod("two", "workers-2")
        yield made
    finally:
        slipway.destroy_all()
