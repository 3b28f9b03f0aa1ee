"""Slipway's own commands, files and certificates, made beforehand and started by a shell script."""

import json
import shlex
import shutil
from functools import partial
from pathlib import Path
from string import Template

from ..cluster import Cluster, Node
from ..commands import together
from ..kubeadm.kit import FILES

HOME = "/opt/plain"


def capture(cluster: Cluster, copy: Path) -> None:
    """From a cluster that Slipway has made."""
    for node in cluster.nodes():
        shutil.copytree(cluster.on_host(node, "/etc/slipway"), copy / node.name, symlinks=True)
        shutil.copy(cluster.on_host(node, "/var/lib/slipway/config.json"), copy / f"{node.name}.json")
    objects = [json.loads(text) for text in cluster.record()["manifests"]]
    (copy / "manifests.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    admin = cluster.slipway("kubeconfig", "--user=bench", "--group=system:masters")
    (copy / "kubeconfig").write_text(admin.replace(cluster.record()["site"]["api"], "127.0.0.1:6443"))


def _prepare_node(cluster: Cluster, node: Node, copy: Path) -> None:
    def place(path: str) -> Path:
        file = cluster.on_host(node, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    config = json.loads((copy / f"{node.name}.json").read_text())["content"]
    shutil.copytree(copy / node.name, place("/etc/slipway"), symlinks=True, dirs_exist_ok=True)
    for link, target in config["links"].items():
        place(link).unlink(missing_ok=True)
        place(link).symlink_to(target)
    commands = {part["name"]: part["argv"] for part in config["components"]}
    commands["haproxy"] = ["haproxy", "-db", "-f", "/etc/slipway/haproxy.cfg"]
    if node.controller:
        members = ",".join(f"{each.name}=https://{each.address}:2380" for each in cluster.nodes() if each.controller)
        commands["etcd"].append(f"--initial-cluster={members}")
    for name, argv in commands.items():
        place(f"{HOME}/run/{name}").write_text(f"exec {shlex.join(argv)}\n")
    images = [
        f"/var/lib/slipway/assets/{image['sha256']}/image.tar\n"
        for image in config["images"]
        if image["name"] != "probe"
    ]
    place(f"{HOME}/archives").write_text("".join(images))

    pods = {each: f"10.244.{index}.0/24" for index, each in enumerate(cluster.nodes())}
    place(f"{HOME}/routes").write_text(
        "".join(f"route add {cidr} via {other.address}\n" for other, cidr in pods.items() if other != node)
    )
    place("/etc/cni/net.d/10-bridge.conflist").write_text(
        Template((FILES / "bridge.conflist").read_text()).substitute(pods=pods[node])
    )
    shutil.copy(Path(__file__).with_name("start.sh"), place(f"{HOME}/start.sh"))


def prepare(cluster: Cluster, copy: Path) -> None:
    for node in cluster.nodes():
        _prepare_node(cluster, node, copy)
    for name in ("manifests.json", "kubeconfig"):
        shutil.copy(copy / name, cluster.on_host(cluster.nodes()[0], f"{HOME}/{name}"))


def build(cluster: Cluster) -> Path:
    """Returns an administrator's kubeconfig."""
    together([partial(cluster.execute, node, "sh", f"{HOME}/start.sh", limit=600) for node in cluster.nodes()])
    return cluster.on_host(cluster.nodes()[0], f"{HOME}/kubeconfig")
