from ..support.addons import chart, definition, job, table, thing, write
from ..support.cli import until
from ..support.editing import deployment

CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}


def test_what_may_hold_data_stays_until_it_is_purged(cluster, tmp_path):
    precious = [thing("PersistentVolumeClaim", "data", spec=CLAIM), definition("Keepsake")]
    precious.append(thing("ConfigMap", "asks", metadata={"annotations": {"helm.sh/resource-policy": "keep"}}))
    cluster.kubectl("create", "configmap", "theirs")
    file = write(tmp_path / "app.yaml", table("stays"), table("goes"), table("theirs", a="1"), *precious)
    addon = {"name": "app", "manifests": [file]}
    cluster.install(addon)

    write(tmp_path / "app.yaml", table("stays"))
    changes = cluster.changes()
    assert [line for line in changes if line.startswith("-")] == ["- ConfigMap default/goes"]
    assert "= PersistentVolumeClaim default/data stays: it may hold data" in changes
    cluster.install(addon)
    assert not cluster.has("configmap", "goes")
    cluster.install()

    kept = [("pvc", "data"), ("crd", "keepsakes.example.test"), ("configmap", "asks")]
    assert not cluster.has("configmap", "stays")
    assert all(cluster.has(*each) for each in kept)
    assert (cluster.listed()["app"]["state"], cluster.listed()["app"]["kept"]) == ("removed", 3)
    assert 'did you mean "app"' in cluster.attempt("--purge=ap", code=2)
    cluster.install(flags=["--purge=app"])
    assert not any(cluster.has(*each) for each in kept)
    assert cluster.has("configmap", "theirs")


def test_a_renamed_add_on_keeps_its_objects_and_so_does_one_with_retain(cluster, tmp_path):
    file = write(tmp_path / "app.yaml", table("settings"))
    cluster.install({"name": "old", "manifests": [file]})
    uid = cluster.get("configmap", "settings")["metadata"]["uid"]
    cluster.install({"name": "new", "manifests": [file], "retain": True})
    cluster.install()
    assert cluster.get("configmap", "settings")["metadata"]["uid"] == uid
    assert list(cluster.listed()) == ["first", "new"]


def test_nothing_is_pruned_by_an_upgrade_that_does_not_render_or_is_interrupted_or_fails(cluster, tmp_path):
    folder = tmp_path / "app"
    addon = {"name": "app", "chart": {"path": chart(folder, old=table("old"))}}
    cluster.install(addon)

    chart(folder, new='{{ fail "no licence" }}')
    assert "no licence" in cluster.attempt(code=2)
    chart(folder, new="# nothing")
    assert "it gives no objects" in cluster.attempt(code=2)
    assert cluster.listed()["app"]["state"] == "applied"

    broken = deployment("web", 1)
    broken["spec"]["template"]["spec"]["containers"][0]["command"][-1] = "echo no database; exit 3"
    chart(folder, new=broken)
    cluster.kill_at("add-on app: waiting for Deployment", "apply", "-f", cluster.file())
    assert cluster.has("configmap", "old")
    assert "add-on app is part way through a change" in cluster.warnings()

    cluster.kubectl("wait", "--for=jsonpath={.status.containerStatuses[0].restartCount}=1", "pod", "-l", "app=web")
    said = cluster.attempt(code=1, **cluster.having(addon | {"timeout": "4s"}))
    assert "main exited with status 3" in said
    assert "no database" in said
    assert cluster.has("configmap", "old")
    assert "add-on app has failed" in cluster.warnings()

    chart(folder, new=table("new"))
    cluster.install(addon)
    assert not cluster.has("configmap", "old")
    assert not cluster.has("deployment", "web")


def test_a_purge_spares_the_namespace_and_the_definition_of_another_add_ons_objects(cluster, tmp_path):
    base = write(tmp_path / "base.yaml", thing("Namespace", "data"), definition("Ledger"))
    user = write(tmp_path / "user.yaml", thing("Ledger", "books", "example.test/v1"))
    keeper = {"name": "user", "namespace": "data", "manifests": [user]}
    cluster.install({"name": "base", "manifests": [base]}, keeper | {"after": ["base"]})
    cluster.install(keeper, flags=["--purge=base"])
    assert cluster.has("ledger", "books", "data")
    assert "base" not in cluster.listed()


