"""Fails if a layer of src/ includes one that its CMake target does not declare, or if the targets break the order."""

import re
import sys
from pathlib import Path

# Each layer by its folder. A layer may use only those before it.
FOLDERS = """base core/model core/data core/codec core/policy core/spec core/render core/plan core/care
engine/ports engine adapters/os adapters/http adapters/pki adapters/kube adapters/etcd adapters/haproxy
adapters/supervisor adapters/store adapters/assets adapters/addons adapters/backup adapters/protocol adapters/roster
node/pod node/host node/agent node/steward providers app
frontends/magnum frontends/import frontends/server frontends/cli""".split()  # noqa: SIM905
ORDER = [Path(folder).name for folder in FOLDERS]
# These do no I/O, so that they can run against a simulation.
PURE = ORDER[: ORDER.index("os")]
IO_HEADERS = re.compile(r"#include <(unistd\.h|fcntl\.h|fstream|iostream|sys/.*|netinet/.*)>")
# Each is slow to compile, and is kept to the files named.
CONFINED = {
    "boost/asio": "adapters/http/message.cpp",
    "boost/beast": "adapters/http/message.cpp",
    "boost/regex": "frontends/import/deckhand_paths.cpp",
    "boost/url": "adapters/http/url.cpp",
    "CLI/": "frontends/cli/dispatch.cpp",
    "toml++/": "base/toml.cpp",
}


def declared_uses(folder: Path) -> list[str]:
    found = re.search(
        r"slipway_layer\(\w+(?: APART)? USES ([^)]*?)( LIBS [^)]*)?\)", (folder / "CMakeLists.txt").read_text()
    )
    return found.group(1).split() if found else []


def layer_of(path: Path) -> str | None:
    """The innermost layer that holds this path, which is relative to src/."""
    return next((parent.name for parent in path.parents if str(parent) in FOLDERS), None)


def problems_in_source(root: Path, source: Path) -> list[str]:
    layer = layer_of(source.relative_to(root))
    if layer is None:
        return [f"{source}: it is in none of the layers in {Path(__file__).name}"]
    uses = declared_uses(root / FOLDERS[ORDER.index(layer)])
    problems = []
    for number, line in enumerate(source.read_text().splitlines(), 1):
        own = re.match(r'#include "(.+)"', line)
        if own and (used := layer_of(Path(own[1]))) not in [*uses, layer]:
            problems.append(f"{source}:{number}: {layer} does not declare that it uses {used or own[1]}")
        if layer in PURE[1:] and IO_HEADERS.match(line):
            problems.append(f"{source}:{number}: {layer} must do no I/O")
        for library, home in CONFINED.items():
            if line.startswith(f"#include <{library}") and not source.match(home):
                problems.append(f"{source}:{number}: {library} belongs in {home} alone")
    return problems


def main(root: Path) -> int:
    problems = [
        f"{root / folder}/CMakeLists.txt: {name} is not below it"
        for place, folder in enumerate(FOLDERS)
        for name in declared_uses(root / folder)
        if name not in ORDER[:place]
    ]
    for source in sorted([*root.rglob("*.h"), *root.rglob("*.cpp")]):
        problems += problems_in_source(root, source)
    print("\n".join(problems) or "layers: in order")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else "src")))
