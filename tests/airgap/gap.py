"""A network namespace with no route, and the registries, proxies and web server inside it."""

import base64
import contextlib
import gzip
import json
import subprocess
import sys
from pathlib import Path

import yaml
from e2e.support.cli import Slipway, until
from e2e.support.images import OCI, digest, layer_and_config

ADDRESS = "198.51.100.1"
ORIGIN = "origin.test:5001"  # plain HTTP, open to all
ALTERING = "altering.test:5002"  # the same registry, through a proxy that alters manifests
MIRROR = "mirror.test:5443"  # TLS and a password
FAR_MIRROR = "far.test:5443"  # the same, by a name that only the forward proxy reaches
PROXY = "proxy.test:3128"
FILES = "files.test:8080"
LOGIN = "me:p@ss:word"
BASIC = base64.b64encode(LOGIN.encode()).decode()
HTPASSWD = "me:$2b$04$Y3EX3vHLDclfCsODUhi2xOUqE4Yf8v1e5/0ROn./UEuzjSLJF1Xl."

SETUP = f"""
mount --bind "$1/hosts" /etc/hosts
mount --bind /dev/null /etc/resolv.conf
ip link set lo up
ip address add {ADDRESS}/32 dev lo
echo ready
read -r _ || true
"""


class Gap(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.site = folder / "site"
        self.certificate = folder / "tls.crt"

    def open(self, network=("unshare", "--net")):
        """`network` is the command that enters its namespace."""
        names = [server.split(":")[0] for server in (ORIGIN, ALTERING, MIRROR, PROXY, FILES)]
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost\n{ADDRESS} {' '.join(names)}\n")
        command = [*network, "unshare", "--mount", "bash", "-ec", SETUP, "gap", self.folder]
        holder = self.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        assert holder.stdout.readline() == "ready\n"
        self.prefix = ["nsenter", "--target", str(holder.pid), "--net", "--mount"]

        key = self.folder / "tls.key"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mirror -addext"
        self.run(
            *request.split(), "subjectAltName=DNS:mirror.test,DNS:far.test", "-keyout", key, "-out", self.certificate
        )
        (self.folder / "htpasswd").write_text(HTPASSWD + "\n")
        (self.folder / "login").write_text(LOGIN)
        self.site.mkdir()
        self.start_registry(ORIGIN, {})
        login = {"htpasswd": {"realm": "mirror", "path": str(self.folder / "htpasswd")}}
        self.start_registry(MIRROR, {"tls": {"certificate": str(self.certificate), "key": str(key)}}, auth=login)
        servers = [sys.executable, "-B", Path(__file__).with_name("servers.py")]
        self.start(ALTERING, *servers, "altering", ADDRESS, port(ALTERING), port(ORIGIN))
        self.start(PROXY, *servers, "forward", ADDRESS, port(PROXY), self.folder / "login")
        self.start(FILES, sys.executable, "-m", "http.server", "-b", ADDRESS, "-d", self.site, port(FILES))

    def run(self, *argv):
        result = subprocess.run([*self.prefix, *argv], capture_output=True, timeout=120)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def start(self, server, *argv):
        log = self.enter_context((self.folder / f"{server}.log").open("w"))
        process = self.enter_context(subprocess.Popen([*self.prefix, *argv], stdout=log, stderr=log))
        self.callback(process.kill)
        until(lambda: self.run("ss", "-Hltn", f"sport = {port(server)}"), f"{server} listens")

    def start_registry(self, server, http, **more):
        storage = {"filesystem": {"rootdirectory": str(self.folder / f"registry-{port(server)}")}}
        config = {"version": "0.1", "storage": storage, "http": {"addr": f"{ADDRESS}:{port(server)}"} | http} | more
        (path := self.folder / f"registry-{port(server)}.yaml").write_text(yaml.safe_dump(config))
        self.start(server, "docker-registry", "serve", path)

    def log(self, server):
        return (self.folder / f"{server}.log").read_text()

    def slipway(self, folder):
        """With a store and a cache that are empty."""
        folder.mkdir(exist_ok=True)
        cli = Slipway(folder, self.prefix)
        cli.env = {name: value for name, value in cli.env.items() if not name.lower().endswith("_proxy")}
        cli.env["SLIPWAY_CACHE"] = str(folder / "cache")
        return cli

    def served(self, image):
        """The digest of the manifest that a registry gives for a name with a tag or a digest."""
        (authfile := self.folder / "auth.json").write_text(json.dumps({"auths": {MIRROR: {"auth": BASIC}}}))
        options = ["--raw", "--tls-verify=false", "--authfile", authfile]
        return digest(self.run("skopeo", "inspect", *options, f"docker://{image}"))

    def publish(self, name, *options):
        """Puts a busybox image for two platforms in the origin registry, and returns its digest."""
        layout = self.folder / "layouts" / name.replace(":", "-")
        (layout / "blobs/sha256").mkdir(parents=True)

        def blob(kind, content):
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            (layout / "blobs" / digest(content).replace(":", "/")).write_bytes(content)
            return {"mediaType": f"{OCI}.{kind}", "digest": digest(content), "size": len(content)}

        layer, config = layer_and_config()
        layers = [blob("layer.v1.tar+gzip", gzip.compress(layer, 1))]
        entries = []
        for architecture in ("amd64", "arm64"):
            own = blob("config.v1+json", json.loads(config) | {"architecture": architecture, "author": name})
            entry = blob("manifest.v1+json", {"schemaVersion": 2, "config": own, "layers": layers})
            entries.append(entry | {"platform": {"os": "linux", "architecture": architecture}})
        index = blob("index.v1+json", {"schemaVersion": 2, "manifests": entries})
        (layout / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [index]}))
        (layout / "oci-layout").write_text('{"imageLayoutVersion":"1.0.0"}')
        self.run(
            "skopeo", "copy", "--all", "--dest-tls-verify=false", *options, f"oci:{layout}", f"docker://{ORIGIN}/{name}"
        )
        return self.served(f"{ORIGIN}/{name}")


def port(server):
    return server.split(":")[1]


def group(*images, **more):
    """One controller, with a static pod that runs each image."""
    sleep = ["/bin/busybox", "sleep", "3600"]
    containers = [{"name": f"c{n}", "image": image, "command": sleep} for n, image in enumerate(images)]
    spec = {"containers": containers, "terminationGracePeriodSeconds": 0}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "carried", "namespace": "kube-system"}, "spec": spec}
    return [{"name": "control", "role": "controller", "count": 1, "staticPods": [pod] if images else []} | more]


def plain(*servers):
    return [{"host": server, "plainHTTP": True} for server in servers]
