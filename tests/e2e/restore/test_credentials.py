"""Kubeconfigs that can be taken back."""

import shutil
import subprocess

from ..support.cli import until


def issue(cluster, *flags):
    """Returns its id, and a function that says whether it can read Secrets."""
    before = states(cluster)
    result = cluster.run("kubeconfig", *flags)
    (made,) = states(cluster).keys() - before.keys()
    argv = ["kubectl", "--kubeconfig=/dev/stdin", "--server=https://127.0.0.1:6443", "get", "secrets"]

    def works():
        answer = cluster.on("control-1", *argv, stdin=result.stdout, code=None)
        assert answer.returncode == 0 or "Forbidden" in answer.stderr, answer.stderr
        return answer.returncode == 0

    return made, works


def states(cluster):
    return {each["id"]: each["state"] for each in cluster.slipway.json("kubeconfig", "list")}


def test_a_revocation_ends_one_administrator_and_no_restore_undoes_it(cluster):
    (revoked, leaked), (_, other) = issue(cluster), issue(cluster)
    backup = cluster.slipway.json("backup", "create")["id"]
    _, later = issue(cluster)
    assert (leaked(), other(), later()) == (True, True, True)
    cluster.run("kubeconfig", "revoke", revoked.upper())
    until(lambda: not leaked(), "it is refused")
    assert (other(), later(), states(cluster)[revoked]) == (True, True, "revoked")

    cluster.run("restore", backup, "--yes")
    assert (leaked(), other(), later(), states(cluster)[revoked]) == (False, True, True, "revoked")


def test_a_revocation_outlasts_the_store(cluster, tmp_path):
    (revoked, _), (valid, works) = issue(cluster), issue(cluster)
    cluster.run("kubeconfig", "revoke", revoked)
    (tmp_path / "key").write_text(cluster.run("backup", "key").stdout)
    shutil.rmtree(cluster.slipway.state)
    cluster.run("state", "recover", "--key-file", tmp_path / "key", "--yes")
    assert (states(cluster)[revoked], states(cluster)[valid]) == ("revoked", "valid")
    cluster.run("kubeconfig", "revoke", valid)
    until(lambda: not works(), "it is refused")


def test_what_is_issued_or_revoked_while_the_cluster_is_stopped_takes_effect_when_it_starts(cluster):
    revoked, leaked = issue(cluster)
    cluster.run("stop")
    pending, new = issue(cluster)
    assert "still works" in cluster.run("kubeconfig", "revoke", revoked, code=1).stderr
    assert (states(cluster)[pending], states(cluster)[revoked]) == ("pending", "revoking")
    cluster.run("start")
    until(lambda: (leaked(), new()) == (False, True), "the bindings follow")
    cluster.await_health()


def test_one_with_a_group_is_listed_and_cannot_be_revoked(cluster):
    made, works = issue(cluster, "--user=kim\u009b2J", "--group=system:masters", "--ttl=10m")
    assert "`slipway rotate ca`" in cluster.run("kubeconfig", "revoke", made, code=2).stderr
    assert "`slipway rotate ca`" in cluster.run("kubeconfig", "revoke", "unknown", code=2).stderr
    assert works()
    assert "kim 2J" in cluster.run("kubeconfig", "list").stdout


def test_deleting_the_admins_binding_cuts_every_administrator_off(cluster):
    _, works = issue(cluster)
    admins = cluster.get("clusterrolebinding", "slipway:admins")
    cluster.kubectl("create", "clusterrolebinding", "way-in", "--clusterrole=cluster-admin", "--group=slipway:admins")
    cluster.kubectl("delete", "clusterrolebinding", "slipway:admins")
    try:
        until(lambda: not works(), "it is refused", 120)
        assert "administrators are cut off" in cluster.run("kubeconfig").stderr
    finally:
        cluster.create(admins | {"metadata": {"name": "slipway:admins"}})
        cluster.kubectl("delete", "clusterrolebinding", "way-in")
    assert not works()


def test_a_file_that_a_credential_is_printed_to_is_private(cluster, tmp_path):
    for command in ["kubeconfig"], ["backup", "key"], ["access", "token", "create"]:
        file = tmp_path / command[0]
        file.touch(0o644)
        with file.open("w") as output:
            subprocess.run(cluster.slipway.argv(command), env=cluster.slipway.env, stdout=output, check=True)
        assert (file.stat().st_mode & 0o777, file.stat().st_size > 0) == (0o600, True)
