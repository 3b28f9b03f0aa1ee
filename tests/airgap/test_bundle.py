"""What a bundle holds, and the file mirror that one can fill."""

import hashlib
import json
import re
import shutil
import subprocess
import tarfile

import pytest
from e2e.support.cli import Slipway
from e2e.support.images import tar

from .gap import FILES, LOGIN, PROXY, group

HAPROXY = """
frontend api
  mode http
  bind 0.0.0.0:80
  http-request return status 200 content-type text/plain string served
"""
KEEPALIVED = """
vrrp_instance api {
  interface near
  virtual_router_id 1
  version 3
  advert_int 0.1
  virtual_ipaddress {
    192.0.2.2
  }
}
"""
# keepalived takes an address, HAProxy answers on it, and nft counts the request.
TOGETHER = """
ip link set lo up
ip link add name near type veth peer name far
ip link set dev near up
ip link set dev far up
ip address add 192.0.2.1/32 dev near
run="timeout 60 chroot $1 /host/ld.so --library-path /host"
$run /host/nft 'table inet seen { chain in { type filter hook input priority 0; tcp dport 80 counter; }; }'
$run /host/keepalived --dont-fork --log-console --vrrp --use-file /keepalived.conf >&2 &
$run /host/haproxy -db -f /haproxy.cfg >&2 &
trap 'kill $(jobs -p); wait' EXIT
curl -sf --noproxy '*' --retry 20 --retry-delay 1 --retry-all-errors http://192.0.2.2
$run /host/nft list ruleset
"""


def programs(listing):
    return {row["name"]: row["digest"] for row in listing["assets"] if row["kind"] == "program"}


@pytest.fixture(params=["this host", "apt"])
def bundle(request, bundles, tmp_path):
    if request.param == "this host" and shutil.which("keepalived"):
        yield bundles["1.34.3"]
        return
    hide = '[ ! -e /usr/sbin/keepalived ] || mount --bind /dev/null /usr/sbin/keepalived; exec "$@"'
    cli = Slipway(tmp_path, ["unshare", "--mount", "sh", "-ec", hide, "sh"])
    assert "with apt" in cli.run("asset", "bundle", "-f", cli.write_spec("made"), "--to", tmp_path / "b.tar").stderr
    yield tmp_path / "b.tar"
    shutil.rmtree(tmp_path)


def test_the_host_programs_run_in_a_root_that_has_no_libraries(bundle, tmp_path):
    root = tmp_path / "root"
    for folder in ("host", "tmp", "run"):
        (root / folder).mkdir(parents=True)
    with tarfile.open(bundle) as archive:
        for file in json.load(archive.extractfile("bundle.json"))["hostFiles"]:
            (root / "host" / file["name"]).write_bytes(archive.extractfile(f"sha256/{file['sha256']}").read())
            (root / "host" / file["name"]).chmod(0o555)
    (root / "haproxy.cfg").write_text(HAPROXY)
    (root / "keepalived.conf").write_text(KEEPALIVED)

    command = ["unshare", "--net", "bash", "-ec", TOGETHER, "together", root]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.stdout.startswith("served"), result.stderr
    assert re.search("counter packets [1-9]", result.stdout), result.stderr


def test_a_list_needs_no_store_and_the_same_spec_gives_the_same_bundle(slipway, source, bundles):
    spec = slipway.write_spec("listed", assets=source)
    rows = {row["name"]: row for row in slipway.json("asset", "list", "-f", spec)["assets"]}
    assert rows["kubelet"]["version"] == "1.34.3"
    assert {"haproxy", "ld.so", "libc.so.6", "etcd", "slipway.local/pause"} < rows.keys()
    assert rows["kubelet"]["digest"] in slipway.run("asset", "list", "-f", spec).stdout
    assert not slipway.state.exists()

    again = slipway.json("asset", "bundle", "-f", spec, "--to", slipway.folder / "again.tar")
    with bundles["1.34.3"].open("rb") as original:
        assert again["sha256"] == hashlib.file_digest(original, "sha256").hexdigest()
    assert "is not a bundle" in slipway.run("asset", "bundle", "-f", spec, "--to", spec, code=2).stderr


def test_a_file_mirror_is_filled_from_a_bundle_and_read_through_a_proxy(gap, slipway, source):
    archive = slipway.folder / "tool.tar"
    archive.write_bytes(tar({"bin/tool": b"program"}))
    sha256 = hashlib.sha256(archive.read_bytes()).hexdigest()
    groups = group(files=[{"path": "/opt/tool", "url": archive.as_uri(), "sha256": sha256, "member": "bin/tool"}])
    spec = slipway.write_spec("mirrored", assets=source, nodeGroups=groups)
    filled = slipway.json("asset", "copy", "-f", spec, "--to", gap.site / "k8s")
    expected = programs(slipway.json("asset", "list", "-f", spec))
    archive.unlink()

    reader = gap.slipway(slipway.folder / "reader")
    assets = {"source": f"http://{FILES.replace('files', 'far')}/k8s", "overrides": filled["overrides"]}
    user, password = LOGIN.split(":", 1)
    proxy = {"url": f"http://{user}@{PROXY}", "credentials": {"secret": "proxy"}}
    spec = reader.write_spec("mirrored", assets=assets, nodeGroups=groups, httpProxy=proxy)
    reader.run("secret", "set", "proxy", "-c", "mirrored", stdin="hunter2")
    refusal = reader.run("asset", "list", "-f", spec, code=1).stderr
    assert "refuses the user or password" in refusal and "hunter2" not in refusal
    reader.run("secret", "set", "proxy", "-c", "mirrored", stdin=password)
    assert programs(reader.json("asset", "list", "-f", spec)) == expected
    assert f"GET http://far.test:8080/k8s/sha256/{sha256}" in gap.log(PROXY)
    shutil.rmtree(gap.site / "k8s")
