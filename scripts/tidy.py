"""Runs clang-tidy on every C++ file whose inputs have changed since it last passed.

A file's inputs are its compile command, the content of everything that it includes (from Ninja's log), .clang-tidy and
clang-tidy's version. Passes are remembered in the user's cache folder, so that checkouts share them.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
COMMANDS = BUILD / "tidy"
TIDY = sys.argv[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "slipway-tools/tidy"


@functools.cache
def digest(path: str) -> str:
    return hashlib.sha256((BUILD / path).read_bytes()).hexdigest()


def includes_by_object() -> dict[str, list[str]]:
    """Only for objects that are up to date."""
    found = {}
    for block in subprocess.check_output(["ninja", "-C", BUILD, "-t", "deps"], text=True).strip().split("\n\n"):
        heading, *paths = block.splitlines()
        if heading.endswith("(VALID)"):
            found[heading.partition(": #deps")[0]] = [path.strip() for path in paths]
    return found


def sources_of(unit: str) -> list[str]:
    """Our own files among those that one command compiles."""
    if "/Unity/" in unit:
        return re.findall(r'^#include "(.+)"$', Path(unit).read_text(), re.MULTILINE)
    return [unit] if unit.endswith(".cpp") and not Path(unit).is_relative_to(BUILD) else []


def write_commands() -> list[dict[str, str]]:
    """One for each file, without the precompiled headers, which are GCC's and would hide a missing include."""
    entries = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        command = re.sub(r" -Winvalid-pch -include \S+", "", entry["command"])
        for source in sources_of(entry["file"]):
            entries.append(entry | {"file": source, "command": command.replace(entry["file"], source)})
    COMMANDS.mkdir(exist_ok=True)
    (COMMANDS / "compile_commands.json").write_text(json.dumps(entries))
    return entries


def is_input(path: str, source: str) -> bool:
    """The other files that are compiled together with it are not."""
    return not path.endswith((".cpp", "_cxx.cxx")) or (BUILD / path).samefile(source)


def check(source: str, stamp: Path) -> bool:
    # The standard library uses what it has deprecated itself. The compiler reports any such use of ours.
    command = [TIDY, "--quiet", "--extra-arg=-Wno-deprecated-declarations", "-p", str(COMMANDS), source]
    result = subprocess.run(command, capture_output=True, text=True, timeout=1200)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    subprocess.run(["ninja", "-C", BUILD, "all", "unit"], check=True, stdout=subprocess.DEVNULL)
    PASSED.mkdir(parents=True, exist_ok=True)
    includes = includes_by_object()
    settings = subprocess.check_output([TIDY, "--version"], text=True).partition("Host CPU")[0] + digest(
        "../.clang-tidy"
    )
    entries = write_commands()
    due = {}
    for entry in entries:
        words = entry["command"].split()
        paths = includes[words[words.index("-o") + 1]]
        contents = sorted(digest(path) for path in paths if is_input(path, entry["file"]))
        inputs = "\n".join([settings, entry["command"].replace(str(ROOT), ""), *contents])
        stamp = PASSED / hashlib.sha256(inputs.encode()).hexdigest()
        if not stamp.exists():
            due[entry["file"]] = stamp
    print(f"clang-tidy: {len(due)} of {len(entries)} files to check", flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(check, due, due.values()))) else 1


if __name__ == "__main__":
    sys.exit(main())
