import contextlib

from ..support import host
from ..support.cluster import Cluster


@contextlib.contextmanager
def variables(slipway, **values):
    """None unsets one."""
    before = slipway.env
    slipway.env = {name: str(value) for name, value in (before | values).items() if value is not None}
    try:
        yield
    finally:
        slipway.env = before


def test_a_cluster_is_made_in_an_encrypted_bucket_moved_out_and_back_changed_and_destroyed(slipway, bucket):
    with variables(slipway, SLIPWAY_STATE=bucket, SLIPWAY_PASSPHRASE="correct horse"):
        try:
            live_through_moves(slipway, bucket)
        finally:
            for store in (bucket, slipway.state):
                slipway.run("destroy", "shared", "--yes", "--state", store, code=None)


def live_through_moves(slipway, bucket):
    slipway.run("secret", "set", "token", "-c", "shared", stdin="hunter2\n")
    spec = slipway.write_spec("shared")
    cluster = Cluster.apply(slipway, spec)

    with variables(slipway, SLIPWAY_PASSPHRASE=None, AWS_ACCESS_KEY_ID="reader", AWS_SECRET_ACCESS_KEY="reader-secret"):
        assert slipway.json("plan", "-f", spec)["steps"] == []
        assert slipway.json("status")["healthy"]
        assert [row["name"] for row in slipway.json("list")] == ["shared"]
        assert "no key is set" in slipway.run("kubeconfig", code=1).stderr
    with variables(slipway, SLIPWAY_PASSPHRASE="wrong horse"):
        assert "wrong key" in slipway.run("apply", "-f", spec, "--yes", code=1).stderr

    slipway.run("state", "move", "--to", slipway.state)
    assert f"has moved to the store {slipway.state}" in slipway.run("apply", "-f", spec, "--yes", code=2).stderr
    stored = [file.read_text() for file in slipway.state.glob("clusters/shared/secrets/**/*.json")]
    assert len(stored) == 3
    assert not any("PRIVATE KEY" in text or "base64" in text for text in stored)
    cluster_id = cluster.record["id"]
    assert "control-1" in slipway.run("--state", slipway.state, "kubectl", "--", "get", "nodes").stdout

    slipway.run("state", "move", "--state", slipway.state, "--to", bucket)
    assert bucket in cluster.run("status", "--state", slipway.state, code=2).stderr
    changed = slipway.write_spec("shared", scheduler={"extraArgs": {"v": "1"}})
    assert slipway.json("apply", "-f", changed, "--yes")["revision"] == 2
    assert [row["name"] for row in slipway.json("secret", "list")] == ["token"]

    slipway.run("destroy", "shared", "--yes")
    assert host.traces(cluster_id) == []
    assert slipway.json("list") == []
    assert slipway.json("secret", "list", "-c", "shared") == []
