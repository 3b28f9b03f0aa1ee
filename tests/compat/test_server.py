"""The released server is killed with work in hand, and the new one starts on its store.

Every reply of both is checked against the released OpenAPI document.
"""

from types import SimpleNamespace

import pytest
import yaml
from e2e.support.openapi import OpenApi
from e2e.support.server import Client, Served, Server, document

from .support import Builds, missing

CONFIG = {"tenants": {"localProvider": True}, "limits": {"operations": 1}}
CONTROL = {"name": "control", "role": "controller"}
TEMPLATE = {"name": "small", "coe": "kubernetes", "image_id": "any", "labels": {"kube_tag": "v1.34.3"}}


def released_openapi(builds):
    with Server(builds.old) as server, server.admin.opened("GET", "/api/v1/openapi.json") as response:
        return OpenApi(yaml.safe_load(response), allows_more_fields=True)


def records(client, finished):
    """All that the server keeps and that no operation under way will change."""
    return {
        "whoami": client.get("/whoami"),
        "tokens": client.get("/tokens"),
        "operations": [client.get(f"/operations/{operation['id']}") for operation in finished],
        "events": [list(client.events(operation)) for operation in finished],
        "templates": [{key: each[key] for key in [*TEMPLATE, "uuid"]} for each in templates(client)],
        "projects": client.server.slipway.json("access", "project", "list"),
    }


def templates(client):
    return client.coe("GET", "/clustertemplates/detail")["clustertemplates"]


@pytest.fixture(scope="module")
def left(tmp_path_factory):
    """What the released server left behind, and the new server."""
    with Builds(tmp_path_factory.mktemp("server")) as builds:
        openapi = released_openapi(builds)
        with Server(builds.old, openapi=openapi, **CONFIG) as server:
            red, blue = server.client("red", "admin"), server.client("blue")
            revoked = red.api("POST", "/tokens", {"name": "former"})
            red.api("DELETE", f"/tokens/{revoked['id']}")
            red.coe("POST", "/clustertemplates", TEMPLATE)
            finished = [red.finish(red.api("POST", "/clusters", {"spec": document("shop", CONTROL, {"name": "w"})}))]
            finished.append(red.finish(red.api("POST", "/clusters/shop/backups")))
            before = records(red, finished)

            running = blue.api("POST", "/clusters", {"spec": document("blog", CONTROL)})
            blue.await_saying(running, "enrolling")
            smaller = yaml.safe_load(red.get("/clusters/shop/spec")["spec"])
            smaller["spec"]["nodeGroups"][1]["count"] = 0
            queued = red.api("PUT", "/clusters/shop/spec", {"spec": smaller, "allowDelete": True, "message": "shrink"})
            assert red.get(f"/operations/{queued['id']}")["state"] == "queued"
            server.kill()
        with Server(builds.new, openapi=openapi, **CONFIG) as server:
            clients = {name: Client(server, old.token) for name, old in [("red", red), ("blue", blue)]}
            yield SimpleNamespace(
                **clients,
                revoked=Client(server, revoked["token"]),
                finished=finished,
                before=before,
                running=running,
                queued=queued,
            )


def test_projects_tokens_templates_and_operations_are_as_they_were(left):
    assert all(left.before.values())
    assert missing(left.before, records(left.red, left.finished)) == []


def test_each_token_has_the_access_that_it_had_and_no_more(left):
    assert [cluster["name"] for cluster in left.red.get("/clusters")["clusters"]] == ["shop"]
    left.blue.get("/clusters/shop", status=404)
    left.blue.get("/tokens", status=403)
    left.revoked.get("/clusters", status=401)


def test_the_order_that_was_queued_is_carried_out(left):
    left.red.finish(left.queued)
    cluster = Served(left.red, "shop")
    assert set(cluster.nodes()) == {"control-1"}
    assert cluster.history()[-1]["message"] == "shrink"
    assert [each["kind"] for each in left.red.get("/clusters/shop/backups")["backups"]].count("manual") == 1


def test_the_creation_that_was_interrupted_is_resumed(left):
    left.blue.finish(left.running)
    Served(left.blue, "blog").await_health()
    assert left.blue.get("/clusters/blog/status")["healthy"]


def test_the_released_servers_cluster_is_deleted(left):
    left.red.finish(left.red.api("DELETE", "/clusters/shop"))
    assert left.red.get("/clusters")["clusters"] == []
