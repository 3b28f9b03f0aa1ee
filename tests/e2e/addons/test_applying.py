import json
import subprocess

import yaml

from ..support.addons import chart, definition, echo_chart, job, table, thing, write
from ..support.editing import deployment

HOOK = "helm.sh/hook"


def writes(cluster):
    """How many the API has served for the kinds that these add-ons and their records have."""
    lines = cluster.kubectl("get", "--raw", "/metrics").stdout.splitlines()
    kinds = [f'resource="{kind}"' for kind in ("configmaps", "secrets", "widgets", "clusterrolebindings")]
    verbs = [f'verb="{verb}"' for verb in ("APPLY", "PATCH", "PUT", "POST", "DELETE")]
    counted = [line for line in lines if line.startswith("apiserver_request_total") and any(k in line for k in kinds)]
    return sum(int(line.split()[-1]) for line in counted if any(verb in line for verb in verbs))


def test_a_new_cluster_comes_with_its_add_on_and_what_was_generated_is_kept(cluster, tmp_path):
    values = json.loads(cluster.get("configmap", "echo", "-n", "first")["data"]["values"])
    assert (values["name"], len(values["password"])) == ("platform", 32)
    for part in "certificate", "ca":
        (tmp_path / part).write_text(values[part])
    assert values["ca"] == cluster.get("configmap", "kube-root-ca.crt")["data"]["ca.crt"]
    verify = ["openssl", "verify", "-CAfile", tmp_path / "ca", "-verify_hostname", "first.first.svc", "-purpose"]
    assert subprocess.run([*verify, "sslserver", tmp_path / "certificate"], check=False).returncode == 0
    assert subprocess.run([*verify, "sslclient", tmp_path / "certificate"], check=False).returncode != 0

    same = {"password": {"$password": "first"}}
    cluster.install({"name": "second", "chart": {"path": echo_chart(tmp_path / "second")}, "values": same})
    assert json.loads(cluster.get("configmap", "echo")["data"]["values"]) == {"password": values["password"]}
    assert values["password"] not in cluster.run("addon", "render", "second").stdout
    assert values["password"] in cluster.run("addon", "render", "second", "--show-secrets").stdout


def test_definitions_come_first_then_each_add_on_waits_for_those_before_it(cluster, tmp_path):
    widget = thing("Widget", "one", "example.test/v1", spec={"size": 1})
    base = write(tmp_path / "base.yaml", widget, deployment("web", 1), definition("Widget"))
    user = write(tmp_path / "user.yaml", widget | {"metadata": {"name": "two"}}, table("settings", a="1"))
    addons = [{"name": "a-user", "manifests": [user], "after": ["base"]}, {"name": "base", "manifests": [base]}]
    assert cluster.steps(**cluster.having(*addons)) == ["apply-addon base", "apply-addon a-user"]

    said = cluster.install(*addons)

    assert said.index("add-on base: ready") < said.index("add-on a-user: applying")
    assert cluster.get("deployment", "web")["status"]["availableReplicas"] == 1
    assert {name: addon["objects"] for name, addon in cluster.listed().items()} == {"first": 1, "base": 3, "a-user": 2}
    before = writes(cluster)
    assert "no steps" in cluster.install(*addons)
    assert writes(cluster) == before

    # Conditions that are null are none, and one that is false is waited for.
    for size, conditions, code in (2, None, 0), (3, [{"type": "Ready", "status": "False", "message": "no parts"}], 1):
        patch = json.dumps([{"op": "add", "path": "/status", "value": {"conditions": conditions}}])
        cluster.kubectl("patch", "widget", "two", "--type=json", "-p", patch)
        write(tmp_path / "user.yaml", widget | {"metadata": {"name": "two"}, "spec": {"size": size}})
        said = cluster.attempt(code=code, **cluster.having(addons[0] | {"timeout": "2s"}, addons[1]))
    assert "Widget default/two: no parts" in said
    assert writes(cluster) > before


