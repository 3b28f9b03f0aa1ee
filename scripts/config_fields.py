"""Prints catalog/config_fields.json: the fields that each Kubernetes minor's config files have.

The first argument is a folder with clones of k8s.io/kubelet, kube-proxy, kube-scheduler and component-base, under those
names. The others are tags, such as v0.34.0. Give each minor's first and latest, since a patch release may add a field.
"""

import functools
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOTS = {
    "kubelet": ("kubelet/config/v1beta1", "KubeletConfiguration"),
    "kube-proxy": ("kube-proxy/config/v1alpha1", "KubeProxyConfiguration"),
    "kube-scheduler": ("kube-scheduler/config/v1", "KubeSchedulerConfiguration"),
}
FIELD = re.compile(r'^\t(?:\w+ +)?(\S+) +`json:"([^",]*)', re.M)


@functools.cache
def source_of(clones: Path, tag: str, package: str) -> str:
    module, folder = package.split("/", 1)
    show = ["git", "-C", str(clones / module), "show", f"{tag}:{folder}/types.go"]
    return subprocess.run(show, check=True, stdout=subprocess.PIPE, text=True).stdout


def fields_of(clones: Path, tag: str, package: str, name: str) -> Iterator[str]:
    """Paths with dots, which pass through lists. A map, and a type from any other module, has none below it."""
    name = name.lstrip("*[]")
    source = source_of(clones, tag, package)
    if alias := re.fullmatch(r"(\w+)\.(\w+)", name):
        if imported := re.search(rf'\t{alias[1]} "k8s.io/(component-base/.*)"', source):
            yield from fields_of(clones, tag, imported[1], alias[2])
    elif items := re.search(rf"^type {re.escape(name)} (\[\]\w+)$", source, re.M):
        yield from fields_of(clones, tag, package, items[1])
    elif struct := re.search(rf"^type {re.escape(name)} struct {{\n(.*?)^}}", source, re.M | re.S):
        for kind, key in FIELD.findall(struct[1]):
            if key == "-":
                continue
            if key:
                yield key
            yield from (f"{key}.{below}" if key else below for below in fields_of(clones, tag, package, kind))


def main(clones: Path, tags: list[str]) -> None:
    table = {}
    for program, (package, root) in ROOTS.items():
        minors: dict[str, set[str]] = {}
        for tag in tags:
            found = minors.setdefault("1." + tag.split(".")[1], {"apiVersion", "kind"})
            found.update(fields_of(clones, tag, package, root))
        common = set.intersection(*minors.values())
        table[program] = {"all": " ".join(sorted(common))}
        table[program] |= {minor: " ".join(sorted(fields - common)) for minor, fields in minors.items()}
    print(json.dumps(table, indent=2))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
