"""One real cluster, driven by Debian's `openstack coe`. The tests go in order, and each needs the last."""

import base64
import json
import subprocess
from datetime import datetime, timedelta

import pytest

from ..support.addons import echo_chart, table, write
from ..support.cli import Slipway, until
from ..support.editing import budget, deployment
from ..support.server import SEALED, Served, Server

ROLE, GROUP = "magnum.openstack.org/role", "magnum.openstack.org/nodegroup"


@pytest.fixture(scope="module")
def red(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("magnum"))
    write(slipway.folder / "site.yaml", table("site", motd="hello"))
    cluster = SEALED | {"addons": [{"name": "site", "manifests": ["site.yaml"]}], "rollout": {"drainTimeout": "15s"}}
    stand_in = {"chart": {"path": str(echo_chart(slipway.folder / "echo"))}}
    magnum = {"addons": [{"name": "kube-prometheus-stack"} | stand_in]}
    try:
        with Server(slipway, cluster=cluster, magnum=magnum, tenants={"localProvider": True}) as server:
            yield server.client("red")
    finally:
        slipway.destroy_all()


def template(client, name, version, *labels):
    labels = [f"kube_tag={version}", "monitoring_enabled=true", "prometheus_adapter_enabled=false", *labels]
    labels += ["grafana_admin_passwd=hunter2", "use_podman=true"]
    flags = ["--coe=kubernetes", "--image=any", "--external-network=public", "--labels=" + ",".join(labels)]
    client.openstack("cluster", "template", "create", name, *flags)


def settle(client, status):
    def shown():
        return client.coe("GET", "/clusters/web")

    until(lambda: not shown()["status"].endswith("IN_PROGRESS"), "the cluster has settled", 600)
    assert shown()["status"] == status, shown()["status_reason"]
    return shown()


def kubelets(client):
    return {name: node["status"]["nodeInfo"]["kubeletVersion"] for name, node in Served(client, "web").nodes().items()}


def kubectl(client, *arguments, code=0):
    """With the file that `cluster config` wrote."""
    cluster = Served(client, "web")
    program = next(each for each in cluster.record["assets"]["programs"] if each["name"] == "kubectl")
    argv = [cluster.folder / "assets" / program["sha256"] / "kubectl", "--kubeconfig=config", *arguments]
    result = subprocess.run(
        argv, cwd=cluster.slipway.folder, env=cluster.slipway.env, capture_output=True, text=True, timeout=60
    )
    assert result.returncode == code, result.stderr
    return result.stdout


def test_a_creation_goes_on_after_the_server_is_killed(red):
    template(red, "old", "v1.33.4")
    red.openstack("cluster", "create", "web", "--cluster-template=old", "--node-count=2")
    (creation,) = red.operations("web")
    red.await_saying(creation, "enrolling")
    red.server.kill()
    red.server.start()
    assert "use_podman has no effect" in settle(red, "CREATE_COMPLETE")["status_reason"]
    assert "resumed after an interruption" in [event.get("text") for event in red.events(creation)]
    until(lambda: red.coe("GET", "/clusters/web")["health_status"] == "HEALTHY", "it is seen to be healthy")
    shown = json.loads(red.openstack("cluster", "show", "web", "-f", "json"))
    assert (shown["coe_version"], shown["master_count"], len(shown["node_addresses"])) == ("v1.33.4", 1, 2)
    assert shown["health_status_reason"]["default-worker-2.Ready"] == "True"
    assert "CREATE_COMPLETE" in red.openstack("cluster", "list")


def test_cluster_config_gives_a_way_in_to_what_the_labels_and_the_operator_asked_for(red):
    red.openstack("cluster", "config", "web")
    nodes = json.loads(kubectl(red, "get", "nodes", "-o", "json"))["items"]
    marks = [(node["metadata"]["labels"][ROLE], node["metadata"]["labels"][GROUP]) for node in nodes]
    assert marks == [("master", "default-master"), ("worker", "default-worker"), ("worker", "default-worker")]
    assert kubectl(red, "get", "configmap", "site", "-o", "jsonpath={.data.motd}") == "hello"
    values = json.loads(kubectl(red, "-n", "monitoring", "get", "configmap", "echo", "-o", "jsonpath={.data.values}"))
    assert values["grafana"]["adminPassword"] == "hunter2"
    assert "hunter2" not in json.dumps([Served(red, "web").spec, red.get("/clusters/web/spec")])
    authority = json.loads(kubectl(red, "config", "view", "--raw", "-o", "json"))["clusters"][0]["cluster"]
    assert base64.b64decode(authority["certificate-authority-data"]).decode() in red.openstack("ca", "show", "web")
    red.coe("POST", "/certificates", {"cluster_uuid": "web", "csr": "not one"}, 400)


def test_credentials_are_in_the_callers_name_and_end_with_its_token(red):
    slipway, cluster = red.server.slipway, Served(red, "web")
    token = slipway.json("access", "token", "create", "--project=red", "--name=kim", "--ttl=10m")
    kim = type(red)(red.server, token["token"])
    kim.openstack("cluster", "config", "web", "--force")
    who = json.loads(kubectl(kim, "auth", "whoami", "-o", "json"))["status"]["userInfo"]
    assert (who["username"], "system:masters" in who["groups"]) == ("kim", False)
    kim.api("POST", "/clusters/web/kubeconfigs", {"groups": ["system:masters"]}, 400)
    (slipway.folder / "native").write_text(kim.api("POST", "/clusters/web/kubeconfigs", {"ttl": "365d"})["kubeconfig"])

    def own():
        return [each for each in slipway.json("-c", cluster.name, "kubeconfig", "list") if each["user"] == "kim"]

    ends = [datetime.fromisoformat(each["expires"]) - datetime.fromisoformat(token["expires"]) for each in own()]
    assert [abs(end) < timedelta(seconds=30) for end in ends] == [True, True]
    for file in "config", "native":
        kubectl(kim, "get", "secrets", f"--kubeconfig={file}")
    slipway.run("access", "token", "revoke", token["id"])
    for file in "config", "native":
        kubectl(red, "get", "secrets", f"--kubeconfig={file}", code=1)
    assert [each["state"] for each in own()] == ["revoked", "revoked"]
    red.openstack("cluster", "config", "web", "--force")
    kubectl(red, "get", "secrets")


