"""A kubeadm cluster in two parts: `prepare`, which is not timed, and `build`, which is."""

import secrets
import shutil
from functools import partial
from pathlib import Path
from string import Template

from ..cluster import Cluster, Node
from ..commands import together
from .kit import FILES, Kit

HOME = "/opt/kubeadm"
ASSETS = "/var/lib/slipway/assets"
PROGRAMS = {
    f"{HOME}/bin": ("kubelet", "kubectl", "containerd", "containerd-shim-runc-v2", "ctr", "runc"),
    "/opt/cni/bin": ("bridge", "host-local", "portmap", "loopback"),
}
WITH_PATH = ("env", f"PATH={HOME}/bin:/usr/sbin:/usr/bin:/sbin:/bin")
# Where each of files/ goes on a machine.
PLACES = {
    "prepare.sh": f"{HOME}/bin/prepare",
    "systemctl.sh": f"{HOME}/bin/systemctl",
    "restart-kubelet.sh": f"{HOME}/bin/restart-kubelet",
    "containerd.toml": f"{HOME}/containerd.toml",
    "haproxy.cfg": f"{HOME}/haproxy.cfg",
    "init.yaml": f"{HOME}/init.yaml",
    "join-controller.yaml": f"{HOME}/join-controller.yaml",
    "join-worker.yaml": f"{HOME}/join-worker.yaml",
    "corednsdeployment.yaml": f"{HOME}/patches/corednsdeployment.yaml",
    "bridge.conflist": "/etc/cni/net.d/10-bridge.conflist",
}


def _place(cluster: Cluster, node: Node, path: str) -> Path:
    file = cluster.on_host(node, path)
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def load_images(cluster: Cluster, node: Node, archives: list[Path]) -> None:
    inside = f"{HOME}/image.tar"
    for archive in archives:
        copy = Path(shutil.copyfile(archive, cluster.on_host(node, inside)))
        cluster.execute(node, *WITH_PATH, "ctr", "--namespace=k8s.io", "images", "import", inside, limit=300)
        copy.unlink()


def _prepare_node(cluster: Cluster, node: Node, kit: Kit, shared: dict[str, str]) -> None:
    pods = {each: f"10.244.{index}.0/24" for index, each in enumerate(cluster.nodes())}
    values = {**shared, "address": node.address, "pods": pods[node]}
    for name, path in PLACES.items():
        file, text = _place(cluster, node, path), (FILES / name).read_text()
        if name.endswith(".sh"):
            file.write_text(text)
            file.chmod(0o755)
        else:
            file.write_text(Template(text).substitute(values))
    routes = [f"route add {cidr} via {other.address}\n" for other, cidr in pods.items() if other != node]
    _place(cluster, node, f"{HOME}/routes").write_text("".join(routes))

    shutil.copy(kit.kubeadm, _place(cluster, node, f"{HOME}/bin/kubeadm"))
    for folder, names in PROGRAMS.items():
        for name in names:
            digest = cluster.program(name)[0].parent.name
            _place(cluster, node, f"{folder}/{name}").symlink_to(f"{ASSETS}/{digest}/{name}")
    cluster.execute(node, *WITH_PATH, "prepare", limit=300)
    load_images(cluster, node, [cluster.archive("pause"), *kit.images_for(node)])


def prepare(cluster: Cluster, kit: Kit) -> None:
    """Leaves each blank machine with containerd and HAProxy running, its images unpacked and its pod network set."""
    nodes = cluster.nodes()
    shared = {
        "kubernetes": cluster.program("kubelet")[1],
        "etcd": cluster.program("etcd")[1],
        "coredns": cluster.program("coredns")[1],
        "pause": cluster.image("pause")["reference"],
        "token": f"{secrets.token_hex(3)}.{secrets.token_hex(8)}",
        "certificateKey": secrets.token_hex(32),
        "first": nodes[0].address,
        "servers": "\n".join(f"  server {node.name} {node.address}:6443" for node in nodes if node.controller),
    }
    together([partial(_prepare_node, cluster, node, kit, shared) for node in nodes])


def build(cluster: Cluster) -> Path:
    """Runs kubeadm everywhere, and returns the administrator's kubeconfig."""

    def kubeadm(node: Node, verb: str, config: str, *flags: str) -> None:
        arguments = [verb, f"--config={HOME}/{config}.yaml", "--skip-phases=preflight", *flags]
        cluster.execute(node, *WITH_PATH, "kubeadm", *arguments, limit=600)

    first, *others = cluster.nodes()
    controllers = [node for node in others if node.controller]
    workers = [node for node in others if not node.controller]

    def join_controllers() -> None:
        # etcd takes one learner at a time.
        for node in controllers:
            kubeadm(node, "join", "join-controller")

    kubeadm(first, "init", "init", *(["--upload-certs"] if controllers else []))
    together([join_controllers, *(partial(kubeadm, node, "join", "join-worker") for node in workers)])
    return cluster.on_host(first, "/etc/kubernetes/admin.conf")
