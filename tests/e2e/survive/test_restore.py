import json
import shutil

import pytest

from ..support.api import Api, no_failed_request
from ..support.cli import until
from ..support.cluster import pod
from ..support.editing import Edited, deployment
from ..support.faults import disk
from ..support.runbook import follow

SPEC = {"controllers": 3, "workers": 2, "backup": {"every": "never"}}
CONTROLLERS = ["control-1", "control-2", "control-3"]
SECRET = "/api/v1/namespaces/default/secrets/a"


def names(cluster, node):
    listed = json.loads(cluster.via(node, "get", "--raw=/api/v1/namespaces/default/secrets?resourceVersion=0").stdout)
    return {item["metadata"]["name"] for item in listed["items"]}


def revision(cluster):
    return int(json.loads(cluster.kubectl("get", "--raw=/api/v1/namespaces").stdout)["metadata"]["resourceVersion"])


def servers_on(cluster, node):
    return len(cluster.shell(node, "pgrep -x busybox", code=None).split())


def assert_holds_a(cluster):
    assert cluster.get("secret", "a")["data"] == {"word": "b3Blbg=="}


def test_a_restore_brings_a_back_and_takes_b_away_everywhere(cluster):
    cluster.kubectl("create", "secret", "generic", "a", "--from-literal=word=open")
    cluster.start_pod("a", "workers-1")
    follow(cluster.slipway, "Before anything goes wrong")
    cluster.run("backup", "create")
    cluster.kubectl("create", "secret", "generic", "b")
    cluster.start_pod("b", "workers-2")
    cluster.kubectl("delete", "secret/a", "pod/a")
    before = revision(cluster)
    # As if it were a disk of its own.
    cluster.shell("control-2", "mount --bind /var/lib/slipway/etcd /var/lib/slipway/etcd")
    watcher = cluster.spawn("kubectl", "--", "get", "secrets", "--watch", "-o=name")
    assert watcher.stdout.readline() == "secret/b\n"

    follow(cluster.slipway, "Objects were deleted or damaged")

    watcher.communicate(timeout=60)
    assert [names(cluster, node) for node in CONTROLLERS] == [{"a"}] * 3
    assert revision(cluster) > before
    watch = f"/api/v1/secrets?watch=1&resourceVersion={before}&timeoutSeconds=10"
    assert json.loads(cluster.kubectl("get", "--raw", watch).stdout)["object"]["code"] == 410
    until(lambda: (servers_on(cluster, "workers-1"), servers_on(cluster, "workers-2")) == (1, 0), "only a runs", 180)
    for node in CONTROLLERS:
        assert len(list(disk(cluster, node).glob("var/lib/slipway/etcd/before-*/member/snap/db"))) == 1
        log = cluster.log(node, "etcd")
        assert "received signal; shutting down" in log
        assert "leadership transfer starting" not in log
    cluster.await_check()
    assert cluster.steps() == []


def test_a_damaged_archive_or_another_clusters_is_refused_before_anything_stops(cluster):
    folder = cluster.slipway.folder
    whole = (folder / "prod.age").read_bytes()
    middle = len(whole) // 2
    (folder / "flipped.age").write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
    (folder / "short.age").write_bytes(whole[:-1])
    (folder / "empty.age").touch()
    other = Edited(cluster.slipway, "other")
    other.run("backup", "create", "--to", folder / "other.age")
    (folder / "other.key").write_text(other.run("backup", "key").stdout)
    cluster.slipway.run("destroy", "other", "--yes")
    pids, history = cluster.pids(), cluster.history()

    def refusal(file, *flags):
        return cluster.run("restore", folder / file, *flags, "--yes", code=2).stderr

    assert "damaged" in refusal("flipped.age")
    assert "damaged" in refusal("short.age")
    assert "it is empty" in refusal("empty.age")
    assert "this key does not open it" in refusal("other.age")
    assert "the backup is of another cluster: other" in refusal("other.age", "--key-file", folder / "other.key")
    assert "--yes" in cluster.run("restore", "latest", code=2).stderr
    assert (cluster.pids(), cluster.history()) == (pids, history)


def test_no_read_fails_while_the_encryption_key_is_rotated(cluster):
    def stored():
        value = cluster.etcdctl("control-1", "get", "/registry/secrets/default/a", "--print-value-only", "--hex")
        return bytes.fromhex(value.strip().replace("\\x", "")).split(b":")[:5]

    before = stored()
    with no_failed_request(cluster, SECRET, "/api/v1/secrets"):
        cluster.run("rotate", "encryption-key", "--yes")
    assert stored()[:4] == before[:4]
    assert stored()[4] != before[4]