def test_a_renamed_chart_runs_no_delete_hook_and_keeps_the_password_that_its_install_hook_made(cluster, tmp_path):
    login = """
{apiVersion: v1, kind: Secret, stringData: {word: {{ randAlphaNum 12 | quote }}},
  metadata: {name: made-once, annotations: {helm.sh/hook: pre-install}}}"""
    farewell = thing("ConfigMap", "farewell", metadata={"annotations": {"helm.sh/hook": "pre-delete"}})
    source = {"chart": {"path": chart(tmp_path / "app", login=login, farewell=farewell, settings=table("settings"))}}
    cluster.install({"name": "old"} | source)
    password = cluster.get("secret", "made-once")["data"]
    cluster.install({"name": "new"} | source)
    assert cluster.get("secret", "made-once")["data"] == password
    assert not cluster.has("configmap", "farewell")
    cluster.install()
    assert cluster.has("configmap", "farewell")


def test_a_volume_that_outlasts_its_add_on_keeps_its_password(cluster, tmp_path):
    login = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {word: {{ randAlphaNum 12 | quote }}}}"
    addon = {"name": "db", "namespace": "db", "chart": {"path": chart(tmp_path / "db", login=login)}}
    cluster.install(addon)
    cluster.kubectl(
        "create", "-n", "db", "-f", write(tmp_path / "a.yaml", thing("PersistentVolumeClaim", "a", spec=CLAIM))
    )
    password = cluster.get("secret", "db", "-n", "db")["data"]
    assert cluster.changes(**cluster.having()) == ["= Secret db/db stays: a volume's data may need it"]
    cluster.install()
    cluster.install(addon)
    assert cluster.get("secret", "db", "-n", "db")["data"] == password


def test_a_failed_job_that_is_gone_is_no_success(cluster, tmp_path):
    addon = {"name": "app", "manifests": [write(tmp_path / "app.yaml", table("old"))]}
    cluster.install(addon)
    failing = job("convert", "exit 1")
    failing["spec"]["ttlSecondsAfterFinished"] = 0
    write(tmp_path / "app.yaml", failing)
    for _ in range(2):
        assert "Job default/convert" in cluster.attempt(code=1)
        cluster.kubectl("delete", "job", "convert")
    assert cluster.has("configmap", "old")


def test_a_dead_webhook_does_not_stop_its_own_removal(cluster, tmp_path):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["secrets", "configmaps"]}
    hook = {"name": "dead.example.test", "sideEffects": "None", "admissionReviewVersions": ["v1"], "rules": [rule]}
    hook["clientConfig"] = {"service": {"namespace": "default", "name": "nothing"}}
    guard = thing("ValidatingWebhookConfiguration", "dead", "admissionregistration.k8s.io/v1", webhooks=[hook])
    cluster.install({"name": "guard", "manifests": [write(tmp_path / "guard.yaml", guard)]})
    probe = ("create", "configmap", "probe", "--dry-run=server")
    until(lambda: "dead.example.test" in cluster.kubectl(*probe, code=None).stderr, "the webhook to refuse")
    cluster.run("pause", "-m", "it is down")
    cluster.install(flags=["--timeout=30s"])
    assert not cluster.has("validatingwebhookconfiguration", "dead")


def test_a_plan_that_could_not_ask_the_api_deletes_nothing(cluster, tmp_path):
    file = write(tmp_path / "app.yaml", table("stays"), table("goes"))
    cluster.install({"name": "app", "manifests": [file]})
    write(tmp_path / "app.yaml", table("stays"))

    with cluster.frozen("control-1", "kube-apiserver"):
        applying = cluster.apply_until("it is compared once the API answers")
    said = applying.communicate(timeout=600)[0]

    assert "the plan that was approved did not show that ConfigMap default/goes would be deleted" in said
    assert cluster.has("configmap", "goes")
    cluster.change()
    assert not cluster.has("configmap", "goes")
