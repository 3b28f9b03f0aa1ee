import contextlib
import hashlib
import io
import json
import subprocess
import sys
import tarfile
from urllib.parse import urlsplit

from ..support.cli import until
from ..support.faults import disk, full
from ..support.s3 import CREDENTIALS, s3_server

SPEC = {"controllers": 3, "backup": {"every": "10s", "keep": 2}}
FOLDER = "/var/lib/slipway/backups"

# Listens in the switch's network namespace, and connects from the test's.
RELAY = """
import contextlib, ctypes, os, socket, sys, threading
enter = lambda fd: ctypes.CDLL(None).setns(fd, 0) == 0 or sys.exit("setns failed")
own, port = os.open("/proc/self/ns/net", os.O_RDONLY), int(sys.argv[2])
enter(os.open(f"/proc/{sys.argv[1]}/ns/net", os.O_RDONLY))
listener = socket.create_server(("172.29.0.1", port))
enter(own)
def pour(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
listener.settimeout(600)
print(flush=True)
for _ in range(10000):
    ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
    for pair in ends, ends[::-1]:
        threading.Thread(target=pour, args=pair, daemon=True).start()
"""


@contextlib.contextmanager
def relayed(cluster, port):
    """A port of the host's loopback, at the sealed machines' gateway."""
    switch = (cluster.folder / "switch/process").read_text().split()[1]
    with subprocess.Popen([sys.executable, "-c", RELAY, switch, str(port)], stdout=subprocess.PIPE) as relay:
        try:
            assert relay.stdout.readline() == b"\n"
            yield
        finally:
            relay.kill()


def steward(cluster):
    return cluster.get("lease", "-n", "slipway-system", "steward")["spec"]["holderIdentity"]


def scheduled(entries):
    """Less those of earlier days, of which the last would stay."""
    return [
        entry["id"] for entry in entries if entry["kind"] == "scheduled" and entry["id"][:8] == entries[-1]["id"][:8]
    ]


def await_turnover(listing):
    """Until retention has dropped a backup. Returns the ids of those that are then kept."""
    first = until(lambda: scheduled(listing()), "there is a backup")[0]
    return until(lambda: first not in (ids := scheduled(listing())) and ids, "the first is dropped", 120)


def test_the_schedule_keeps_the_newest_and_never_drops_one_made_by_hand(cluster):
    manual = cluster.slipway.json("backup", "create")
    assert len(await_turnover(cluster.backups)) in (2, 3)
    assert manual | {"copies": ["control-1", "control-2", "control-3"]} in cluster.backups()
    verified = cluster.slipway.json("backup", "verify", manual["id"].lower())
    assert (verified["ok"], verified["secret"]) == (True, "slipway-system/backup-canary")
    assert verified["objects"] > 100


def test_an_archive_opens_with_age_and_tar_and_no_node_has_its_key(cluster):
    folder = cluster.slipway.folder
    key = cluster.run("backup", "key").stdout
    # As Notepad saves it.
    (folder / "saved.key").write_text(f"# prod\r\n{key.strip()}\r\n", encoding="utf-16")
    (folder / "key").write_text(key)
    cluster.run("backup", "create", "--to", folder / "one.age")
    assert "not overwritten" in cluster.run("backup", "create", "--to", folder / "one.age", code=2).stderr
    cluster.slipway.run(
        "--state", folder / "none", "backup", "verify", folder / "one.age", "--key-file", folder / "saved.key"
    )

    opened = subprocess.run("age -d -i key one.age | zstd -d", shell=True, cwd=folder, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(opened.stdout)) as archive:
        manifest, _, snapshot = (archive.extractfile(member).read() for member in archive)
    assert json.loads(manifest)["content"]["snapshot_sha256"] == hashlib.sha256(snapshot).hexdigest()
    grep = ["grep", "-rlF", "--exclude-dir=assets", "--exclude-dir=containerd", key.strip()]
    places = [disk(cluster, "control-1") / name for name in ("etc", "var/lib/slipway", "var/log")]
    assert subprocess.run([*grep, *places], capture_output=True, text=True).stdout == ""


def test_a_full_disk_costs_no_good_backup_and_status_says_that_one_is_overdue(cluster):
    node = steward(cluster)
    with full(cluster, node, FOLDER):
        until(lambda: "No space left" in cluster.warnings(), "status gives the cause")
        kept = scheduled(cluster.backups())
        until(lambda: "one is due every 10s" in cluster.warnings(), "status says that it is overdue", 180)
        assert scheduled(cluster.backups()) == kept
        cluster.run("backup", "verify", kept[-1])
    until(lambda: cluster.warnings() == "", "backups go on")


def test_the_next_steward_goes_on_and_the_last_one_catches_up(cluster):
    old = steward(cluster)
    cluster.run("node", "stop", old)
    assert f"backups on {old} may be missing" in cluster.run("backup", "list").stderr
    until(lambda: cluster.backups()[-1]["node"] != old, "another makes one", 120)
    cluster.run("node", "start", old)
    until(lambda: all(len(entry["copies"]) == 3 for entry in cluster.backups()), "each controller has each", 120)
    cluster.await_health()


def test_backups_go_to_a_bucket_and_one_is_restored_from_there(cluster):
    with s3_server() as endpoint, relayed(cluster, urlsplit(endpoint).port):
        cluster.slipway.env |= CREDENTIALS
        outside = f"s3://state/prod/?region=us-east-1&endpoint={endpoint}"
        cluster.kubectl("create", "configmap", "kept")
        cluster.run("secret", "set", "bucket", stdin="writer:wrong")
        to = {"to": outside.replace("127.0.0.1", "172.29.0.1"), "credentials": {"secret": "bucket"}}
        cluster.change(backup=SPEC["backup"] | to)
        assert "the credentials in the secret bucket" in cluster.run("backup", "create", code=1).stderr
        cluster.run("secret", "set", "bucket", stdin="writer:writer-secret\n")
        cluster.change()

        def listing():
            return cluster.slipway.json("backup", "list", "--from", outside)

        assert len(await_turnover(listing)) in (2, 3)
        made = cluster.slipway.json("backup", "create")
        assert made["id"] in [entry["id"] for entry in cluster.backups()]
        cluster.kubectl("delete", "configmap", "kept")
        (location,) = (entry["location"] for entry in listing() if entry["id"] == made["id"])
        before = scheduled(listing())
        cluster.run("restore", f"{location}?{urlsplit(outside).query}", "--yes")
        assert cluster.get("configmap", "kept")
        # What was kept from before a restore is never dropped for what comes after it.
        kept = set(scheduled(listing())) & set(before)
        until(lambda: len(scheduled(listing())) >= 4, "the schedule goes on", 120)
        assert kept <= set(scheduled(listing()))
