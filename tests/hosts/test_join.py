"""Tokens, on a cluster that starts as one host."""

import json
import subprocess

import pytest
import yaml
from e2e.support.cli import BINARY, until

from .support import OnHosts, files_on, groups


@pytest.fixture(scope="module")
def cluster(rig, tmp_path_factory):
    hosts = rig.add("first", "x", "y")
    for host in hosts[1:]:
        host.path("/root/slipway").write_bytes(BINARY.read_bytes())
        host.path("/root/slipway").chmod(0o755)
    made = OnHosts.of(rig, tmp_path_factory.mktemp("join"), nodeGroups=groups(hosts[:1]))
    made.change()
    return made


def token(cluster, *flags):
    return cluster.run("token", "create", *flags).stdout


def join(host, text, *flags, code=0):
    return host.run("/root/slipway", "join", "--token-file", "-", *flags, stdin=text, code=code)


def unpacked(package, folder):
    """Installing either validator's package would change how this machine boots."""
    subprocess.run(["apt-get", "download", package], cwd=folder, capture_output=True, check=True, timeout=300)
    subprocess.run(["dpkg-deb", "-x", *folder.glob(f"{package}_*.deb"), folder / package], check=True, timeout=60)
    return folder / package / "usr"


def validate(*argv):
    result = subprocess.run(argv, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def test_a_token_that_is_expired_revoked_or_for_another_name_or_role_is_refused(rig, cluster):
    host = rig["x"]
    before = files_on(host)
    good = token(cluster, "--name", "x")
    assert "the token is for the node x, not y" in join(host, good, "--name", "y", code=2).stderr
    assert "is for a worker, not a controller" in join(host, good, "--role", "controller", code=2).stderr
    assert "cut short" in join(host, good[:-20], code=2).stderr
    brief = token(cluster, "--name", "x", "--ttl", "1s")
    until(lambda: "the token expired at" in join(host, brief, "--name", "y", code=2).stderr, "the token expires")
    revoked = json.loads(token(cluster, "--name", "x", "-o", "json"))
    cluster.kubectl("-n", "slipway-system", "delete", "secret", revoked["secretName"])
    assert "has no such token" in join(host, revoked["token"], code=2).stderr
    assert files_on(host) == before
    assert "has a node first already" in cluster.run("token", "create", "--name", "first", code=2).stderr


def test_of_two_hosts_with_one_token_one_joins(rig, cluster):
    text = token(cluster, "--name", "racer")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    joins = {
        name: subprocess.Popen([*rig[name].root_command(), "/root/slipway", "join", text], **pipes) for name in "xy"
    }
    said = {name: process.communicate(timeout=300)[0] for name, process in joins.items()}
    winner, loser = sorted(joins, key=lambda name: joins[name].returncode)
    assert [joins[winner].returncode, joins[loser].returncode] == [0, 2], said
    assert "already" in said[loser]
    assert cluster.nodes()["racer"]["status"]["addresses"][0]["address"] == rig[winner].address
    until(lambda: cluster.nodes()["racer"]["metadata"]["labels"].get("slipway/group") == "workers", "it is labelled")

    rig[loser].run("/root/slipway", "node", "reset", "--this-host", "--yes")
    assert "has been used already" in join(rig[loser], text, code=2).stderr
    assert "and is Ready" in join(rig[winner], text).stdout
    cluster.run("node", "remove", "racer", "--yes")
    until(lambda: not rig[winner].path("/var/lib/slipway").exists(), "it is reset")
    assert "has been used already" in join(rig[winner], text, code=2).stderr
    assert list(cluster.nodes()) == ["first"]


def test_each_boot_config_passes_its_own_validator(cluster, tmp_path):
    file = tmp_path / "config"
    file.write_text(token(cluster, "--name", "x", "--format", "script"))
    validate("shellcheck", file)
    file.write_text(token(cluster, "--name", "x", "--format", "cloud-init"))
    root = unpacked("cloud-init", tmp_path)
    validate("env", f"PYTHONPATH={root}/lib/python3/dist-packages", root / "bin/cloud-init", "schema", "-c", file)
    assert set(yaml.safe_load(file.read_text())) == {"write_files", "runcmd"}
    file.write_text(token(cluster, "--name", "x", "--format", "ignition"))
    assert validate(unpacked("ignition", tmp_path) / "bin/ignition-validate", file) == ""
    (tmp_path / "join.service").write_text(json.loads(file.read_text())["systemd"]["units"][0]["contents"])
    validate("systemd-analyze", "verify", tmp_path / "join.service")


@pytest.mark.parametrize("approved", [True, False])
def test_a_stock_kubelet_gets_its_certificate_with_a_bootstrap_token(rig, cluster, approved):
    host, name = rig["y"], f"stock-{str(approved).lower()}"
    flags = ["--kubelet", "--format", "kubeconfig"] + ([] if approved else ["--manual-approval"])
    host.shell(f"mkdir /root/{name}; cat > /root/{name}/bootstrap", stdin=token(cluster, *flags))
    for program in ("kubelet", "kubectl"):
        (staged,) = rig["first"].path("/var/lib/slipway/assets").glob(f"*/{program}")
        host.path(f"/root/{name}/{program}").write_bytes(staged.read_bytes())
        host.path(f"/root/{name}/{program}").chmod(0o755)
    # Without rotation it gets its certificate before anything else, so it needs no runtime.
    options = (
        f"--bootstrap-kubeconfig=bootstrap --kubeconfig=own --cert-dir=pki --root-dir=root --hostname-override={name}"
    )
    host.shell(f"systemd-run --unit={name} --working-directory=/root/{name} /root/{name}/kubelet {options}")
    try:
        if not approved:
            pending = until(lambda: [csr for csr in cluster.get("csr")["items"] if not csr["status"]], "it asks")
            cluster.kubectl("certificate", "approve", pending[0]["metadata"]["name"])
        until(host.path(f"/root/{name}/own").exists, "it has its kubeconfig")
    finally:
        host.run("systemctl", "stop", name, code=None)
    ask = f"cd /root/{name}; ./kubectl --kubeconfig={{}} auth can-i create csr --subresource={{}} -A"
    assert host.shell(ask.format("own", "selfnodeclient")) == "yes\n"
    assert host.shell(ask.format("bootstrap", "nodeclient"), code=None) == ("yes\n" if approved else "no\n")


def test_controllers_that_join_become_members_at_the_next_apply(rig, cluster):
    for name in "xy":
        said = join(rig[name], token(cluster, "--name", name, "--role", "controller")).stdout
        assert "The next `slipway apply` adds it to etcd" in said
        if name == "x":
            assert "x would make 2 controllers" in cluster.attempt(code=2)
    assert list(cluster.members()) == ["first"]
    cluster.change()
    assert {name: member["healthy"] for name, member in cluster.members().items()} == dict.fromkeys(
        ["first", "x", "y"], True
    )
    assert cluster.slipway.json("check")["ok"]
    assert "the only host that Slipway can log in to" in cluster.run("node", "remove", "first", "--yes", code=2).stderr
