"""The release makes a cluster and all that goes with one, and the new build takes it over. The tests go in order."""

import json
import shutil

import pytest
from e2e.policy.semantics import policy
from e2e.support.addons import echo_chart
from e2e.support.api import Api
from e2e.support.cli import until
from e2e.support.editing import Edited
from e2e.support.markers import markers, write_marker

from .support import Builds, agent_digests, digest_of, missing, through

NODES = ["control-1", "control-2", "control-3", "workers-1"]
SAVED_EDIT = {"kubelet": {"config": {"maxPods": 90}}}
READERS = [
    "list",
    "history",
    "history 1",
    "secret list",
    "addon list",
    "backup list",
    "backup key",
    "backup verify latest",
    "status",
]


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    with Builds(tmp_path_factory.mktemp("cluster")) as made:
        yield made


@pytest.fixture(scope="module")
def released(builds):
    old, folder = builds.old, builds.folder
    values = {"made": {"$password": "echo"}, "stored": {"$secret": "word"}}
    addons = [{"name": "echo", "chart": {"path": echo_chart(folder / "echo")}, "values": values}]
    old.run("secret", "set", "word", "-c", "prod", stdin="hunter2")
    old.run("asset", "bundle", "-f", old.write_spec("prod", addons=addons), "--to", folder / "bundle.tar")
    made = Edited(old, "prod", controllers=3, workers=1, addons=addons, assets={"source": str(folder / "bundle.tar")})
    made.load_toolbox()
    made.start_pod("one", "workers-1")
    write_marker(made, "backed-up")
    made.values = addon_values(made)
    made.kubeconfig = made.run("kubeconfig").stdout
    made.api = made.status()["api"]
    made.backup = old.json("backup", "create")["id"]
    made.run("backup", "create", "--to", folder / "prod.age")
    (folder / "prod.key").write_text(made.run("backup", "key").stdout)
    made.saved_steps = made.steps("--out", folder / "change.plan", **SAVED_EDIT)
    made.await_health()
    return made


@pytest.fixture(scope="module")
def cluster(builds, released):
    return through(builds.new, released)


def addon_values(cluster):
    return json.loads(cluster.get("configmap", "echo", "-n", "default")["data"]["values"])


def reaches_one(cluster):
    """From another node than the pod's own."""
    url = f"http://{cluster.get('pod', 'one')['status']['podIP']}:8080"
    return cluster.on("control-1", "curl", "--max-time", "3", url, code=None).returncode == 0


def store_files(builds):
    """Less the note that the backup key has been exported."""
    files = (path for path in builds.new.state.rglob("*") if path.is_file() and path.parent.name != "backup-keys")
    return {path: path.read_bytes() for path in files}


def assert_serves_as_before(cluster, released):
    """With the add-on's own password, and to a client whose credentials the release issued."""
    assert addon_values(cluster) == released.values
    kubeconfig = released.kubeconfig.replace(released.api, cluster.status()["api"])
    assert Api(kubeconfig).ask("GET", "/api/v1/namespaces/default/secrets/backed-up")[0] == 200
    cluster.await_check()
    assert cluster.steps() == []


@pytest.mark.parametrize("command", READERS)
def test_a_command_that_reads_prints_all_that_the_release_prints(builds, released, command):
    printed = builds.old.json(*command.split())
    assert printed
    stored = store_files(builds)
    assert missing(printed, builds.new.json(*command.split())) == []
    assert store_files(builds) == stored


def test_the_encrypted_store_opens_with_its_key_and_with_no_other(builds, cluster):
    assert "sealed" in json.loads((builds.new.state / "clusters/prod/secrets/keys.json").read_text())
    assert "hunter2" in cluster.run("addon", "render", "echo", "--show-secrets").stdout
    stranger = Builds(builds.folder).new
    stranger.env["SLIPWAY_PASSPHRASE"] = "not the passphrase"
    assert "wrong key" in stranger.run("kubeconfig", code=1).stderr


