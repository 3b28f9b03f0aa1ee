"""Who may do what, and what a server refuses. No machine is made."""

import contextlib
import http.client
import json
import re
import socket
import ssl
import subprocess

import pytest
import yaml

from ..support.cli import REPOSITORY, until
from ..support.openapi import OpenApi
from ..support.server import Client, Server, document


def create(client, name, **fields):
    return client.finish(client.api("POST", "/clusters", {"spec": document(name, **fields)}), "refused")


def routes():
    for path, route in OpenApi.current().document["paths"].items():
        for method in route.keys() - {"parameters"}:
            yield method.upper(), path, route[method]["description"].split()[-1].strip(".")


def test_the_document_describes_every_native_route_and_is_served(barren):
    sources = "".join(file.read_text() for file in (REPOSITORY / "src/frontends/server/native").glob("*.cpp"))
    built = set(re.findall(r'\{"([A-Z]+)", "(/(?:api|healthz|metrics)[^"]*)"', sources))
    assert built == {(method, path) for method, path, _ in routes()}
    assert Client(barren, "").get("/openapi.json") == OpenApi.current().document


def test_each_route_needs_the_role_that_the_document_says(barren):
    ranks = ["Anyone", "Reader", "Member", "Admin", "operator"]
    clients = [Client(barren, ""), *(barren.client("red", role) for role in ["reader", "member", "admin"])]
    for method, pattern, least in routes():
        for rank, client in enumerate(clients):
            with client.opened(method, re.sub(r"{\w+}", "none", pattern), {}) as response:
                assert (response.status in (401, 403)) == (rank < ranks.index(least)), (method, pattern, rank)
    assert "slipway_server_requests_total" in barren.admin.send("GET", "/metrics")
    assert clients[0].send("GET", "/healthz")["healthy"]


def test_tokens_are_stored_hashed_and_end_when_revoked_or_expired(barren):
    admin = barren.client("red", "admin")
    made = admin.api("POST", "/tokens", {"name": "ci", "role": "reader"})
    brief = Client(barren, admin.api("POST", "/tokens", {"ttl": "1s"})["token"])
    assert Client(barren, made["token"]).get("/whoami")["user"] == "ci"
    for file in barren.slipway.state.rglob("*.json"):
        assert made["token"].split("_")[-1] not in file.read_text()
    admin.api("POST", "/tokens", {"project": "operator"}, 403)
    blue = barren.client("blue", "admin")
    assert [token["project"] for token in blue.get("/tokens")["tokens"]] == ["blue"]
    blue.api("DELETE", f"/tokens/{made['id']}", status=404)
    Client(barren, made["token"][:-1] + "x").get("/whoami", 401)

    admin.api("DELETE", f"/tokens/{made['id']}")
    barren.slipway.run("access", "project", "remove", "blue", "--yes")
    for ended in [Client(barren, made["token"]), brief, blue]:

        def is_refused(client=ended):
            with client.opened("GET", "/api/v1/whoami") as response:
                return response.status == 401

        until(is_refused, "the token stops working")


def test_two_projects_use_one_name_and_neither_sees_nor_names_the_others(barren):
    red, blue = barren.client("red"), barren.client("blue")
    reds = create(red, "web")
    stored = red.get("/clusters/web")["storeName"]
    for name in ["web", reds["cluster"]["id"], stored, "web?project=red", "..%2Fweb"]:
        for method in ["GET", "DELETE"]:
            assert "there is no cluster" in blue.api(method, f"/clusters/{name}", status=404)["error"]
            blue.coe(method, f"/clusters/{name}", status=404)
    blue.get(f"/operations/{reds['id']}", 404)
    blue.get(f"/operations/{reds['id']}/events", 404)
    assert blue.get("/clusters?project=red")["total"] == 0
    blue.coe("GET", "/stats?project_id=red", status=403)

    blues = create(blue, "web")
    create(blue, stored)
    assert red.get("/clusters/web")["id"] == reds["cluster"]["id"] != blues["cluster"]["id"]
    assert "exists" in red.api("POST", "/clusters", {"spec": document("WEB")}, 409)["error"]
    assert barren.admin.get("/clusters")["total"] == 3
    assert barren.admin.get("/clusters/web?project=blue")["id"] == blues["cluster"]["id"]
    assert "still has the cluster web" in barren.slipway.run("access", "project", "remove", "red", "-y", code=2).stderr
    red.finish(red.api("DELETE", "/clusters/web"))
    red.get("/clusters/web", 404)
    assert blue.get("/clusters/web")["state"] == "failed"


