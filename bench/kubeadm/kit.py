"""What kubeadm needs beyond a blank machine: the program itself, and images under the names that it expects."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..cluster import SINGLE, Cluster, Node, temporary_cluster
from ..commands import BenchError, run
from .images import with_libraries, write_image

FILES = Path(__file__).parent / "files"


@dataclass(frozen=True)
class Kit:
    version: str
    kubeadm: Path
    kubelet: Path
    node_images: list[Path]
    controller_images: list[Path]

    def images_for(self, node: Node) -> list[Path]:
        return self.node_images + (self.controller_images if node.controller else [])


def _fetch_kubeadm(version: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "slipway-bench"
    kubeadm = cache / f"kubeadm-{version}"
    if kubeadm.exists():
        return kubeadm
    client = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if not client:
        raise BenchError(f"kubeadm is missing: put micromamba, mamba or conda on PATH, or put the program at {kubeadm}")
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        prefix = Path(scratch) / "prefix"
        channel = ["--override-channels", "-c", "conda-forge"]
        run([client, "create", "-y", "-p", prefix, *channel, "--no-deps", f"kubernetes-node=={version}"], limit=900)
        Path(shutil.copy(prefix / "bin" / "kubeadm", scratch)).rename(kubeadm)
    return kubeadm


def _assemble(cluster: Cluster, folder: Path) -> Kit:
    def image(name: str, extra: dict[str, Path] | None = None, *, at: str = "", repository: str = "") -> Path:
        program, version = cluster.program(name)
        files = with_libraries(program) | (extra or {})
        if at:
            files[at] = files.pop(f"/usr/bin/{name}")
        file = folder / f"{name}-{version}.tar"
        tag = f"{version}-0" if name == "etcd" else f"v{version}"
        write_image(file, f"registry.k8s.io/{repository or name}:{tag}", files, at or f"/usr/bin/{name}")
        return file

    nft = shutil.which("nft")
    if not nft:
        raise BenchError("kube-proxy's image needs nft, which is not on PATH")
    for_proxy = with_libraries(Path(nft)) | {"/etc/protocols": Path("/etc/protocols")}
    kubelet, release = cluster.program("kubelet")
    return Kit(
        version=release,
        kubeadm=_fetch_kubeadm(release),
        kubelet=Path(shutil.copy(kubelet, folder / f"kubelet-{release}")),
        node_images=[
            image("kube-proxy", for_proxy, at="/usr/local/bin/kube-proxy"),
            image("coredns", {"/Corefile": FILES / "Corefile"}, repository="coredns/coredns"),
        ],
        controller_images=[
            image(name) for name in ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
        ],
    )


def assemble_kit(slipway: Path, folder: Path, version: str = "") -> Kit:
    """Builds the images in `folder`, from the very files that Slipway gives a cluster of that version."""
    with temporary_cluster(slipway, SINGLE) as cluster:
        cluster.make_blank_machines(version)
        return _assemble(cluster, folder)
