"""A real S3 server on loopback, with a bucket called `state`."""

import contextlib
import select
import subprocess

import pytest

from .cli import REPOSITORY

CREDENTIALS = {"AWS_ACCESS_KEY_ID": "writer", "AWS_SECRET_ACCESS_KEY": "writer-secret"}


@contextlib.contextmanager
def s3_server():
    """Yields its URL."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([REPOSITORY / "scripts/seaweedfs.sh"], text=True, **pipes) as server:
        spoke = select.select([server.stdout], [], [], 300)[0]
        endpoint = server.stdout.readline().strip() if spoke else ""
        if not endpoint.startswith("http://127.0.0.1:"):
            server.terminate()
            pytest.fail("scripts/seaweedfs.sh started no S3 server")
        yield endpoint