def addon(**fields):
    return {"addons": [{"name": "mine", "catalog": "nats"} | fields]}


RESERVED = [
    {"hooks": [{"name": "mine", "at": "afterFinish", "run": ["touch", "reached"]}]},
    {"hooks": None},
    {"provider": {"ssh": {"identityFile": "key"}}},
    {"provider": None},
    {"assets": {"source": "http://127.0.0.1:9/"}},
    {"httpProxy": {"url": "http://127.0.0.1:9"}},
    {"registries": [{"host": "127.0.0.1:9"}]},
    {"trustedCAs": ["site.yaml"]},
    {"backup": {"to": "s3://bucket"}},
    {"security": {"audit": {"policyFile": "site.yaml"}}},
    {"security": {"oidc": {"issuerURL": "https://127.0.0.1:9", "clientID": "a", "caFile": "site.yaml"}}},
    {"nodeGroups": [{"name": "control", "role": "controller", "hosts": [{"name": "a", "address": "127.0.0.1"}]}]},
    {"nodeGroups": [{"name": "control", "role": "controller", "staticPods": ["site.yaml"]}]},
    {"nodeGroups": [{"name": "control", "role": "controller", "files": [{"path": "/a", "url": "file:///site.yaml"}]}]},
    addon(manifests=["site.yaml"]),
    addon(chart={"url": "http://127.0.0.1:9/a.tgz"}),
    addon(channel="site.yaml"),
    addon(name="Site"),
    addon(values={"a": {"$env": "HOME"}}),
    addon(values={"a": [{"$join": ["b", {"$file": "site.yaml"}]}]}),
    addon(values={"a": {"$sops": "site.yaml", "key": "kind"}}),
    addon(values={"a": {"$secret": "cloud"}}),
    addon(values={"global": {"slipway": []}}),
]


def test_a_tenants_spec_cannot_name_what_is_the_servers(barren):
    red = barren.client("red")
    create(red, "old")
    for fields in RESERVED:
        for method, path, name in [
            ("POST", "/clusters", "new"),
            ("POST", "/plans", "new"),
            ("PUT", "/clusters/old/spec", "old"),
        ]:
            assert "operator" in red.api(method, path, {"spec": document(name, **fields)}, 403)["error"], fields
    merged = "x-a: &a {hooks: []}\nmetadata: {name: new}\nspec:\n  <<: *a\n"
    assert "spec.hooks" in red.api("POST", "/clusters", {"spec": merged}, 403)["error"]
    assert red.get("/clusters")["total"] == 1


def test_the_operators_fields_are_hidden_and_outlast_a_tenants_edit(barren):
    red = barren.client("red")
    create(red, "web")
    shown = red.get("/clusters/web/spec")["spec"]
    assert yaml.safe_load(shown)["metadata"]["name"] == "web"
    assert not re.search("operators/own|site|missing.bundle|provider", shown)
    edited = yaml.safe_load(shown)
    edited["spec"] |= {"addons": None, "dns": {"domain": "edited.example"}}
    saved_on_windows = "\ufeff" + yaml.safe_dump(edited).replace("\n", "\r\n")
    red.finish(red.api("PUT", "/clusters/web/spec", {"spec": saved_on_windows}), "refused")
    (tenancy,) = barren.slipway.state.glob("service/clusters/*.json")
    ordered = json.loads(json.loads(tenancy.read_text())["content"]["order"]["specs"][0])["cluster"]["spec"]
    assert (ordered["dns"]["domain"], ordered["addons"][0]["name"]) == ("edited.example", "site")
    assert ordered["hooks"][0]["name"] == "audit"
    mistaken = red.api("PUT", "/clusters/web/spec", {"spec": shown.replace("nodeGroups", "nodeGroup")}, 400)["error"]
    assert re.search(r'spec:\d+:3: unknown field "nodeGroup".*did you mean', mistaken)


