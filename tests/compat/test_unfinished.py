"""The release is killed in the middle of a restore or a recovery, and the new build finishes it."""

import pytest
from e2e.support.cli import until
from e2e.support.editing import Edited
from e2e.support.faults import lose_disk
from e2e.support.markers import markers, write_marker

from .support import through


@pytest.fixture
def released(builds):
    made = Edited(builds.old, "prod", workers=1)
    write_marker(made, "backed-up")
    made.restore = ["restore", builds.old.json("backup", "create")["id"]]
    write_marker(made, "after-the-backup")
    return made


def finish(builds, released, *command):
    cluster = through(builds.new, released)
    cluster.run(*command, "--yes")
    cluster.await_health()
    assert cluster.history()[-1]["outcome"] == "applied"
    return cluster


def test_a_restore_that_had_stopped_etcd_is_named_holds_off_apply_and_is_finished(builds, released):
    released.kill_at("setting its old data aside", *released.restore)
    cluster = through(builds.new, released)
    command = f"slipway {' '.join(released.restore)}"
    assert command in cluster.run("status", code=1).stdout
    assert command in cluster.attempt(code=2)
    assert markers(finish(builds, released, *released.restore)) == {"backed-up"}


def test_a_restore_that_had_brought_the_api_back_is_finished_and_keeps_later_writes(builds, released):
    released.kill_at("removing what is out of date", *released.restore)
    assert released.record["rescue"]["founded"]
    write_marker(released, "after-the-kill")
    assert markers(finish(builds, released, *released.restore)) == {"backed-up", "after-the-kill"}


def test_a_restore_that_had_only_its_spec_left_to_apply_is_finished_and_keeps_later_writes(builds, released):
    command = [*released.restore, "-f", released.file(scheduler={"port": 10260})]
    with released.run_until("removing what is out of date", *command) as process:
        until(lambda: not released.record.get("rescue"), "only an apply is left")
        process.kill()
    assert released.history()[-1]["outcome"] == "unfinished"
    write_marker(released, "after-the-kill")
    assert markers(finish(builds, released, *command)) == {"backed-up", "after-the-kill"}


def test_a_recovery_is_finished_and_loses_nothing(builds):
    released = Edited(builds.old, "prod", controllers=3)
    write_marker(released, "kept")
    assert markers(released) == {"kept"}
    for node in "control-2", "control-3":
        lose_disk(released, node)
    released.kill_at("taking the snapshot in", "recover", "control-1")
    cluster = finish(builds, released, "recover", "control-1")
    assert (len(cluster.members()), markers(cluster)) == (3, {"kept"})
