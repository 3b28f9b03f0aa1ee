"""The `upstream` source, against a loopback server that holds real programs in the releases' own layout."""

import functools
import gzip
import hashlib
import http.server
import platform
import shutil
import threading

import pytest

from .support.cluster import Cluster
from .support.images import tar

ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
KUBERNETES = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl"]


class Releases:
    """Written from the projects' release pages, and not from Slipway's catalogue."""

    def __init__(self, root, programs, folder):
        self.root = root
        self.versions = {program["name"]: program["version"] for program in programs}
        self.files = {program["name"]: folder / "assets" / program["sha256"] / program["name"] for program in programs}

    def put(self, path, content, checksums, line="{digest}  {name}\n"):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        text = line.format(digest=hashlib.sha256(content).hexdigest(), name=file.name)
        (file.parent / checksums.format(name=file.name)).write_text(text)

    def archive(self, prefix, *names):
        return gzip.compress(tar({prefix + name: self.files[name].read_bytes() for name in names}), 0)

    def publish(self):
        def github(project, program):
            return f"github.com/{project}/releases/download/v{self.versions[program]}", self.versions[program]

        for name in KUBERNETES:
            path = f"dl.k8s.io/release/v{self.versions[name]}/bin/linux/{ARCH}/{name}"
            self.put(path, self.files[name].read_bytes(), "{name}.sha256", "{digest}")
        base, version = github("etcd-io/etcd", "etcd")
        stem = f"etcd-v{version}-linux-{ARCH}"
        self.put(f"{base}/{stem}.tar.gz", self.archive(f"{stem}/", "etcd", "etcdctl", "etcdutl"), "SHA256SUMS")
        base, version = github("containerd/containerd", "containerd")
        content = self.archive("bin/", "containerd", "containerd-shim-runc-v2", "ctr")
        self.put(f"{base}/containerd-static-{version}-linux-{ARCH}.tar.gz", content, "{name}.sha256sum")
        base, _ = github("opencontainers/runc", "runc")
        self.put(f"{base}/runc.{ARCH}", self.files["runc"].read_bytes(), "runc.sha256sum")
        base, version = github("containernetworking/plugins", "bridge")
        content = self.archive("./", "bridge", "host-local", "portmap", "loopback")
        self.put(f"{base}/cni-plugins-linux-{ARCH}-v{version}.tgz", content, "{name}.sha256")
        base, version = github("coredns/coredns", "coredns")
        self.put(f"{base}/coredns_{version}_linux_{ARCH}.tgz", self.archive("", "coredns"), "{name}.sha256")

    def overrides(self):
        programs = {name: name for name in ("etcd", "containerd", "runc", "coredns")} | {"cni-plugins": "bridge"}
        return [{"name": name, "version": self.versions[program]} for name, program in programs.items()]


@pytest.fixture
def mirror(slipway, tmp_path):
    slipway.run("machine", "bare", "-f", slipway.write_spec("donor"))
    donor = Cluster(slipway, "donor")
    releases = Releases(tmp_path / "mirror", donor.record["assets"]["programs"], donor.folder)
    releases.publish()
    slipway.destroy_all()
    slipway.env["SLIPWAY_CACHE"] = str(tmp_path / "cache")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=releases.root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        releases.assets = {"source": f"http://127.0.0.1:{server.server_port}", "overrides": releases.overrides()}
        yield releases
        server.shutdown()
    slipway.destroy_all()
    for bulky in ("mirror", "cache"):
        shutil.rmtree(tmp_path / bulky)


def test_a_cluster_comes_from_release_downloads_and_nothing_unverified_is_used(slipway, mirror, tmp_path):
    absent = slipway.write_spec("fetched", assets=mirror.assets, kubernetes={"version": "1.34.99"})
    assert "1.34.99" in slipway.run("apply", "-f", absent, "--yes", code=None).stderr.splitlines()[-2]

    spec = slipway.write_spec("fetched", assets=mirror.assets)
    (runc,) = mirror.root.rglob(f"runc.{ARCH}")
    good = runc.read_bytes()
    runc.write_bytes(good + b"tampered")
    refusal = slipway.run("apply", "-f", spec, "--yes", code=1).stderr
    assert hashlib.sha256(good).hexdigest() in refusal
    assert hashlib.sha256(good + b"tampered").hexdigest() in refusal
    assert slipway.json("list") == []

    runc.write_bytes(good)
    slipway.run("machine", "bare", "-f", spec)
    slipway.destroy_all()
    cached = tmp_path / "cache/sha256" / hashlib.sha256(good).hexdigest()
    cached.write_bytes(good[:1000])
    assert "damaged" in slipway.run("apply", "-f", spec, "--yes").stderr
    assert cached.read_bytes() == good
    assert slipway.json("check")["ok"]


def test_a_damaged_program_that_its_source_has_since_rebuilt_is_fetched_again_for_a_new_cluster(
    slipway, mirror, tmp_path
):
    spec = slipway.write_spec("fetched", assets=mirror.assets)
    slipway.run("machine", "bare", "-f", spec)
    slipway.destroy_all()
    (runc,) = mirror.root.rglob(f"runc.{ARCH}")
    first = runc.read_bytes()
    rebuilt = first + b"\0"
    (tmp_path / "cache/sha256" / hashlib.sha256(first).hexdigest()).write_bytes(first[:1000])
    mirror.put(runc.relative_to(mirror.root), rebuilt, "runc.sha256sum")

    assert "runc is damaged" in slipway.run("apply", "-f", spec, "--yes").stderr
    programs = {program["name"]: program for program in Cluster(slipway, "fetched").record["assets"]["programs"]}
    assert programs["runc"]["sha256"] == hashlib.sha256(rebuilt).hexdigest()
