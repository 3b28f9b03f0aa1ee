"""kubeadm's documented upgrade, one node at a time: `stage` is not timed, and `roll` is."""

import shutil
import time
from functools import partial

from ..cluster import Cluster, Node
from ..commands import BenchError, say, together
from .bootstrap import HOME, WITH_PATH, load_images
from .kit import Kit

RETRIES = 3


def kubectl(cluster: Cluster, *arguments: str) -> str:
    """Tries again after a failure, as an operator would: the apiserver that it reaches may be restarting."""
    command = [*WITH_PATH, "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", *arguments]
    for _ in range(RETRIES):
        try:
            return cluster.execute(cluster.nodes()[0], *command, limit=600)
        except BenchError as error:
            say(f"upgrade: trying again, after: {str(error).splitlines()[-1]}")
            time.sleep(1)
    return cluster.execute(cluster.nodes()[0], *command, limit=600)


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
    began = time.monotonic()

    def done(step: str) -> None:
        say(f"upgrade: at {time.monotonic() - began:.0f} s, {step}")

    for node in nodes:
        verb = ["apply", f"v{version}", "--yes"] if node == nodes[0] else ["node"]
        flags = ["--skip-phases=preflight", f"--patches={HOME}/patches"]
        cluster.execute(node, *WITH_PATH, "kubeadm", "upgrade", *verb, *flags, limit=900)
        done(f"kubeadm has ended on {node.name}")
        kubectl(cluster, "drain", node.name, "--ignore-daemonsets")
        done(f"{node.name} is drained")
        cluster.on_host(node, f"{HOME}/bin/kubelet.new").rename(cluster.on_host(node, f"{HOME}/bin/kubelet"))
        cluster.execute(node, *WITH_PATH, "restart-kubelet")
        for condition in (f"jsonpath={{.status.nodeInfo.kubeletVersion}}=v{version}", "condition=Ready"):
            kubectl(cluster, "wait", f"node/{node.name}", f"--for={condition}", "--timeout=5m")
        kubectl(cluster, "uncordon", node.name)
        done(f"{node.name} is back")
    for addon in ("daemonset/kube-proxy", "deployment/coredns"):
        kubectl(cluster, "--namespace=kube-system", "rollout", "status", addon, "--timeout=5m")
