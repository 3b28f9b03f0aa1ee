"""What the API would refuse blocks a plan, unless the write is Slipway's own."""

from ..support.addons import definition, table, thing, write
from ..support.admission import dead_webhook, denying_policy, installed, refusal_of_a_users_write
from ..support.cli import until
from ..support.editing import deployment


def blockers(cluster, **fields):
    return cluster.slipway.json("plan", "-f", cluster.file(**fields), code=2)["blockers"]


def test_a_dry_run_that_fails_blocks_the_plan_and_nothing_is_applied(cluster, tmp_path):
    web = deployment("web", 0)
    cluster.install({"name": "app", "manifests": [write(tmp_path / "app.yaml", web, table("settings", a="old"))]})
    web["spec"]["selector"]["matchLabels"]["tier"] = web["spec"]["template"]["metadata"]["labels"]["tier"] = "gold"
    write(tmp_path / "app.yaml", web, table("settings", a="new"), thing("ConfigMap", "typo", dta={}))

    immutable, malformed = sorted(blockers(cluster), reverse=True)
    assert "add-on app: a dry run of Deployment default/web fails" in immutable and "immutable" in immutable
    assert "ConfigMap default/typo" in malformed and ".dta" in malformed
    assert cluster.run("plan", "-f", cluster.file(), code=2).stdout.startswith("error: add-on app: a dry run")
    assert "immutable" in cluster.attempt(code=2)
    assert cluster.get("configmap", "settings")["data"] == {"a": "old"}


def test_one_that_the_plans_own_crd_mends_does_not(cluster, tmp_path):
    def gizmos(*fields):
        crd = definition("Gizmo")
        spec = {"type": "object", "properties": {field: {"type": "integer"} for field in fields}}
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {"type": "object", "properties": {"spec": spec}}
        gizmo = thing("Gizmo", "one", "example.test/v1", spec=dict.fromkeys(fields, 1))
        return {"name": "app", "manifests": [write(tmp_path / "app.yaml", crd, gizmo)]}

    cluster.install(gizmos("size"))
    plan = cluster.plan(**cluster.having(gizmos("size", "weight")))
    assert plan["blockers"] == []
    assert "a dry run of Gizmo default/one fails" in plan["warnings"][0]


def test_a_rollout_passes_webhooks_and_policies_that_still_bind_users_and_add_ons(cluster, tmp_path):
    cluster.install({"name": "app", "manifests": [write(tmp_path / "app.yaml", table("settings", a="old"))]})
    everything = [dead_webhook("Mutating", "*"), dead_webhook("Validating", "*/*"), *denying_policy("pods", "nodes")]
    plain = cluster.groups()
    with installed(cluster, *everything):
        tuned = {"labels": {"tier": "gold"}, "kubelet": {"config": {"maxPods": 90}}}
        said = cluster.change(nodeGroups=cluster.groups(control=tuned)).stderr

        # The steward may have met one of them first.
        said += cluster.log("control-1", "agent")
        for name in "webhook mutating.example.test", "webhook validating.example.test", "policy freeze":
            assert f"the admission {name} is in the way of Slipway's own requests" in said
        assert cluster.nodes()["control-1"]["metadata"]["labels"]["tier"] == "gold"
        until(lambda: cluster.nodes()["control-1"]["status"]["capacity"]["pods"] == "90", "the kubelet reports")
        for namespace in "default", "slipway-system":
            assert "failed calling webhook" in refusal_of_a_users_write(cluster, namespace)
        assert "failed calling webhook" in cluster.kubectl("cordon", "control-1", code=None).stderr
        write(tmp_path / "app.yaml", table("settings", a="new"))
        (blocker,) = blockers(cluster)
        assert "failed calling webhook" in blocker
    cluster.change(nodeGroups=plain)
