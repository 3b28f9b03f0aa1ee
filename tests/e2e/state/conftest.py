import pytest

from ..support.s3 import CREDENTIALS, s3_server


@pytest.fixture
def slipway(slipway):
    """With none of the developer's own keys, credentials or endpoints."""
    own = ("AWS_", "SLIPWAY_PASSPHRASE", "SLIPWAY_KEY_FILE", "SLIPWAY_NEW_")
    slipway.env = {name: value for name, value in slipway.env.items() if not name.startswith(own)}
    return slipway


@pytest.fixture
def bucket(slipway):
    """The address of a store in a real S3 server on loopback."""
    with s3_server() as endpoint:
        slipway.env |= CREDENTIALS
        yield f"s3://state/team?region=us-east-1&endpoint={endpoint}"