def test_a_saved_plan_is_applied_unless_the_new_build_needs_other_steps(builds, released, cluster):
    command = ["apply", "--plan", builds.folder / "change.plan"]
    if sorted(cluster.steps(**SAVED_EDIT)) == sorted(released.saved_steps):
        builds.new.run(*command)
        assert cluster.steps(**SAVED_EDIT) == []
    else:
        assert "the saved plan is stale" in builds.new.run(*command, code=2).stderr
        assert len(cluster.history()) == 1


def test_the_released_agents_take_a_change_a_new_node_a_backup_and_a_restore(builds, released, cluster):
    cluster.change(kubelet={"config": {"maxPods": 80}}, nodeGroups=cluster.groups(workers={"count": 2}))
    assert cluster.nodes()["workers-1"]["status"]["capacity"]["pods"] == "80"
    write_marker(cluster, "before-the-new-backup")
    backup = builds.new.json("backup", "create")["id"]
    write_marker(cluster, "after-the-new-backup")
    cluster.run("restore", backup, "--yes")
    assert markers(cluster) == {"backed-up", "before-the-new-backup"}
    assert_serves_as_before(cluster, released)
    assert agent_digests(cluster, *NODES) == {digest_of(builds.old)}


def test_the_agents_are_upgraded_and_only_the_kubelets_restart_to_reserve_resources(builds, released, cluster):
    assert digest_of(builds.new) != digest_of(builds.old), "the new build is the released binary"
    cluster.create(policy("deny", "default", ingress=[]))
    assert "does not enforce any yet" in cluster.warnings()
    assert "NetworkPolicy is not enforced until --upgrade-agents" in str(cluster.plan()["warnings"])
    assert reaches_one(cluster)
    released.upgrade_plan = cluster.plan("--upgrade-agents")
    pids = cluster.pids()
    cluster.change("--upgrade-agents")
    assert agent_digests(cluster, *NODES) == {digest_of(builds.new)}
    assert {component for _, component in cluster.restarted_since(pids)} == {"kubelet"}
    assert not any(step["disruptive"] for step in released.upgrade_plan["steps"])
    for node in cluster.nodes().values():
        assert node["status"]["allocatable"]["cpu"].endswith("m")
    assert "slipway-metadata" in cluster.shell("workers-1", "nft list tables")
    assert_serves_as_before(cluster, released)


def test_a_policy_that_the_release_ignored_is_enforced_by_the_plan_that_listed_it(released, cluster):
    (step,) = (step for step in released.upgrade_plan["steps"] if step["action"] == "enforce-policies")
    assert step["changes"] == ["default/deny"]
    until(lambda: not reaches_one(cluster), "the policy is enforced")
    assert "NetworkPolicy" not in cluster.warnings()
    cluster.kubectl("delete", "networkpolicy", "deny")
    until(lambda: reaches_one(cluster), "the policy is lifted")


def test_a_new_agent_boots_from_what_the_released_one_left_on_its_disk(builds, released, cluster):
    cluster.run("stop")
    cluster.run("start")
    assert agent_digests(cluster, *NODES) == {digest_of(builds.new)}
    assert_serves_as_before(cluster, released)


def test_the_released_backup_is_restored_in_place(released, cluster):
    cluster.kubectl("delete", "secret", "backed-up")
    cluster.run("restore", released.backup, "--yes")
    assert markers(cluster) == {"backed-up"}
    assert_serves_as_before(cluster, released)


def test_the_released_archive_and_bundle_make_the_cluster_again_with_no_store_and_no_cache(builds, released, cluster):
    builds.new.run("destroy", "prod", "--yes")
    shutil.rmtree(builds.new.state)
    builds.new.env["SLIPWAY_CACHE"] = str(builds.folder / "empty-cache")
    builds.new.run("restore", builds.folder / "prod.age", "--key-file", builds.folder / "prod.key", "-cprod", "--yes")
    cluster.spec = released.spec
    # The backup is from before the hourly schedule and NetworkPolicy, and those come by a plan.
    assert {step.split()[0] for step in cluster.steps()} == {"configure-node", "enforce-policies"}
    cluster.change()
    assert markers(cluster) == {"backed-up"}
    assert_serves_as_before(cluster, released)
