import select
import subprocess

import pytest

from ..support.cli import REPOSITORY


@pytest.fixture
def slipway(slipway):
    """With none of the developer's own keys, credentials or endpoints."""
    own = ("AWS_", "SLIPWAY_PASSPHRASE", "SLIPWAY_KEY_FILE", "SLIPWAY_NEW_")
    slipway.env = {name: value for name, value in slipway.env.items() if not name.startswith(own)}
    return slipway


@pytest.fixture
def bucket(slipway):
    """The address of a store in a real S3 server on loopback."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([REPOSITORY / "scripts/seaweedfs.sh"], text=True, **pipes) as server:
        spoke = select.select([server.stdout], [], [], 300)[0]
        endpoint = server.stdout.readline().strip() if spoke else ""
        if not endpoint.startswith("http://127.0.0.1:"):
            server.terminate()
            pytest.fail("scripts/seaweedfs.sh started no S3 server")
        slipway.env |= {"AWS_ACCESS_KEY_ID": "writer", "AWS_SECRET_ACCESS_KEY": "writer-secret"}
        yield f"s3://state/team?region=us-east-1&endpoint={endpoint}"
