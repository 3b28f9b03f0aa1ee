import signal

from ..support.cli import until


def test_a_writer_that_was_paused_past_its_lease_can_change_nothing(cluster):
    paused = cluster.apply_until("verifying programs and flags", kubeProxy={"extraArgs": {"v": "1"}})
    paused.send_signal(signal.SIGSTOP)
    try:
        assert f"pid {paused.pid}" in cluster.attempt(code=3)
        until(lambda: cluster.run("apply", "-f", cluster.file(), "--yes", code=None).returncode == 0, "the lease ends")
        before = (cluster.record, cluster.pids())
    finally:
        paused.send_signal(signal.SIGCONT)
    assert "lock" in paused.communicate(timeout=120)[0]
    assert paused.returncode == 3
    assert (cluster.record, cluster.pids()) == before
    assert cluster.steps() == []


def test_unlock_cuts_off_a_live_holder(cluster):
    paused = cluster.apply_until("verifying programs and flags", kubeProxy={"extraArgs": {"v": "1"}})
    paused.send_signal(signal.SIGSTOP)
    try:
        assert f"pid {paused.pid}" in cluster.run("unlock", code=2).stderr
        cluster.run("unlock", "--yes")
    finally:
        paused.send_signal(signal.SIGCONT)
    paused.communicate(timeout=120)
    assert paused.returncode == 3
    cluster.change()


def test_a_store_that_is_behind_the_agents_raises_its_fence(cluster):
    (epoch,) = (cluster.slipway.state / "clusters/old/locks").iterdir()
    epoch.rename(epoch.with_name("1"))
    cluster.change(security={"certificateLifetime": "700h"})
    (raised,) = epoch.parent.iterdir()
    assert int(raised.name) > int(epoch.name)


def test_ctrl_c_lets_the_node_under_way_finish(cluster):
    edit = {"controllerManager": {"extraArgs": {"v": "1"}}}
    process = cluster.apply_until("control-1: starting kube-controller-manager", **edit)
    process.send_signal(signal.SIGINT)
    assert "interrupted at a safe point" in process.communicate(timeout=120)[0]
    assert [step for step in cluster.steps(**edit) if "stage" not in step] == [
        f"update-control-plane control-{n}" for n in (2, 3)
    ]
    cluster.change()
