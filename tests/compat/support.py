"""The released binary and the new one on one store, and the comparison of what they print."""

import contextlib
import copy
import hashlib
import os
from pathlib import Path

from e2e.support.cli import Slipway, until

RELEASED = Path(os.environ.get("SLIPWAY_RELEASED", ""))


class Builds(contextlib.AbstractContextManager):
    """`old` and `new` share an encrypted store and a kubeconfig. The new build destroys what is left there."""

    def __init__(self, folder):
        self.folder = folder
        self.old = Slipway(folder, binary=RELEASED)
        self.new = Slipway(folder)
        for build in self.old, self.new:
            build.env["SLIPWAY_PASSPHRASE"] = "correct horse battery staple"

    def __exit__(self, *_):
        self.new.destroy_all()


def through(slipway, cluster):
    """The same cluster, as another build manages it."""
    other = copy.copy(cluster)
    other.slipway = slipway
    other.spec = copy.deepcopy(cluster.spec)
    return other


def missing(old, new, path=""):
    """The places where `new` lacks or contradicts `old`. A new build may add keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{path}/{key} is gone" for key in old if key not in new]
        return gone + [place for key in old if key in new for place in missing(old[key], new[key], f"{path}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [place for i, pair in enumerate(zip(old, new, strict=True)) for place in missing(*pair, f"{path}/{i}")]
    return [] if old == new else [f"{path} was {old!r}, and is {new!r}"]


def digest_of(build):
    return hashlib.sha256(build.binary.read_bytes()).hexdigest()


def agent_digests(cluster, *nodes):
    script = "sha256sum /proc/$(pgrep -ofx '.*/slipway agent')/exe"
    return {until(lambda node=node: cluster.shell(node, script, code=None), "an agent runs")[:64] for node in nodes}
