"""What a server keeps from its tenants. No machine is made, and no cloud is asked."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ..support.cli import Slipway
from ..support.server import Server, document

COMMON = {"access": {"ssh": ["192.0.2.1"]}, "machine": {"type": "small", "image": "usual"}, "program": "/absent"}
CLOUDS = {
    "hetzner": COMMON
    | {"region": "eu-central", "zones": ["fsn1"], "access": {"ssh": ["192.0.2.1"], "api": ["0.0.0.0/0"]}},
    "gce": COMMON | {"region": "europe-west1", "zones": ["europe-west1-b"], "project": "operators-own"},
}


@pytest.fixture
def serve(tmp_path):
    """Its creations fail at once, for want of their programs."""

    def start(cloud, **config):
        cluster = {"provider": {cloud: CLOUDS[cloud]}, "assets": {"source": "missing.bundle"}}
        return Server(Slipway(tmp_path), cluster=cluster, **config)

    for name in "operator", "red":
        (tmp_path / name).write_text(f"token of {name}")
    return start


def create(client, name, status=None, **machine):
    group = {"name": "control", "role": "controller"} | ({"machine": machine} if machine else {})
    return client.api("POST", "/clusters", {"spec": document(name, group)}, status)


def secrets_of(client, name):
    folder = client.server.slipway.state / "clusters" / client.get(f"/clusters/{name}")["storeName"]
    files = folder.glob("secrets/values/*")
    return {file.name.split(".")[0]: json.loads(file.read_text())["content"]["base64"] for file in files}


def test_a_tenant_gets_its_project_s_credential_and_only_those_of_the_operator_s_that_are_shared(serve):
    config = {
        "secrets": {"hetzner-token": "operator", "registry": "operator", "proxy": "operator"},
        "tenants": {"secrets": ["proxy"]},
        "projects": {"red": {"secrets": {"hetzner-token": "red"}}},
    }
    with serve("hetzner", **config) as server:
        red, blue = server.client("red"), server.client("blue")
        assert "needs the secret hetzner-token" in create(blue, "web", 403)["error"]
        for client in red, server.admin:
            list(client.events(create(client, "web" if client is red else "own")))
        own, operators = secrets_of(red, "web"), secrets_of(server.admin, "own")
        assert own.keys() == {"hetzner-token", "proxy"}
        assert operators.keys() == config["secrets"].keys()
        assert own["hetzner-token"] != operators["hetzner-token"]


def test_a_tenant_on_gce_needs_a_project_of_its_own_and_boots_only_listed_images(serve):
    projects = {"red": {"provider": {"gce": {"project": "reds-own"}}}}
    with serve("gce", projects=projects, tenants={"images": ["public/debian"]}) as server:
        red = server.client("red")
        assert "every disk in its GCE project" in create(server.client("blue"), "web", 403)["error"]
        assert "it offers public/debian, usual" in create(red, "web", 403, image="operators-own/private")["error"]
        list(red.events(create(red, "web", image="public/debian")))


def test_ten_specs_of_open_brackets_at_once_take_little_memory(tmp_path):
    texts = ["a: " + "[" * 1_000_000, "a: " + '["]",' * 190_000]
    with Server(Slipway(tmp_path)) as server, ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda text: server.admin.api("POST", "/clusters", {"spec": text}, 400), texts * 5))
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        assert int(status.split("VmHWM:")[1].split()[0]) < 300 << 10
