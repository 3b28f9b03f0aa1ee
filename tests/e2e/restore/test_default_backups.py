"""A controller and a worker whose spec says nothing of backups. The tests run in order."""

import pytest

from ..support.cli import Slipway, until
from ..support.editing import Edited
from ..support.faults import lose_disk
from ..support.markers import markers, write_marker

BOTH = ["control-1", "workers-1"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("plain"))
    slipway.env["SLIPWAY_PASSPHRASE"] = "correct horse battery staple"
    try:
        yield Edited(slipway, "plain", workers=1)
    finally:
        slipway.destroy_all()


def test_a_new_cluster_is_backed_up_onto_both_machines(cluster):
    until(
        lambda: [(each["kind"], each["copies"]) for each in cluster.backups()] == [("scheduled", BOTH)], "both have it"
    )
    assert cluster.status()["lastBackup"]
    assert "last backup: " in cluster.run("status").stdout


def test_a_backup_that_is_removed_goes_from_both(cluster):
    before = cluster.backups()
    made = cluster.slipway.json("backup", "create")
    assert cluster.backups() == [*before, made | {"copies": BOTH}]
    assert "--yes" in cluster.run("backup", "remove", made["id"], code=2).stderr
    cluster.run("backup", "remove", made["id"], "--yes")
    assert cluster.backups() == before


def test_the_workers_copy_brings_back_a_cluster_that_has_lost_its_only_controller(cluster):
    write_marker(cluster, "kept")
    cluster.run("backup", "create")
    lose_disk(cluster, "control-1")
    cluster.run("restore", "latest", "--yes")
    assert markers(cluster) == {"kept"}
    cluster.await_health()


def test_a_new_backup_key_has_to_be_exported_and_the_old_one_opens_no_new_backup(cluster):
    old_key, new_key, old, new = (
        cluster.slipway.folder / name for name in ("old.key", "new.key", "old.age", "new.age")
    )
    old_key.write_text(cluster.run("backup", "key").stdout)
    assert "backup key" not in cluster.warnings()
    cluster.run("backup", "create", "--to", old)
    pids = cluster.pids()

    assert "Export the new backup key" in cluster.run("rotate", "backup-key", "--yes").stdout
    assert cluster.pids() == pids
    assert "only this store has the backup key" in cluster.warnings()
    new_key.write_text(cluster.run("backup", "key").stdout)
    cluster.run("backup", "create", "--to", new)
    assert "does not open it" in cluster.run("backup", "verify", new, "--key-file", old_key, code=2).stderr
    for file in old, new:
        cluster.run("backup", "verify", file, "--key-file", new_key)
    copy = cluster.shell("control-1", "cat /var/lib/slipway/store-copy.json")
    assert "AGE-SECRET-KEY" not in copy


def test_backups_open_from_the_store_after_destroy_until_it_forgets(cluster):
    slipway = cluster.slipway
    old, new = slipway.folder / "old.age", slipway.folder / "new.age"
    slipway.run("destroy", "plain", "--yes")
    assert not [file for file in slipway.state.rglob("*.json") if "AGE-SECRET-KEY" in file.read_text()]
    assert cluster.run("backup", "key").stdout == (slipway.folder / "new.key").read_text()
    cluster.run("backup", "verify", new)
    passphrase = slipway.env.pop("SLIPWAY_PASSPHRASE")
    assert "is encrypted, and no key is set" in cluster.run("backup", "verify", new, code=1).stderr
    slipway.env["SLIPWAY_PASSPHRASE"] = passphrase

    cluster.run("restore", old, "--yes")
    assert markers(cluster) == {"kept"}
    assert "policy" in [each["name"] for each in slipway.json("check")["checks"] if each["ok"]]
    cluster.run("backup", "verify", new)

    slipway.run("destroy", "plain", "--yes")
    assert "--yes" in cluster.run("state", "forget", code=2).stderr
    cluster.run("state", "forget", "--yes")
    cluster.run("backup", "verify", new, code=2)