def test_quotas_and_sizes_are_held_to_and_lists_are_paged(barren):
    red = barren.client("red")
    groups = [{"name": "control", "role": "controller"}, {"name": "many", "autoscale": {"max": 5}}]
    assert "allows 5" in red.api("POST", "/clusters", {"spec": document("big", *groups)}, 403)["error"]
    for name in ["b", "a-1", "a"]:
        create(red, name)
    assert "quota of 3" in red.api("POST", "/clusters", {"spec": document("c")}, 403)["error"]
    red.coe("POST", "/quotas", {"project_id": "red", "hard_limit": 9}, 403)
    barren.admin.openstack("quotas", "create", "--project-id=red", "--resource=Cluster", "--hard-limit=4")
    assert re.search(r"hard_limit +\| 4", red.openstack("quotas", "show", "--project-id=red", "--resource=Cluster"))
    create(red, "c")
    first = red.get("/clusters?limit=3")
    rest = red.get(f"/clusters?limit=3&after={first['next']}")
    assert [each["name"] for each in first["clusters"] + rest["clusters"]] == ["a", "a-1", "b", "c"]
    assert rest["next"] is None

    page = red.coe("GET", "/clusters?limit=3&sort_key=name&sort_dir=desc")
    assert [each["name"] for each in page["clusters"]] == ["c", "b", "a-1"]
    last = red.coe("GET", page["next"].split("/v1")[1])
    assert ([each["name"] for each in last["clusters"]], last.get("next")) == (["a"], None)
    assert red.coe("GET", "/stats") == {"clusters": 4, "nodes": 4}


def test_tenants_get_local_machines_only_if_the_operator_allows_it(slipway):
    with Server(slipway) as server:
        for path in ["/clusters", "/plans"]:
            assert (
                "no security boundary"
                in server.client("red").api("POST", path, {"spec": document("web")}, 403)["error"]
            )


def exchange(server, sent):
    with socket.create_connection(server.address, timeout=60) as connection:
        connection.sendall(sent)
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response.status, json.loads(response.read())["error"]


def test_large_slow_malformed_and_excess_requests_are_told_why(barren):
    start = b"POST /api/v1/clusters HTTP/1.1\r\n"
    assert exchange(barren, start + b"Content-Length: 50001\r\n\r\n") == (
        413,
        "a request's body takes at most 50000 bytes",
    )
    assert exchange(barren, start + b"Transfer-Encoding: chunked\r\n\r\nffff\r\n" + b"x" * 65535)[0] == 413
    assert exchange(barren, start + b"X: " + b"x" * 70_000 + b"\r\n\r\n")[0] == 431
    assert exchange(barren, start + b"Content-Length: 9\r\n\r\n{") == (408, "a request must arrive whole within 1s")
    assert exchange(barren, b"\x16\x03\x01 hello\r\n\r\n")[0] == 400
    assert exchange(barren, b"PUT /healthz HTTP/1.1\r\n\r\n") == (405, "this route takes GET")
    assert 'did you mean "spec"' in barren.admin.api("POST", "/clusters", {"spce": ""}, 400)["error"]
    with contextlib.ExitStack() as idle:
        for _ in range(8):
            idle.enter_context(socket.create_connection(barren.address, timeout=60))
        assert exchange(barren, b"GET /none HTTP/1.1\r\n\r\n") == (
            503,
            "the server takes at most 8 connections at once",
        )
    until(lambda: exchange(barren, b"GET /none HTTP/1.1\r\n\r\n")[0] == 404, "it serves again")


