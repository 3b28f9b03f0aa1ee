"""What `status` and the server say of add-ons, of revisions and of changes that are under way."""

import signal

from ..support.addons import write
from ..support.cli import until
from ..support.editing import deployment
from ..support.server import Server


def follow(cluster, finding):
    return cluster.run(*finding["command"].split()[1:]).stdout


def test_an_add_on_at_0_of_1_is_a_fault_in_status_in_the_server_and_in_magnum(cluster, tmp_path):
    web = deployment("web", 1)
    probe = {"exec": {"command": ["/bin/busybox", "test", "-e", "/tmp/index.html"]}, "periodSeconds": 1}
    web["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] = probe
    cluster.install({"name": "app", "manifests": [write(tmp_path / "app.yaml", web)]})
    assert cluster.faults() == []
    (name,) = (pod["metadata"]["name"] for pod in cluster.get("pods", "-l", "app=web")["items"])

    cluster.in_pod(name, "rm", "/tmp/index.html")
    (fault,) = until(cluster.faults, "it is a fault")

    assert fault["cause"] == "add-on app is not ready: Deployment default/web has 0/1 pods ready"
    assert "Readiness probe failed" in follow(cluster, fault)
    with Server(cluster.slipway) as server:
        admin = server.admin
        until(lambda: admin.get("/clusters/platform")["health"] != "unknown", "the server has a verdict")
        (listed,) = admin.get("/clusters")["clusters"]
        assert (listed["health"], listed["fault"]) == ("unhealthy", fault["cause"])
        assert [each["cause"] for each in admin.get("/clusters/platform")["findings"] if each["subject"] != "keys"] == [
            fault["cause"]
        ]
        assert 'slipway_server_clusters_faulty{subject="addon"} 1' in admin.send("GET", "/metrics")
        magnum = admin.coe("GET", "/clusters/platform")
        assert magnum["health_status"] == "UNHEALTHY"
        assert fault["cause"] in magnum["health_status_reason"]["cluster.addon"]

        cluster.in_pod(name, "touch", "/tmp/index.html")
        until(lambda: admin.get("/clusters/platform/status")["healthy"], "it is ready again")
        assert admin.coe("GET", "/clusters/platform")["health_status"] == "HEALTHY"


def test_a_running_apply_is_shown_and_an_interrupted_or_failed_revision_is_a_fault(cluster, tmp_path):
    never = deployment("never", 1, nodeSelector={"no": "such"})
    addon = {"name": "app", "manifests": [write(tmp_path / "app.yaml", never)]}
    applying = cluster.apply_until("add-on app: waiting for Deployment", **cluster.having(addon))
    applying.send_signal(signal.SIGSTOP)
    try:
        status = cluster.status()
        assert f"pid {applying.pid}" in status["lockHolder"]
        assert status["lockHolder"] in cluster.run("status", code=None).stdout
        assert "revision" not in [finding["subject"] for finding in status["findings"]]
    finally:
        applying.kill()
        applying.communicate()
    assert cluster.status()["lockHolder"] is None
    assert "(unfinished); `slipway apply` resumes it" in cluster.run("status", code=1).stdout

    cluster.attempt(code=1, **cluster.having(addon | {"timeout": "1s"}))
    said = cluster.run("status", code=1).stdout
    assert "(failed); `slipway apply` tries again, and `slipway rollback` goes back" in said
    assert "has 0/1 pods ready (Unschedulable)" in said

    cluster.install()
    assert cluster.faults() == []


def test_a_cordon_and_a_taint_are_shown_and_are_no_faults_and_status_writes_nothing(cluster):
    def stored():
        return {path: path.stat().st_mtime_ns for path in cluster.slipway.state.rglob("*")}

    def objects():
        return cluster.kubectl("get", "pods,services,configmaps,secrets,jobs", "-A", "-o", "name").stdout.split()

    cluster.kubectl("cordon", "control-1")
    cluster.kubectl("taint", "node", "control-1", "team=a:PreferNoSchedule")
    try:
        files, names = stored(), objects()
        said = cluster.run("status").stdout
        status = cluster.status()
        assert stored() == files
        assert set(objects()) <= set(names)
        assert "Ready,cordoned" in said
        assert "taint: team=a:PreferNoSchedule on control-1" in said
        assert status["nodes"][0]["cordoned"]
        assert "team=a:PreferNoSchedule" in status["nodes"][0]["taints"]
        (notice,) = (finding for finding in status["findings"] if finding["subject"] != "keys")
        follow(cluster, notice)
        assert cluster.cordoned() == set()
    finally:
        cluster.kubectl("taint", "node", "control-1", "team-")
        cluster.kubectl("uncordon", "control-1")
