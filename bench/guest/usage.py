"""usage SECONDS: prints the agent's resident memory each second, and its share of a core over all of them."""

import json
import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path


def find_agent() -> Path:
    """Its folder in /proc, which here holds only this machine's processes."""
    for process in sorted(Path("/proc").glob("[0-9]*"), key=lambda folder: int(folder.name)):
        with suppress(OSError):
            if (process / "cmdline").read_bytes().endswith(b"/slipway\0agent\0"):
                return process
    sys.exit("no agent runs on this machine")


def cpu_seconds(process: Path) -> float:
    """utime, stime, cutime and cstime: all its threads, and the children that it has reaped."""
    after_name = (process / "stat").read_text().rpartition(")")[2].split()
    return sum(map(int, after_name[11:15])) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(process: Path) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+) kB", (process / "status").read_text())[0]) * 1024 / 1e6


def main() -> None:
    agent = find_agent()
    start, before = time.monotonic(), cpu_seconds(agent)
    megabytes = []
    for _ in range(int(sys.argv[1])):
        time.sleep(1)
        megabytes.append(resident_megabytes(agent))
    percent = 100 * (cpu_seconds(agent) - before) / (time.monotonic() - start)
    print(json.dumps({"megabytes": megabytes, "percent": percent}))


if __name__ == "__main__":
    main()
