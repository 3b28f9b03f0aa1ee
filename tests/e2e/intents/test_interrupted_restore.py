"""A restore that is run again never discards what clients have written since it put the data in place."""

import json

from ..support.markers import markers, write_marker

API_IS_BACK = "removing what is out of date"
ONLY_THE_SPEC_IS_LEFT = "waiting for nodes and DNS"


def back_up(cluster, marker):
    write_marker(cluster, marker)
    return cluster.slipway.json("backup", "create")["id"], markers(cluster)


def restore(cluster, *args):
    result = cluster.run("restore", *args, "--yes", "-o", "json")
    return json.loads(result.stdout), result.stderr


def test_a_restore_shows_its_steps_before_it_asks(cluster):
    backup, _ = back_up(cluster, "shown")
    before = cluster.pids(), cluster.history()
    said = cluster.run("restore", backup, code=2).stderr
    assert said.index("stop-control-plane") < said.index("switch-etcd-data") < said.index("lose every write since?")
    assert (cluster.pids(), cluster.history()) == before


def test_a_killed_restore_holds_other_changes_off_and_is_resumed_by_its_digest(cluster):
    backup, backed_up = back_up(cluster, "first")
    cluster.kill_at("starting its control plane", "restore", backup, "-m", "one")
    assert f"slipway restore {backup}" in cluster.run("status", code=1).stdout
    for other in (["node", "reboot", "workers-1"], ["node", "drain", "workers-1"], ["rotate", "certs"], ["rollback"]):
        assert f"`slipway restore {backup} -c pair` did not finish" in cluster.run(*other, "--yes", code=2).stderr
    cluster.kill_at(API_IS_BACK, "restore", backup, "-m", "one")
    write_marker(cluster, "since")
    cluster.kubectl("delete", "secret", "first")

    result, said = restore(cluster, backup)

    assert result["onlyFinished"] and result["complete"]
    assert "only finished an earlier `restore`" in said and "once more restores the backup anew" in said
    assert markers(cluster) == backed_up - {"first"} | {"since"}
    assert [entry["message"].endswith(": one") for entry in cluster.history()[-2:]] == [True, False]

    result, said = restore(cluster, backup)

    assert not result["onlyFinished"] and "The data is as it was at" in said
    assert markers(cluster) == backed_up


def test_a_backup_whose_restore_was_abandoned_for_another_is_restored_anew(cluster):
    first, in_first = back_up(cluster, "a")
    second, in_second = back_up(cluster, "b")
    cluster.kill_at("setting its old data aside", "restore", first)
    cluster.kill_at(ONLY_THE_SPEC_IS_LEFT, "restore", second)
    assert markers(cluster) == in_second
    assert not restore(cluster, first)[0]["onlyFinished"]
    assert markers(cluster) == in_first


def test_a_restore_that_leaves_a_worker_out_names_the_command_that_finishes_it_with_no_loss(cluster):
    backup, backed_up = back_up(cluster, "partial")
    said = cluster.run("restore", backup, "--skip=workers-1", "--yes").stdout
    assert f"`slipway restore {backup} -c pair` finishes it" in said
    write_marker(cluster, "meanwhile")
    assert restore(cluster, backup)[0]["complete"]
    assert markers(cluster) == backed_up | {"meanwhile"}
    assert cluster.cordoned() == set()
    cluster.await_health()
    assert cluster.steps() == []
