"""peak: prints the most memory of its own that the agent and its etcd tools held together, until `stop` appears."""

import re
import time
from contextlib import suppress
from pathlib import Path

from .api import FOLDER
from .usage import find_agent

LIMIT_SECONDS = 600


def own_megabytes(process: Path) -> float:
    """Not the pages of files that it has mapped, which the kernel takes back at will."""
    with suppress(OSError, IndexError):
        return int(re.findall(r"RssAnon:\s*(\d+) kB", (process / "status").read_text())[0]) * 1024 / 1e6
    return 0


def tools() -> list[Path]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "comm").read_text() in ("etcdctl\n", "etcdutl\n"):
                found.append(process)
    return found


def main() -> None:
    agent, peak, deadline = find_agent(), 0.0, time.monotonic() + LIMIT_SECONDS
    (FOLDER / "started").touch()
    while not (FOLDER / "stop").exists() and time.monotonic() < deadline:
        peak = max(peak, sum(map(own_megabytes, [agent, *tools()])))
        time.sleep(0.005)
    print(peak)


if __name__ == "__main__":
    main()
