"""Hosts that lack their programs, and whose mirror does not answer."""

import time

from .support import OnHosts, dropping, groups, replaced


def test_the_timeout_holds_and_the_error_suggests_a_bundle(rig, tmp_path):
    (host,) = rig.add("cut-off", kind="bare")
    (mirror,) = rig.add("mirror")
    spec = OnHosts.of(rig, tmp_path, nodeGroups=groups([host]))
    # It knows the packages, as an image does whose lists were once updated, and they are not on its disk.
    host.run("apt-get", "update")
    host.shell(
        "cd /var/lib/apt/lists; cp -L _srv_packages_._Packages* /tmp/; rm -f _srv*; "
        f"for file in /tmp/_srv*; do cp $file {mirror.address}_._${{file##*_}}; done"
    )
    with (
        replaced(host, "/etc/apt/sources.list", f"deb [trusted=yes] http://{mirror.address} ./\n"),
        dropping(mirror, "tcp dport 80"),
    ):
        began = time.monotonic()
        said = spec.attempt("--timeout=20s", code=1)
    # apt alone would wait for five minutes.
    assert time.monotonic() - began < 180
    assert "cut-off: cannot download haproxy, nftables, iptables" in said
    assert "a bundle from `slipway asset bundle`" in said

    spec.change()
    spec.run("destroy", spec.name, "--yes")