def test_any_address_but_loopback_needs_tls(slipway):
    assert "tls.certFile" in slipway.run("serve", "--listen", "192.0.2.1:9511", code=2).stderr
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt -subj /CN=own"
    argv = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(argv, cwd=slipway.folder, check=True, capture_output=True, timeout=60)
    with Server(slipway, tls={"certFile": "tls.crt", "keyFile": "tls.key"}) as server:
        trust = ssl.create_default_context(cafile=slipway.folder / "tls.crt")
        server.connect = lambda: http.client.HTTPSConnection(*server.address, context=trust, timeout=60)
        assert server.admin.send("GET", "/")["versions"][0]["links"][0]["href"] == server.url + "/v1/"
        assert server.url.startswith("https://")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("tenants: {localProvder: true}", 'did you mean "localProvider"'),
        ("cluster: {dns: {domian: a}}", 'did you mean "domain"'),
        ("keystone: {url: 'http://192.0.2.1:5000'}", "must be https"),
        ("tls: {certFile: none, keyFile: none}", "No such file"),
        ("magnum: {labels: {monitoring_enabled: perhaps}}", "true or false"),
    ],
)
def test_a_mistake_in_the_config_stops_the_server_at_once(slipway, config, words):
    file = f"apiVersion: slipway/v1\nkind: Server\nlisten: 127.0.0.1:0\n{config}"
    assert words in slipway.run("serve", "--config", "-", stdin=file, code=2).stderr


def test_versions_are_discovered_and_held_to(barren):
    red = barren.client("red")
    (version,) = Client(barren, "").send("GET", "/")["versions"]
    assert (version["min_version"], version["max_version"]) == ("1.1", "1.11")
    red.send("GET", "/v1/clusters")
    assert red.headers["OpenStack-API-Version"] == "container-infra 1.1"
    red.coe("GET", "/clusters", status=406, version="1.12")
    assert "1.7" in red.coe("POST", "/clusters/a/actions/resize", {}, 406, "1.6")["errors"][0]["title"]
    red.coe("POST", "/clusters", {"cluster_template_id": "a", "node_count": 0}, 406, "1.9")


def test_templates_are_a_projects_own_keep_passwords_apart_and_report_what_has_no_effect(barren):
    red, blue = barren.client("red"), barren.client("blue")
    labels = {"grafana_admin_passwd": "hunter2", "monitoring_enabled": True, "tiller_enabled": "true", "kube_tga": "v1"}
    fields = {"name": "small", "coe": "kubernetes", "labels": labels, "https_proxy": "http://ann:swordfish@127.0.0.1:9"}
    made = red.coe("POST", "/clustertemplates", fields)
    assert "Tiller" in " ".join(made["warnings"]) and "did you mean kube_tag" in " ".join(made["warnings"])
    blue.coe("GET", f"/clustertemplates/{made['uuid']}", status=404)
    blue.coe("POST", "/clusters", {"cluster_template_id": made["uuid"]}, 400)
    red.coe("POST", "/clustertemplates", fields | {"public": True}, 403)
    red.coe("POST", "/clustertemplates", fields | {"labels": {"helm_client_url": "http://127.0.0.1:9/helm"}}, 403)

    red.openstack("cluster", "template", "update", "small", "replace", "labels/kube_tag=v1.33.4", "tags=a,b")
    red.coe("POST", "/clusters", {"name": "Web_1", "cluster_template_id": "small"}, 202)
    until(lambda: red.coe("GET", "/clusters/Web_1")["status"] == "CREATE_FAILED", "the creation has failed")
    shown = red.coe("GET", "/clusters/Web_1")
    assert shown["coe_version"] == "v1.33.4" and "missing.bundle" in shown["faults"]["cluster"]
    assert "tiller_enabled has no effect" in shown["status_reason"]
    everything = json.dumps([made, shown]) + "".join(
        file.read_text() for file in barren.slipway.state.glob("service/*/*.json")
    )
    assert not re.search("hunter2|swordfish", everything)
    assert len(list(barren.slipway.state.glob(f"clusters/{shown['stack_id']}/secrets/values/magnum-*"))) == 2

    assert "referenced" in red.openstack("cluster", "template", "delete", "small")
    red.coe("PATCH", "/clustertemplates/small", [{"op": "remove", "path": "/labels/kube_tag"}], 400)
    red.coe("DELETE", "/clusters/Web_1", status=204)
    until(lambda: not red.coe("GET", "/clusters")["clusters"], "the cluster is gone")
    red.openstack("cluster", "template", "update", "small", "replace", "labels=kube_tag=v1.34.3,note=it's")
    assert red.coe("GET", "/clustertemplates/small")["labels"] == {"kube_tag": "v1.34.3", "note": "it's"}
    red.coe("DELETE", "/clustertemplates/small", status=204)
    assert not list(barren.slipway.state.glob("clusters/*/secrets"))
