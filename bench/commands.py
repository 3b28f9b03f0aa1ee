"""Running programs with a time limit, alone or side by side."""

import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path


class BenchError(Exception):
    """A measurement could not be taken."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(argv: Sequence[str | Path], *, limit: float = 60, env: Mapping[str, str] | None = None) -> str:
    """Returns the program's output. It has its own session, so Ctrl-C reaches only the harness, which then ends it."""
    words = [str(word) for word in argv]
    try:
        done = subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=limit,
            env=env,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise BenchError(f"`{shlex.join(words)}` did not end in {limit:g} s") from None
    if done.returncode != 0:
        last_lines = "\n".join((done.stdout + done.stderr).splitlines()[-25:])
        raise BenchError(f"`{shlex.join(words)}` exited with {done.returncode}:\n{last_lines}")
    return done.stdout


def together(tasks: Sequence[Callable[[], object]]) -> None:
    """Runs the tasks at once. A failure does not wait for the others: they end when their cluster is destroyed."""
    pool = ThreadPoolExecutor(max_workers=len(tasks))
    try:
        for future in as_completed([pool.submit(task) for task in tasks]):
            future.result()
    finally:
        pool.shutdown(wait=False)
