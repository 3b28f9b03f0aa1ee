"""`slipway serve`, and clients of it. Each reply of the native API is checked against the OpenAPI document."""

import contextlib
import http.client
import json
import secrets
import subprocess
import urllib.parse

import yaml

from .cli import until
from .editing import Edited
from .openapi import OpenApi

SEALED = {"provider": {"local": {"egress": False}}}
# With these fields in its spec, a node is seen to be dead in seconds.
QUICK_TO_FAIL = {
    "kubelet": {"config": {"nodeStatusUpdateFrequency": "2s", "nodeLeaseDurationSeconds": 8}},
    "controllerManager": {"extraArgs": {"node-monitor-grace-period": "15s", "node-monitor-period": "2s"}},
}


class Server:
    def __init__(self, slipway, connect=None, openapi=None, **config):
        """`connect` gives a socket to a port of its loopback, if that is another namespace's."""
        self.dial = connect
        self.openapi = openapi or OpenApi.current()
        self.slipway = slipway
        self.token = secrets.token_hex(16)
        stem = slipway.folder / f"server-{secrets.token_hex(2)}"
        self.log = stem.with_suffix(".log")
        config = {"apiVersion": "slipway/v1", "kind": "Server", "listen": "127.0.0.1:0", "cluster": SEALED} | config
        stem.with_suffix(".yaml").write_text(yaml.safe_dump(config))
        stem.with_suffix(".token").write_text(self.token + "\n")
        self.flags = ["--config", stem.with_suffix(".yaml"), "--admin-token-file", stem.with_suffix(".token")]
        self.admin = Client(self, self.token)
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.process = self.slipway.spawn("serve", *self.flags, stderr=log)
        said = self.process.stdout.readline()
        assert said, self.log.read_text()
        self.url = said.split()[-1]
        parts = urllib.parse.urlsplit(self.url)
        self.address = (parts.hostname, parts.port)

    def connect(self):
        connection = http.client.HTTPConnection(*self.address, timeout=900)
        connection.sock = self.dial and self.dial(self.address[1])
        return connection

    def kill(self):
        self.process.kill()
        self.process.communicate(timeout=60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is not None:
            return
        self.process.terminate()
        try:
            self.process.communicate(timeout=90)
        finally:
            self.process.kill()
        assert self.process.returncode == 0, self.log.read_text()

    def client(self, project, role="member"):
        if {"name": project} not in self.slipway.json("access", "project", "list"):
            self.slipway.run("access", "project", "create", project)
        made = self.slipway.json("access", "token", "create", "--project", project, "--role", role, "--name", role)
        return Client(self, made["token"])


class Client:
    def __init__(self, server, token):
        self.server = server
        self.token = token

    @contextlib.contextmanager
    def opened(self, method, path, body=None, headers=()):
        with contextlib.closing(self.server.connect()) as connection:
            sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
            connection.request(method, path, None if body is None else json.dumps(body), sent | dict(headers))
            yield connection.getresponse()

    def send(self, method, path, body=None, status=None, headers=()):
        """`status` is the one to insist on, or else any success."""
        with self.opened(method, path, body, headers) as response:
            text = response.read().decode()
        assert response.status == status if status else response.status < 300, f"{path}: {response.status} {text}"
        self.headers = response.headers
        kind = response.headers.get_content_type()
        value = json.loads(text) if kind == "application/json" else text
        if path.startswith(("/api/", "/healthz", "/metrics")):
            self.server.openapi.check_reply(method, path.split("?")[0], response.status, kind, [value] if text else [])
        return value

    def api(self, method, path, body=None, status=None):
        return self.send(method, "/api/v1" + path, body, status)

    def get(self, path, status=None):
        return self.api("GET", path, status=status)

    def coe(self, method, path, body=None, status=None, version="latest"):
        return self.send(method, "/v1" + path, body, status, {"OpenStack-API-Version": f"container-infra {version}"})

    def events(self, operation, after=0):
        path = f"/api/v1/operations/{operation['id']}/events"
        with self.opened("GET", f"{path}?after={after}") as response:
            for line in filter(bytes.strip, response):
                self.server.openapi.check_reply(
                    "GET", path, response.status, response.headers.get_content_type(), [json.loads(line)]
                )
                yield json.loads(line)

    def await_saying(self, operation, words):
        said = []
        for event in self.events(operation):
            said.append(f"{event.get('subject')}: {event.get('text', event)}")
            if words in said[-1]:
                return
        raise AssertionError(f"it never said {words}:\n" + "\n".join(said))

    def finish(self, operation, state="succeeded"):
        *events, last = self.events(operation)
        assert last["operation"]["state"] == state, "\n".join(f"{each['subject']}: {each['text']}" for each in events)
        return last["operation"]

    def operations(self, cluster):
        """Oldest first."""
        return self.get(f"/clusters/{cluster}/operations")["operations"][::-1]

    def await_hold(self, cluster, words):
        until(lambda: words in " ".join(self.get(f"/clusters/{cluster}")["holds"]), f"it says that {words}", 240)

    def await_operation(self, cluster, since, kind, state="succeeded"):
        """The first of that kind after the operation `since`, or with None the first of all. Returns all up to it."""

        def found():
            operations = self.operations(cluster)
            later = operations[[each["id"] for each in operations].index(since["id"]) + 1 :] if since else operations
            kinds = [each["kind"] for each in later]
            return kind in kinds and later[: kinds.index(kind) + 1]

        *earlier, last = until(found, f"a {kind} begins", 600)
        return [*earlier, self.finish(last, state)]

    def openstack(self, *arguments, code=0, login=None):
        """Debian's client."""
        login = login or [
            "--os-auth-type=admin_token",
            f"--os-token={self.token}",
            f"--os-endpoint={self.server.url}/v1",
        ]
        slipway = self.server.slipway
        argv = [*slipway.prefix, "/usr/bin/openstack", *login, "coe", *map(str, arguments)]
        environment = {name: value for name, value in slipway.env.items() if not name.startswith("OS_")}
        environment["SHELL"] = "/bin/sh"  # `cluster config` fails without one.
        result = subprocess.run(argv, env=environment, cwd=slipway.folder, capture_output=True, text=True, timeout=300)
        assert result.returncode == code, f"{arguments} exited {result.returncode}\n{result.stdout}{result.stderr}"
        return result.stdout + result.stderr


def document(name, *groups, **fields):
    groups = groups or [{"name": "control", "role": "controller"}]
    return {
        "apiVersion": "slipway/v1",
        "kind": "Cluster",
        "metadata": {"name": name},
        "spec": {"nodeGroups": list(groups)} | fields,
    }


class Served(Edited):
    """A cluster that the server has made, as the CLI sees it."""

    def __init__(self, client, name):
        self.slipway = client.server.slipway
        self.name = client.get(f"/clusters/{name}")["storeName"]
        self.reread()

    def reread(self):
        self.spec = json.loads(self.run("history", self.history()[-1]["revision"], "-o", "json").stdout)["spec"]