def test_what_the_client_shows_can_be_imported(red, tmp_path):
    cluster = red.openstack("cluster", "show", "web", "-f", "yaml")
    template = red.coe("GET", "/clusters/web")["cluster_template_id"]
    (tmp_path / "cluster.yaml").write_text(cluster)
    (tmp_path / "template.json").write_text(red.openstack("cluster", "template", "show", template, "-f", "json"))
    spec = red.server.slipway.json("import", "magnum", tmp_path)["spec"]["spec"]
    assert (spec["kubernetes"]["version"], [group["count"] for group in spec["nodeGroups"]]) == ("1.33.4", [1, 2])


def test_a_resize_removes_the_node_that_is_named_and_apply_does_not_bring_it_back(red):
    red.coe("POST", "/clusters/web/actions/resize", {"node_count": 1, "nodes_to_remove": ["default-master-1"]}, 400)
    red.openstack("cluster", "resize", "web", 1, "--nodes-to-remove=default-worker-1")
    assert settle(red, "UPDATE_COMPLETE")["node_count"] == 1
    assert set(kubelets(red)) == {"default-master-1", "default-worker-2"}
    assert Served(red, "web").steps() == []


@pytest.mark.slow
def test_an_upgrade_that_fails_leaves_room_for_a_resize_and_a_corrected_upgrade(red):
    cluster = Served(red, "web")
    cluster.load_toolbox()
    cluster.create(deployment("pinned", 1), budget("pinned", minAvailable=1))
    cluster.kubectl("rollout", "status", "deployment/pinned", "--timeout=120s")
    template(red, "new", "v1.34.3")
    red.openstack("cluster", "upgrade", "web", "new")
    assert "busy" in red.coe("POST", "/clusters/web/actions/resize", {"node_count": 2}, 409)["errors"][0]["title"]
    assert "disruption budget" in settle(red, "UPDATE_FAILED")["faults"]["cluster"]

    red.openstack("nodegroup", "create", "web", "extra", "--node-count=1", "--role=batch")
    settle(red, "UPDATE_COMPLETE")
    assert kubelets(red) == {"default-master-1": "v1.34.3", "default-worker-2": "v1.33.4", "extra-1": "v1.34.3"}
    assert cluster.nodes()["extra-1"]["metadata"]["labels"][ROLE] == "batch"

    cluster.kubectl("delete", "poddisruptionbudget,deployment", "pinned")
    red.openstack("cluster", "upgrade", "web", "new")
    assert settle(red, "UPDATE_COMPLETE")["coe_version"] == "v1.34.3"
    assert set(kubelets(red).values()) == {"v1.34.3"}


@pytest.mark.slow
def test_node_groups_are_listed_bounded_and_deleted(red):
    listed = json.loads(red.openstack("nodegroup", "list", "web", "-f", "json"))
    assert [(group["name"], group["role"]) for group in listed] == [
        ("default-master", "master"),
        ("default-worker", "worker"),
        ("extra", "batch"),
    ]
    red.coe("PATCH", "/clusters/web/nodegroups/extra", [{"op": "replace", "path": "/max_node_count", "value": 1}], 202)
    settle(red, "UPDATE_COMPLETE")
    red.coe("POST", "/clusters/web/actions/resize", {"node_count": 2, "nodegroup": listed[2]["uuid"]}, 400)
    red.coe("DELETE", "/clusters/web/nodegroups/default-worker", status=400)
    red.openstack("nodegroup", "delete", "web", "extra")
    settle(red, "UPDATE_COMPLETE")
    assert set(kubelets(red)) == {"default-master-1", "default-worker-2"}


def test_after_a_flag_that_no_apiserver_takes_the_cluster_can_still_be_resized(red):
    template(red, "broken", "v1.34.3", "kubeapi_options=--no-such-flag=1")
    red.openstack("cluster", "upgrade", "web", "broken")
    assert "no-such-flag" in settle(red, "UPDATE_FAILED")["status_reason"]
    red.openstack("cluster", "update", "web", "replace", "node_count=0")
    assert settle(red, "UPDATE_COMPLETE")["node_addresses"] == []


@pytest.mark.slow
def test_rotating_the_authority_ends_the_old_credentials(red):
    red.openstack("ca", "rotate", "web")
    settle(red, "UPDATE_COMPLETE")
    kubectl(red, "get", "nodes", code=1)
    red.openstack("cluster", "config", "web", "--force")
    assert "default-master-1" in kubectl(red, "get", "nodes")


def test_after_a_failed_upgrade_it_is_deleted_with_its_machines(red):
    red.coe("POST", "/clusters/web/actions/upgrade", {"cluster_template": "broken"}, 202)
    settle(red, "UPDATE_FAILED")
    folder = Served(red, "web").folder
    red.openstack("cluster", "delete", "web")
    until(lambda: not red.coe("GET", "/clusters")["clusters"], "the cluster is gone", 180)
    assert not folder.exists()
    assert red.server.slipway.json("list") == []
