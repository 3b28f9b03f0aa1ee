"""kubeadm's documented upgrade, one node at a time: `stage` is not timed, and `roll` is."""

import shutil
from functools import partial

from ..cluster import Cluster, Node
from ..commands import together
from .bootstrap import HOME, WITH_PATH, load_images
from .kit import Kit


def kubectl(cluster: Cluster, *arguments: str) -> str:
    admin = "--kubeconfig=/etc/kubernetes/admin.conf"
    return cluster.execute(cluster.nodes()[0], *WITH_PATH, "kubectl", admin, *arguments, limit=600)


def _stage_node(cluster: Cluster, node: Node, kit: Kit) -> None:
    shutil.copy(kit.kubeadm, cluster.on_host(node, f"{HOME}/bin/kubeadm"))
    shutil.copy(kit.kubelet, cluster.on_host(node, f"{HOME}/bin/kubelet.new"))
    load_images(cluster, node, [cluster.archive("probe"), *kit.images_for(node)])


def stage(cluster: Cluster, kit: Kit) -> None:
    """Gives every node the new release's programs and images, and the workload's image."""
    together([partial(_stage_node, cluster, node, kit) for node in cluster.nodes()])


def roll(cluster: Cluster, version: str) -> None:
    """Returns when every kubelet, kube-proxy and CoreDNS runs as the new release has them."""
    nodes = cluster.nodes()
    for node in nodes:
        verb = ["apply", f"v{version}", "--yes"] if node == nodes[0] else ["node"]
        flags = ["--skip-phases=preflight", f"--patches={HOME}/patches"]
        cluster.execute(node, *WITH_PATH, "kubeadm", "upgrade", *verb, *flags, limit=900)
        kubectl(cluster, "drain", node.name, "--ignore-daemonsets")
        cluster.on_host(node, f"{HOME}/bin/kubelet.new").rename(cluster.on_host(node, f"{HOME}/bin/kubelet"))
        cluster.execute(node, *WITH_PATH, "restart-kubelet")
        for condition in (f"jsonpath={{.status.nodeInfo.kubeletVersion}}=v{version}", "condition=Ready"):
            kubectl(cluster, "wait", f"node/{node.name}", f"--for={condition}", "--timeout=5m")
        kubectl(cluster, "uncordon", node.name)
    for addon in ("daemonset/kube-proxy", "deployment/coredns"):
        kubectl(cluster, "--namespace=kube-system", "rollout", "status", addon, "--timeout=5m")