@pytest.mark.parametrize("moment", ["setting its old data aside", "starting its control plane"])
def test_an_older_backup_still_decrypts_and_its_restore_resumes_after_a_kill(cluster, moment):
    cluster.kubectl("delete", "secret", "a")
    (oldest, *_) = (entry["id"] for entry in cluster.backups())
    cluster.kill_at(moment, "restore", oldest)
    assert f"slipway restore {oldest}" in cluster.warnings()
    assert f"slipway restore {oldest}" in cluster.attempt(code=2)
    cluster.run("restore", oldest, "--yes")
    assert_holds_a(cluster)
    cluster.await_health()


def test_a_restore_that_is_killed_with_the_api_back_keeps_what_has_been_written_since(cluster):
    flags = ["restore", "latest", "-f", cluster.file(scheduler={"port": 10260})]
    process = cluster.run_until("removing what is out of date", *flags)
    until(lambda: not cluster.record.get("rescue"), "only an apply is left")
    process.kill()
    process.communicate()
    cluster.kubectl("create", "configmap", "since")
    assert cluster.history()[-1]["outcome"] == "unfinished"
    cluster.run(*flags, "--yes")
    assert cluster.get("configmap", "since")
    cluster.change()


def test_a_lost_store_is_made_again_and_etcd_is_not_rewound(cluster):
    cluster.kubectl("create", "configmap", "latest")
    pids, latest, key = cluster.pids(), cluster.history()[-1], cluster.run("backup", "key").stdout
    shutil.rmtree(cluster.slipway.state)
    follow(cluster.slipway, "The store is lost")
    assert (cluster.pids(), cluster.history()[-1], cluster.run("backup", "key").stdout) == (pids, latest, key)
    assert cluster.steps() == []
    assert cluster.get("configmap", "latest")


def test_so_it_is_without_the_backup_key_and_the_old_store_then_has_no_say(cluster):
    pids = cluster.pids()
    old = cluster.slipway.state.rename(cluster.slipway.folder / "old-state")
    try:
        assert cluster.slipway.json("state", "recover", "control-2", "-c", "prod", "--yes")["newBackupKey"]
    except AssertionError:
        shutil.rmtree(cluster.slipway.state, ignore_errors=True)
        old.rename(cluster.slipway.state)
        raise
    assert cluster.pids() == pids, cluster.warnings()
    assert cluster.steps() == []
    assert "authorities" in cluster.attempt("--state", old, code=2)
    said = cluster.run("status", "--state", old, code=1)
    assert "an old copy" in said.stdout + said.stderr
    assert "slipway restore" not in said.stdout + said.stderr
    cluster.run("backup", "create")
    cluster.run("backup", "verify")


def test_that_can_be_killed_halfway_and_also_works_on_a_cluster_that_is_off(cluster):
    cluster.run("stop")
    shutil.rmtree(cluster.slipway.state)
    process = cluster.spawn("state", "recover", "--yes")
    until((cluster.slipway.state / "clusters/prod/cluster.json").exists, "it has made the record")
    process.kill()
    process.communicate()
    cluster.run("state", "recover", "--yes")
    assert "already" in cluster.run("state", "recover", "--yes", code=2).stderr
    cluster.await_health()
    assert cluster.steps() == []


def test_the_archive_and_its_key_are_enough_to_make_it_on_other_machines(cluster):
    kubeconfig = cluster.run("kubeconfig").stdout
    old_api = cluster.status()["api"]
    cluster.slipway.run("destroy", "prod", "--yes")
    shutil.rmtree(cluster.slipway.state)
    groups = [{"name": "fresh", "role": "controller", "count": 3}, {"name": "pool", "role": "worker"}]
    cluster.spec |= {"nodeGroups": groups, "provider": {"local": {"egress": False, "nodeCIDRs": ["172.30.0.0/24"]}}}
    cluster.file()

    follow(cluster.slipway, "Every machine is lost, and the store too")

    assert set(cluster.nodes()) == {"fresh-1", "fresh-2", "fresh-3", "pool-1"}
    assert cluster.address("pool-1").startswith("172.30.0.")
    assert_holds_a(cluster)
    assert Api(kubeconfig.replace(old_api, cluster.status()["api"])).ask("GET", SECRET)[0] == 200
    cluster.load_toolbox()
    cluster.create(deployment("web", 2), pod("c", "fresh-2"))
    cluster.kubectl("wait", "--for=condition=Available", "deployment/web", "--timeout=120s")
    cluster.await_check()
    assert cluster.steps() == []
