"""Holds the operator's network namespace, and takes the rig down if its owner dies without doing so."""

import os
import sys
import time
from pathlib import Path

from . import kernel, network
from .processes import await_end, find
from .rig import Rig

LONGEST_LIFE = 24 * 3600


def keep(folder: Path) -> None:
    os.chdir("/")
    kernel.unshare(kernel.NEWNET)
    network.make_bridges()
    (folder / "ready").touch()
    if not (folder / "owner.pid").exists():
        time.sleep(LONGEST_LIFE)
    elif owner := find(folder / "owner.pid"):
        await_end(owner, LONGEST_LIFE)
    Rig(folder).down()


if __name__ == "__main__":
    keep(Path(sys.argv[1]))
