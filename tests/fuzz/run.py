"""Runs each fuzz target of a build from its seeds, and fails if one crashes. Its input is then left in the build."""

import argparse
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
IMPORTS = ROOT / "tests" / "fixtures" / "import"


def specs():
    files = [
        *ROOT.glob("examples/*.yaml"),
        *ROOT.glob("manifests/starter/*.yaml"),
        ROOT / "tests/unit/spec/every_field.yaml",
    ]
    texts = [file.read_bytes() for file in files]
    return [*texts, texts[0] + b"\fspec: {nodeGroups: [{name: workers, count: 0}], dns: null}\n"]


def sources():
    for folder in IMPORTS.iterdir():
        texts = [file.read_bytes() for file in sorted(folder.rglob("*.*")) if "notes" not in file.parts]
        yield folder.name.split("-")[0].encode() + b"\n" + b"\n---\n".join(texts)


def tokens():
    token = {"id": "a", "secret": "b", "name": "w", "role": "worker", "authority": "c", "controllers": ["192.0.2.1"]}
    request = {
        "node": "w",
        "challenge": "c",
        "public_keys": {"kubelet": "k"},
        "signature": "s",
        "machine": {"name": "w"},
    }
    delivery = {"config": {"node": {"name": "w"}}, "secrets": []}
    piece = b"a/b 0 1\n" + bytes.fromhex("28b52ffd2001090000") + b"x"
    return [*(json.dumps(seed).encode() for seed in (token, request, delivery)), piece]


def tar(mode="w", **members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode, format=tarfile.GNU_FORMAT) as archive:
        for name, content in members.items():
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue().rstrip(b"\0") + b"\0" * 1536 if mode == "w" else buffer.getvalue()


def archives():
    docker = {"manifest.json": [{"Config": "c.json", "RepoTags": ["a:1"], "Layers": ["l"]}], "c.json": {}, "l": b"x"}
    manifest = b'{"schemaVersion": 2, "layers": []}'
    digest = hashlib.sha256(manifest).hexdigest()
    entry = {"digest": f"sha256:{digest}", "annotations": {"io.containerd.image.name": "a:1"}}
    oci = {"oci-layout": {}, "index.json": {"manifests": [entry]}, f"blobs/sha256/{digest}": manifest}
    stored = {"format": 1, "content": {}}
    backup = {"manifest.json": stored, "state.json": stored, "etcd.db": b"x"}
    bundle = {"format": 1, "kubernetes": "1.34.3", "architecture": "amd64", "releases": [], "images": [], "files": []}
    program = Path("/bin/true").read_bytes()[:4096]
    seeds = [tar(**docker), tar("w:gz", **docker), tar(**oci), tar(**backup), tar(**{"bundle.json": bundle})]
    return [*seeds, json.dumps(bundle).encode(), program, b"age-encryption.org/v1\n-> X25519 AAAA\nAAAA\n--- AAAA\n"]


def requests():
    template = {"name": "t", "coe": "kubernetes", "image_id": "i", "labels": {"kubelet_options": "--v=1"}}
    spec = {"metadata": {"name": "n"}, "spec": {"nodeGroups": [{"name": "c", "role": "controller"}]}}
    calls = [
        ("POST /v1/clustertemplates", template),
        ("PATCH /v1/clustertemplates/t", [{"op": "replace", "path": "/labels/a", "value": "b"}]),
        ("POST /v1/clusters", {"name": "m", "cluster_template_id": "t", "node_count": 1}),
        ("POST /v1/clusters/m/nodegroups", {"name": "g", "node_count": 1}),
        ("POST /v1/clusters/m/actions/resize", {"node_count": 2, "nodes_to_remove": []}),
        ("POST /v1/certificates", {"cluster_uuid": "m", "csr": "x"}),
        ("GET /v1/clusters?limit=1&sort_key=name&marker=m", None),
        ("POST /api/v1/clusters", {"spec": {"apiVersion": "slipway/v1", "kind": "Cluster"} | spec}),
        ("PUT /api/v1/clusters/n/spec", {"spec": spec}),
        ("POST /api/v1/tokens", {"name": "a", "role": "reader", "ttl": "1h"}),
        ("GET /api/v1/clusters/n/operations?limit=2", None),
    ]
    head = " HTTP/1.1\r\nContent-Type: application/json\r\nOpenStack-API-Version: container-infra latest\r\n\r\n"
    seeds = [(line + head + (json.dumps(body) if body else "")).encode() for line, body in calls]
    return [
        *seeds,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
        b"https://a:b@[::1]:1/c?d",
    ]


SEEDS = {"spec": specs, "importers": sources, "tokens": tokens, "archives": archives, "http": requests}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", default=list(SEEDS))
    parser.add_argument("--runs", type=int, default=-1, help="for each target")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=1, help="0 picks one")
    arguments = parser.parse_args()
    programs = arguments.build / "tests" / "fuzz"
    failed = []
    for name in arguments.targets:
        with tempfile.TemporaryDirectory() as scratch:
            corpus = Path(scratch) / "corpus"
            corpus.mkdir()
            for number, seed in enumerate(SEEDS[name]()):
                (corpus / str(number)).write_bytes(seed)
            flags = [f"-runs={arguments.runs}", f"-max_total_time={arguments.seconds}", f"-seed={arguments.seed}"]
            flags += ["-timeout=60", "-max_len=16384", "-detect_leaks=0", f"-artifact_prefix={programs}/{name}-"]
            argv = [programs / f"fuzz_{name}", *flags, corpus]
            result = subprocess.run(
                argv, env=os.environ | {"TMPDIR": scratch}, capture_output=True, text=True, errors="replace"
            )
        lines = [line for line in result.stderr.splitlines() if not line.startswith("#")]
        print(f"{name}:", "\n".join(lines[-1 if result.returncode == 0 else -60 :]), flush=True)
        failed += [name] if result.returncode != 0 else []
    return f"crashed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