def test_hooks_run_in_order_once_a_revision_and_a_chart_renders_only_for_new_inputs(cluster, tmp_path):
    def hook(name, event, weight):
        notes = {HOOK: event, HOOK + "-weight": weight}
        return thing("ConfigMap", name, metadata={"annotations": notes})

    seen = """
apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data:
  random: {{ randAlphaNum 12 | quote }}
  version: {{ .Capabilities.KubeVersion.Version }}
  gadgets: {{ .Capabilities.APIVersions.Has "example.test/v1/Gadget" | quote }}
  found: {{ (lookup "v1" "Namespace" "" "first").metadata.name }}
  upgrade: {{ .Release.IsUpgrade | quote }}
"""
    templates = {"a": hook("late", "pre-install", "5"), "b": hook("early", "pre-install", "-1"), "seen": seen}
    templates |= {"c": job("migrate", "true", **{HOOK: "post-install,post-upgrade"}), "t": hook("test", "test", "0")}
    addon = {"name": "app", "chart": {"path": chart(tmp_path / "app", **templates)}}
    cluster.install(addon)

    order = ["early", "late", "seen"]
    assert sorted(order, key=lambda name: int(cluster.get("cm", name)["metadata"]["resourceVersion"])) == order
    assert not cluster.has("configmap", "test")
    first, run = cluster.get("configmap", "seen")["data"], cluster.get("job", "migrate")
    expected = {"version": "v1.34.3", "gadgets": "false", "found": "first", "upgrade": "false"}
    assert first == expected | {"random": first["random"]}
    assert run["status"]["succeeded"] == 1

    cluster.kubectl("delete", "configmap", "seen")
    cluster.install(addon)
    assert cluster.get("configmap", "seen")["data"] == first
    assert cluster.get("job", "migrate")["metadata"]["uid"] == run["metadata"]["uid"]

    gadgets = {"name": "gadgets", "manifests": [write(tmp_path / "gadgets.yaml", definition("Gadget"))]}
    cluster.install(addon | {"after": ["gadgets"]}, gadgets)
    second = cluster.get("configmap", "seen")["data"]
    assert (second["gadgets"], second["upgrade"], cluster.listed()["app"]["revision"]) == ("true", "true", 2)
    assert cluster.get("job", "migrate")["metadata"]["uid"] != run["metadata"]["uid"]


def test_a_plan_shows_fields_and_hides_secrets_and_a_saved_one_can_go_stale(cluster, tmp_path):
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: {{ .Values.word }}}}"
    url = "{apiVersion: v1, kind: ConfigMap, metadata: {name: url}, data: {url: {{ .Values.url }}, a: {{ .Values.a }}}}"
    path = chart(tmp_path / "app", secret=secret, url=url)
    values = {"word": "plain-one", "a": "x", "url": {"$join": ["db://", {"$secret": "word"}]}}
    cluster.run("secret", "set", "word", stdin="hunter-one")
    cluster.install({"name": "app", "chart": {"path": path}, "values": values})
    cluster.run("secret", "set", "word", stdin="hunter-two")
    edit = cluster.having({"name": "app", "chart": {"path": path}, "values": values | {"word": "plain-two", "a": "z"}})

    text = cluster.run("plan", "-f", cluster.file(**edit), "--out", tmp_path / "plan").stdout

    assert "~ Secret default/login" in text
    assert 'data.a: "x" -> "z"' in text
    assert "data.url: (hidden)" in text
    assert not any(word in text for word in ("hunter", "plain", "cGxhaW4"))
    write(tmp_path / "app/values.yaml", {"unused": 1})
    assert "no longer as it was" in cluster.run("apply", "--plan", tmp_path / "plan", code=2).stderr
    (tmp_path / "app/values.yaml").unlink()
    cluster.run("apply", "--plan", tmp_path / "plan")
    assert cluster.get("configmap", "url")["data"] == {"url": "db://hunter-two", "a": "z"}


def test_a_rollback_needs_none_of_the_old_files(cluster, tmp_path):
    for value in "old", "new":
        cluster.install({"name": "app", "manifests": [write(tmp_path / "app.yaml", table("settings", a=value))]})
    cluster.run("rollback", cluster.history()[-1]["revision"] - 1, "--yes")
    assert cluster.get("configmap", "settings")["data"] == {"a": "old"}
    assert yaml.safe_load(cluster.run("addon", "render", "app").stdout)["data"] == {"a": "old"}


def test_two_add_ons_cannot_give_one_object(cluster, tmp_path):
    file = write(tmp_path / "app.yaml", table("settings"))
    said = cluster.attempt(code=2, **cluster.having(*({"name": name, "manifests": [file]} for name in "ab")))
    assert "add-on b gives ConfigMap default/settings, and so does a" in said
    assert not cluster.has("configmap", "settings")
