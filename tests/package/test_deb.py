"""The .deb, on a Debian host that has none of what it recommends."""

import shutil

import pytest

from tests.hosts.rig import Rig
from tests.hosts.rig.processes import run

# Each shell is left to find the completion by itself.
COMPLETE = {
    "bash": "source /usr/share/bash-completion/bash_completion; __load_completion slipway; "
    "COMP_WORDS=(slipway node st); COMP_CWORD=2; _slipway; printf '%s\\n' \"${COMPREPLY[@]}\"",
    "zsh": "autoload compinit; compinit -uD; compadd() { print -l ${(P)2}; }; "
    "words=(slipway node st); CURRENT=3; $_comps[slipway]",
    "fish": "complete -C 'slipway node st'",
}


@pytest.fixture
def host(deb):
    with Rig.temporary() as rig:
        (host,) = rig.add("workstation", kind="bare")
        shutil.copy(deb, host.path("/tmp/slipway.deb"))
        host.ssh("sudo dpkg --install /tmp/slipway.deb")
        yield host


def test_it_installs_runs_and_is_removed_whole(host, deb):
    version = run("dpkg-deb", "--field", deb, "Version").stdout
    assert host.ssh("slipway version").stdout == f"slipway {version}"
    assert host.shell("dpkg --verify slipway") == ""
    assert host.ssh("slipway init | slipway validate -f -").returncode == 0
    host.ssh("sudo dpkg --remove slipway")
    assert host.shell("find /usr /etc -iname '*slipway*'") == ""


def test_debians_shells_and_man_find_what_it_installs(deb, tmp_path):
    """The hosts have none of those programs, so this machine's are shown the package's files over their own /usr."""
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    script = f'mount -t overlay -o lowerdir={tmp_path}/root/usr:/usr overlay /usr && exec "$@"'
    installed = ["unshare", "--mount", "sh", "-c", script, "sh", "env", "-i", "PATH=/usr/bin", f"HOME={tmp_path}"]
    assert run(*installed, "man", "--where", "slipway").stdout == "/usr/share/man/man1/slipway.1.gz\n"
    for shell, typed in COMPLETE.items():
        assert sorted(run(*installed, shell, "-c", typed).stdout.split()) == ["start", "stop"], shell


def test_it_recommends_what_local_and_ssh_clusters_need(deb):
    names = {entry.split()[0] for entry in run("dpkg-deb", "--field", deb, "Recommends").stdout.split(",")}
    assert names >= {"haproxy", "nftables", "iptables", "conntrack", "slirp4netns", "openssh-client"}


def test_lintian_finds_no_error_or_warning(deb):
    assert run("lintian", "--allow-root", "--fail-on=error,warning", deb).stdout == ""
