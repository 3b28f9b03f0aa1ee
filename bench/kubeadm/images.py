"""Container images of one uncompressed layer, made of the host's files."""

import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def with_libraries(*programs: Path) -> dict[str, Path]:
    """The programs under /usr/bin and whatever they load, by path in the image."""
    # conda-forge's programs need the loader even where ldd calls them static, so the shell's is always there.
    listing = subprocess.run(["ldd", "/bin/sh", *programs], capture_output=True, text=True, timeout=60).stdout
    libraries = {path: Path(path) for path in re.findall(r"(/\S+) \(0x", listing)}
    return libraries | {f"/usr/bin/{program.name}": program for program in programs}


def _add_json(archive: tarfile.TarFile, name: str, value: object) -> None:
    content = json.dumps(value).encode()
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    archive.addfile(entry, io.BytesIO(content))


def write_image(file: Path, reference: str, files: dict[str, Path], entrypoint: str) -> None:
    """Writes it as `docker save` would."""
    with tempfile.NamedTemporaryFile(dir=file.parent) as layer:
        with tarfile.open(layer.name, "w", dereference=True) as contents:
            for inside, source in files.items():
                contents.add(source, inside.lstrip("/"))
        with open(layer.name, "rb") as written:
            digest = hashlib.file_digest(written, "sha256").hexdigest()
        config = {
            "architecture": ARCHITECTURES[platform.machine()],
            "os": "linux",
            "config": {"Entrypoint": [entrypoint], "Env": ["PATH=/usr/local/bin:/usr/bin"]},
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
        }
        manifest = [{"Config": "config.json", "RepoTags": [reference], "Layers": ["layer.tar"]}]
        with tarfile.open(file, "w") as archive:
            archive.add(layer.name, "layer.tar")
            _add_json(archive, "config.json", config)
            _add_json(archive, "manifest.json", manifest)
