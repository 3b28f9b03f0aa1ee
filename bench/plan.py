"""How long the planner takes over simulated clusters of several sizes."""

from collections.abc import Iterator
from pathlib import Path

from .commands import run
from .report import Figure

PROGRAM = Path(__file__).resolve().parents[1] / "build/tests/sim/plan_timing"
SIZES = (1250, 2500, 5000)
TARGET_MILLISECONDS = 1000


def measure(runs: int) -> Iterator[Figure]:
    for nodes in SIZES:
        samples = [1000 * float(run([PROGRAM, str(nodes)])) for _ in range(runs)]
        yield Figure(f"Plan an upgrade of {nodes} nodes", "ms", TARGET_MILLISECONDS, samples)
