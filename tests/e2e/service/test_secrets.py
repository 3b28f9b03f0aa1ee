"""A marker in every field of the spec that can hold a secret, and every place where it must not turn up."""

import base64
import json
import tarfile

import pytest
import yaml

from ..support.cli import Slipway
from ..support.editing import Edited
from ..support.server import Server, document

MARKER = "marker0"
PASSPHRASE = "correct horse battery"


def tenants_fields(mark):
    return {
        "dns": {"extraCorefile": f'template IN TXT own.test {{\n answer "own.test 60 IN TXT {mark}-dns"\n}}'},
        "etcd": {"extraArgs": {"discovery-proxy": f"http://me:{mark}-etcd@127.0.0.1:1"}},
        "containerd": {
            "config": f'[plugins."io.containerd.grpc.v1.cri".registry.configs."a.test".auth]\npassword = "{mark}-toml"'
        },
        "kubelet": {
            "extraArgs": {"manifest-url-header": f"Authorization:{mark}-flag"},
            "config": {"staticPodURLHeader": {"X-Key": [f"{mark}-config"]}},
        },
    }


def operators_fields(mark, folder):
    container = {"name": "a", "image": "absent:1", "imagePullPolicy": "Never"}
    container["env"] = [{"name": "KEY", "value": f"{mark}-pod"}]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "own"}, "spec": {"containers": [container]}}
    files = [{"path": "/etc/own.conf", "content": f"{mark}-file"}]
    chart = folder / "chart"
    (chart / "templates").mkdir(parents=True, exist_ok=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: own, version: 1.0.0}")
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {key: '{{ .Values.key }}'}}"
    (chart / "templates/secret.yaml").write_text(secret)
    return {
        "nodeGroups": [{"name": "control", "role": "controller", "files": files, "staticPods": [pod]}],
        "hooks": [{"name": "tell", "at": "afterFinish", "run": ["true", f"{mark}-hook"]}],
        "addons": [{"name": "own", "chart": {"path": str(chart)}, "values": {"key": f"{mark}-values"}}],
    }


def assert_unmarked(what, text):
    for form in MARKER, base64.b64encode(MARKER.encode()[:6]).decode():
        at = text.find(form)
        assert at < 0, f"{what}: {text[max(at - 300, 0) : at + 100]}"


def assert_store_is_unmarked(slipway):
    files = [file for file in slipway.state.rglob("*.json*") if "machines" not in file.parts]
    assert len(files) > 5
    for file in files:
        assert_unmarked(file, file.read_text())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("secrets"))
    slipway.env["SLIPWAY_PASSPHRASE"] = PASSPHRASE
    try:
        yield Edited(
            slipway, "marked", **tenants_fields(MARKER + "a"), **operators_fields(MARKER + "a", slipway.folder)
        )
    finally:
        slipway.env["SLIPWAY_PASSPHRASE"] = PASSPHRASE
        slipway.destroy_all()


def test_no_plan_or_progress_has_the_old_value_or_the_new(cluster):
    fields = tenants_fields(MARKER + "b") | operators_fields(MARKER + "b", cluster.slipway.folder)
    for form in [], ["-o", "json"]:
        plan = cluster.slipway.run("plan", "-f", cluster.file(**fields), *form)
        assert "kubelet.extraArgs.manifest-url-header" in plan.stdout
        assert_unmarked("the plan", plan.stdout + plan.stderr)
    applied = cluster.change(**fields)
    assert_unmarked("the apply", applied.stdout + applied.stderr)


def test_no_reader_gets_it_from_the_server(cluster):
    with Server(cluster.slipway) as server:
        spec = document("marked", kubernetes=cluster.spec["kubernetes"], **tenants_fields(MARKER + "c"))
        operation = server.admin.api("PUT", "/clusters/marked/spec", {"spec": spec})
        assert_store_is_unmarked(cluster.slipway)
        server.admin.finish(operation)
        reader = server.client("operator", "reader")
        events = json.dumps(list(reader.events(operation)))
        assert "kubelet.extraArgs.manifest-url-header" in events
        assert_unmarked("the events", events)
        for path in "", "/status", "/nodes", "/operations", "/backups", "/certificates":
            assert_unmarked(path, json.dumps(reader.get("/clusters/marked" + path)))
        assert_unmarked("Magnum's API", json.dumps(reader.coe("GET", "/clusters/detail")))
        assert_unmarked("the server's log", server.log.read_text())
    cluster.spec |= tenants_fields(MARKER + "c")


def test_no_support_bundle_or_agent_s_log_has_it(cluster, tmp_path):
    assert_unmarked("the agent's log", cluster.log("control-1", "agent"))
    cluster.shell("control-1", f"echo 'flag has {MARKER}a-config' >> /var/log/slipway/kubelet.log")
    cluster.run("support-bundle", "--to", tmp_path / "bundle.tar")
    with tarfile.open(tmp_path / "bundle.tar") as archive:
        texts = {member.name: archive.extractfile(member).read().decode() for member in archive}
    assert "flag has ***" in texts["marked/nodes/control-1/kubelet.log"]
    for name, text in texts.items():
        assert_unmarked(name, text)


def test_someone_with_the_store_and_no_key_can_plan_and_does_not_get_it(cluster, tmp_path):
    assert_store_is_unmarked(cluster.slipway)
    assert MARKER + "a-hook" in cluster.run("history", "1").stdout
    del cluster.slipway.env["SLIPWAY_PASSPHRASE"]
    assert cluster.steps() == []
    assert [each["name"] for each in cluster.slipway.json("list")] == ["marked"]
    assert cluster.status()["nodes"]
    printed = cluster.run("history", "1")
    assert_unmarked("the history", printed.stdout)
    assert yaml.safe_load(printed.stdout)["spec"]["kubernetes"]["version"] == cluster.spec["kubernetes"]["version"]

    cluster.slipway.env["SLIPWAY_PASSPHRASE"] = PASSPHRASE
    (tmp_path / "printed.yaml").write_text(printed.stdout)
    assert "store's key" in cluster.slipway.run("apply", "-f", tmp_path / "printed.yaml", "--yes", code=2).stderr
