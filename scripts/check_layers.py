"""Fails if a folder of src/ includes one that its CMake target does not declare, or if the targets break the order."""

import re
import sys
from pathlib import Path

# A folder may use only those before it.
ORDER = """base model data codec spec render plan care ports engine os pod http pki kube etcd haproxy supervisor store
assets addons magnum import backup protocol host roster providers agent steward app server cli""".split()  # noqa: SIM905
# These do no I/O, so that they can run against a simulation.
PURE = ORDER[: ORDER.index("os")]
IO_HEADERS = re.compile(r"#include <(unistd\.h|fcntl\.h|fstream|iostream|sys/.*|netinet/.*)>")
# Each is slow to compile, and is kept to the files named.
CONFINED = {
    "boost/asio": "http/message.cpp",
    "boost/beast": "http/message.cpp",
    "boost/regex": "import/deckhand_paths.cpp",
    "CLI/": "cli/dispatch.cpp",
    "toml++/": "base/toml.cpp",
}


def declared_uses(folder: Path) -> list[str]:
    found = re.search(
        r"slipway_layer\(\w+(?: APART)? USES ([^)]*?)( LIBS [^)]*)?\)", (folder / "CMakeLists.txt").read_text()
    )
    return found.group(1).split() if found else []


def problems_in(folder: Path) -> list[str]:
    if folder.name not in ORDER:
        return [f"{folder}: not in the order of layers in {Path(__file__).name}"]
    uses = declared_uses(folder)
    earlier = ORDER[: ORDER.index(folder.name)]
    problems = [f"{folder}/CMakeLists.txt: {name} is not below it" for name in uses if name not in earlier]
    for source in sorted([*folder.rglob("*.h"), *folder.rglob("*.cpp")]):
        for number, line in enumerate(source.read_text().splitlines(), 1):
            own = re.match(r'#include "([^/"]+)/', line)
            if own and own.group(1) not in [*uses, folder.name]:
                problems.append(f"{source}:{number}: {folder.name} does not declare that it uses {own.group(1)}")
            if folder.name in PURE[1:] and IO_HEADERS.match(line):
                problems.append(f"{source}:{number}: {folder.name} must do no I/O")
            for library, home in CONFINED.items():
                if line.startswith(f"#include <{library}") and not source.match(home):
                    problems.append(f"{source}:{number}: {library} belongs in {home} alone")
    return problems


def main(root: Path) -> int:
    problems = [problem for folder in sorted(root.iterdir()) if folder.is_dir() for problem in problems_in(folder)]
    print("\n".join(problems) or "layers: in order")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else "src")))
