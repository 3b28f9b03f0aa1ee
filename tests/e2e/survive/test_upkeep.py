import json
import re
import subprocess

from ..support.api import Api
from ..support.cli import REPOSITORY, until
from ..support.faults import cut_power, power_on
from ..support.runbook import follow

QUOTA = 40 << 20
SPEC = {"controllers": 3, "etcd": {"extraArgs": {"quota-backend-bytes": str(QUOTA)}}}
CONTROLLERS = ["control-1", "control-2", "control-3"]
MAPS = "/api/v1/namespaces/default/configmaps"
MONITORING = REPOSITORY / "monitoring"


def page(cluster, node):
    curl = ["curl", "-fsS", "--cacert", "/etc/slipway/pki/agents-ca.crt"]
    return cluster.on("control-1", *curl, f"https://{cluster.address(node)}:6554/metrics").stdout


def metric(cluster, node, name):
    return int(re.search(rf"^slipway_{name}\S* (\d+)$", page(cluster, node), re.MULTILINE)[1])


def largest_member(cluster):
    members = json.loads(cluster.etcdctl("control-1", "endpoint", "status", "--cluster", "--write-out=json"))
    return max(member["Status"]["dbSize"] for member in members)


def write(api, name, number):
    """Half a megabyte. Returns whether etcd had room."""
    body = {"metadata": {"name": name}, "data": {"filler": f"{number:08}" * (1 << 16)}}
    status, text = api.ask("POST", MAPS, body)
    if status == 409:
        status, text = api.ask("PUT", f"{MAPS}/{name}", body)
    return "database space exceeded" not in text


def test_the_metrics_and_the_alert_rules_pass_promtool_and_agree(cluster):
    text = page(cluster, "control-2")
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
    subprocess.run(["promtool", "test", "rules", MONITORING / "alerts_test.yaml"], check=True)
    assert set(re.findall(r"slipway_\w+", (MONITORING / "alerts.yaml").read_text())) <= set(re.findall(r"\w+", text))
    assert metric(cluster, "control-2", "etcd_quota_bytes") == QUOTA
    assert (
        'slipway_backends_healthy{cluster_id="' + cluster.record["id"] + '",node="control-2",frontend="api"} 3' in text
    )


def test_a_warning_comes_before_the_quota_and_the_agents_clear_the_alarm_with_no_api(cluster):
    api = Api(cluster.run("kubeconfig").stdout)
    # How many writes that takes depends on how etcd happens to reuse its pages.
    for number in range(100):
        assert write(api, "churn", number)
        if largest_member(cluster) > QUOTA * 0.82:
            break
    until(lambda: "of its quota" in cluster.warnings(), "status warns")
    assert metric(cluster, "control-1", "etcd_full") == 0

    for node in CONTROLLERS:
        cluster.shell(node, "kill -STOP $(pgrep -ofx '.*/slipway agent')")
    assert not all(write(api, "churn", number) for number in range(100, 200))
    assert "NOSPACE" in cluster.etcdctl("control-1", "alarm", "list")
    for node in CONTROLLERS:
        cut_power(cluster, node)
    for node in CONTROLLERS:
        power_on(cluster, node)

    cluster.await_health()
    assert cluster.etcdctl("control-1", "alarm", "list") == ""
    assert write(api, "churn", 200)
    until(lambda: all(metric(cluster, node, "etcd_size_bytes") < QUOTA / 2 for node in CONTROLLERS), "all are small")
    # By etcd's own log, since the next in line may see that a member is done before that member's agent has said so.
    turn = r'"ts":"([^"]+)".*"msg":"(?:defragmenting|finished defragmenting directory)"'
    turns = [re.findall(turn, cluster.log(node, "etcd"))[:2] for node in CONTROLLERS]
    assert all(len(times) == 2 for times in turns)
    assert [time for times in sorted(turns) for time in times] == sorted(time for times in turns for time in times)


def test_when_the_objects_themselves_do_not_fit_a_higher_quota_is_applied(cluster):
    api = Api(cluster.run("kubeconfig").stdout)
    assert not all(write(api, f"live-{number}", number) for number in range(200))
    until(lambda: "raise etcd.extraArgs.quota-backend-bytes" in cluster.warnings(), "status says what to do")
    cluster.spec |= {"etcd": {"extraArgs": {"quota-backend-bytes": str(4 * QUOTA)}}}
    cluster.file()
    follow(cluster.slipway, "etcd is full")
    cluster.await_check()
    assert write(api, "more", 0)
    assert cluster.get("configmap", "live-0")
