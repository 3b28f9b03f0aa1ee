"""One cluster's bad days on hosts, in order: three controllers, and a worker that joined by a token."""

import shutil

import pytest
from e2e.support.cli import BINARY, until

from .support import OnHosts, entry, groups


@pytest.fixture(scope="module")
def cluster(rig, tmp_path_factory):
    *controllers, worker = rig.add("a", "b", "c", "joiner")
    made = OnHosts.of(rig, tmp_path_factory.mktemp("survive"), nodeGroups=groups(controllers))
    with rig.only_ssh():
        made.change()
        worker.path("/root/slipway").write_bytes(BINARY.read_bytes())
        worker.path("/root/slipway").chmod(0o755)
        worker.run("/root/slipway", "join", made.run("token", "create", "--name", "joiner").stdout.strip(), seconds=300)
        made.kubectl("create", "secret", "generic", "kept", "--from-literal=word=open")
        made.key = made.slipway.folder / "key"
        made.key.write_text(made.run("backup", "key").stdout)
        yield made


def assert_whole(cluster, *controllers):
    cluster.await_check()
    assert set(cluster.members()) == set(controllers)
    assert set(cluster.nodes()) == {*controllers, "joiner"}
    assert cluster.get("secret", "kept")["data"] == {"word": "b3Blbg=="}
    assert cluster.steps() == []


def test_a_lost_store_comes_back_knowing_of_the_node_that_joined(cluster):
    shutil.rmtree(cluster.slipway.state)
    cluster.slipway.run("state", "recover", "-f", cluster.file(), "--key-file", cluster.key, "--yes")
    assert "joiner" in [node["name"] for node in cluster.status()["nodes"]]


def test_a_restore_with_etcd_down_keeps_a_node_that_only_the_backup_knows_of(rig, cluster):
    archive = cluster.slipway.folder / "backup.age"
    cluster.run("backup", "create", "--to", archive)
    cluster.kubectl("delete", "secret", "kept")
    for name in "bc":
        rig[name].reinstall()
    assert "joiner" not in [node["name"] for node in cluster.record["roster"]]
    cluster.run("restore", archive, "--yes")
    assert_whole(cluster, "a", "b", "c")


def test_a_recovery_puts_new_hosts_in_the_place_of_dead_ones(rig, cluster):
    for name in "ab":
        rig[name].power_cut()
    new = [rig["c"], *rig.add("d", "e")]
    assert "`slipway recover c -c hosts`" in cluster.warnings()
    cluster.spec |= {"nodeGroups": groups(new)}
    cluster.slipway.run("recover", "c", "-f", cluster.file(), "--yes")
    assert_whole(cluster, "c", "d", "e")

    for name in "ab":
        rig[name].power_on()
        until(lambda name=name: "founded anew" in rig[name].shell("journalctl -b -u slipway*"), "it stands down")
        until(lambda name=name: not rig[name].shell("pgrep -x 'etcd|kube-apiserver'", code=None), "it has stopped")
        rig[name].power_cut()


def test_a_controller_follows_its_new_address(rig, cluster):
    member = cluster.members()["d"]["id"]
    rig["d"].shell("ip address add 172.28.0.201/24 dev eth0")
    hosts = [entry(rig["c"]), entry(rig["d"], nodeAddress="172.28.0.201"), entry(rig["e"])]
    cluster.change(nodeGroups=cluster.hosts("control", *hosts))
    assert "https://172.28.0.201:2380" in cluster.etcdctl("c", "member", "list")
    assert cluster.members()["d"]["id"] == member
    assert_whole(cluster, "c", "d", "e")


def test_every_key_is_rotated_on_listed_and_joined_hosts(rig, cluster):
    authority = rig["joiner"].path("/etc/slipway/pki/kubernetes-ca.crt")
    old = authority.read_text()
    cluster.run("rotate", "all", "--yes")
    assert old not in authority.read_text()
    assert_whole(cluster, "c", "d", "e")


def test_without_the_backup_key_a_new_store_takes_over_every_listed_host(rig, cluster):
    shutil.rmtree(cluster.slipway.state)
    said = cluster.slipway.run("state", "recover", "-f", cluster.file(), "--yes").stderr
    assert "joiner joined by a token, and obeys only the lost key" in said
    cluster.change(nodeGroups=cluster.hosts("workers", entry(rig["joiner"])))
    assert_whole(cluster, "c", "d", "e")
