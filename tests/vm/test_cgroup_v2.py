"""The local provider on a host that has systemd and cgroup v2 alone. The tests of a class run in order."""

import json
import re
import shlex
from collections.abc import Iterator

import pytest
from disk import USER
from guest import Guest

NODE = "control-1"
SLOW = 1900  # seconds, a little over the --timeout that the commands get
CONTROLLERS = {"cpu", "cpuset", "memory", "pids"}
KUBELET_SYSCTLS = (
    "vm.overcommit_memory vm.panic_on_oom kernel.panic kernel.panic_on_oops "
    "kernel.keys.root_maxkeys kernel.keys.root_maxbytes"
)


def traces(guest: Guest) -> dict[str, str]:
    """What the guest has of any cluster, by kind."""
    probes = {
        "processes": 'ps -e -o pidns=,args= | grep -v "^ *$(stat -L -c %i /proc/1/ns/pid) "; pgrep -a slipway',
        "cgroups": "find /sys/fs/cgroup -name '*slipway*' -o -name 'kubepods*'",
        "scopes": "systemctl list-units --all --plain --no-legend 'slipway*'",
        "mounts": "grep -hE 'slipway|kubelet|containerd' /proc/[0-9]*/mountinfo",
        "links": "ls /sys/class/net | grep -vx lo",
        "folders": "find /var/lib/slipway/local -mindepth 1 -maxdepth 1 -type d",
    }
    found = {kind: guest.run(f"{{ {probe}; }} || true") for kind, probe in probes.items()}
    return {kind: text for kind, text in found.items() if text}


def machine_cgroup(guest: Guest) -> str:
    """The root of the machine's cgroup namespace, as the guest sees it."""
    line = guest.run("cat /proc/$(pgrep --oldest --full 'slipway machine boot')/cgroup")
    return line.removeprefix("0::").removesuffix("/init")


def machine_controllers(guest: Guest) -> set[str]:
    return set(guest.slipway(f"node exec {NODE} -- cat /sys/fs/cgroup/cgroup.subtree_control").split())


def destroy_any(guest: Guest) -> None:
    if json.loads(guest.slipway("list -o json")):
        guest.slipway("destroy vm --yes")


def test_the_guest_has_cgroup_v2_alone(guest: Guest) -> None:
    assert guest.run("findmnt --noheadings --raw -t cgroup,cgroup2 -o TARGET,FSTYPE") == "/sys/fs/cgroup cgroup2"


def test_the_user_is_ordinary_and_logging_out_ends_their_processes(guest: Guest) -> None:
    name, cgroup = guest.in_session("whoami; cat /proc/self/cgroup; sudo setsid --fork sleep 777").splitlines()
    assert name == USER
    assert re.fullmatch(r"0::/user\.slice/user-1000\.slice/session-\w+\.scope", cgroup)
    guest.run("while pgrep --full '^sleep 777'; do sleep 1; done", seconds=60)


class TestBlankMachine:
    @pytest.fixture(autouse=True)
    def tidy(self, guest: Guest) -> Iterator[None]:
        yield
        destroy_any(guest)

    def test_stop_frees_its_scope_and_cgroups(self, guest: Guest) -> None:
        guest.slipway("machine bare -f /etc/cluster.json")
        assert machine_controllers(guest) >= CONTROLLERS
        guest.slipway("stop vm --yes")
        assert set(traces(guest)) == {"folders"}

    def test_without_systemd_it_lives_under_the_root_cgroup(self, guest: Guest) -> None:
        def without_systemd(command: str) -> None:
            script = f"mount -t tmpfs none /run/systemd && {command}"
            guest.in_session(f"sudo unshare --mount sh -c {shlex.quote(script)}")

        without_systemd("slipway machine bare -f /etc/cluster.json")
        assert re.fullmatch(rf"/slipway-[\w-]+-{NODE}", machine_cgroup(guest))
        assert "scopes" not in traces(guest)
        assert machine_controllers(guest) >= CONTROLLERS
        without_systemd("slipway destroy vm --yes")
        assert traces(guest) == {}


@pytest.fixture(scope="class")
def first_sysctls(guest: Guest) -> str:
    return guest.run(f"sysctl {KUBELET_SYSCTLS}")


@pytest.fixture(scope="class")
def cluster(guest: Guest, first_sysctls: str) -> Iterator[None]:
    try:
        guest.slipway("apply -f /etc/cluster.json --yes --timeout 30m", SLOW)
        yield
    finally:
        destroy_any(guest)


def passed_checks(guest: Guest) -> set[str]:
    report = json.loads(guest.slipway("check -o json --timeout 30m", SLOW))
    return {check["name"] for check in report["checks"] if check["ok"]}


@pytest.mark.usefixtures("cluster")
class TestCluster:
    def test_made_through_sudo_it_passes_check(self, guest: Guest) -> None:
        assert passed_checks(guest) >= {"pods", "exec", "service", "dns"}

    def test_its_machine_is_in_a_delegated_scope_outside_the_session(self, guest: Guest) -> None:
        _, parent, scope, _ = machine_cgroup(guest).split("/")
        assert parent == "system.slice"
        assert guest.run(f"systemctl show --value --property=Delegate {scope}") == "yes"

    def test_a_memory_limit_reaches_memory_max_and_survives_a_systemd_reload(self, guest: Guest) -> None:
        images = guest.slipway("kubectl -- get nodes -o 'jsonpath={..images[*].names[*]}'").split()
        container = {
            "name": "limited",
            "image": next(image for image in images if image.startswith("slipway.local/probe:")),
            "args": ["serve", "7007"],
            "resources": {"limits": {"memory": "48Mi"}},
        }
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "limited"}, "spec": {"containers": [container]}}
        guest.slipway(f"kubectl -- create -f - <<<{shlex.quote(json.dumps(pod))}")
        guest.slipway("kubectl -- wait --for=condition=Ready pod/limited --timeout=30m", SLOW)
        uid = guest.slipway("kubectl -- get pod limited -o 'jsonpath={.metadata.uid}'")
        cgroup = guest.run(f"for pid in $(pgrep -x probe); do grep {uid} /proc/$pid/cgroup || true; done")
        assert cgroup.startswith(f"0::{machine_cgroup(guest)}/kubepods/")
        read_limit = f"cat /sys/fs/cgroup{cgroup.removeprefix('0::')}/memory.max"
        assert int(guest.run(read_limit)) == 48 << 20
        guest.run("systemctl daemon-reload")
        assert int(guest.run(read_limit)) == 48 << 20

    def test_the_components_outweigh_the_pods(self, guest: Guest) -> None:
        root = f"/sys/fs/cgroup{machine_cgroup(guest)}"
        components, pods = guest.run(f"cat {root}/slipway/cpu.weight {root}/kubepods/cpu.weight").split()
        assert int(components) > int(pods)

    def test_the_hosts_sysctls_are_unchanged(self, guest: Guest, first_sysctls: str) -> None:
        assert guest.run(f"sysctl {KUBELET_SYSCTLS}") == first_sysctls
        assert guest.slipway(f"node exec {NODE} -- sysctl {KUBELET_SYSCTLS}") != first_sysctls

    def test_start_brings_it_back_after_the_host_reboots(self, guest: Guest) -> None:
        guest.slipway("kubectl -- create configmap kept --from-literal=word=before")
        guest.reboot()
        assert set(traces(guest)) == {"folders"}
        guest.slipway("start vm --timeout 30m", SLOW)
        assert guest.slipway("kubectl -- get configmap kept -o 'jsonpath={.data.word}'") == "before"
        assert passed_checks(guest) >= {"pods", "exec", "service", "dns"}

    def test_destroy_leaves_no_process_cgroup_scope_or_mount(self, guest: Guest) -> None:
        assert set(traces(guest)) == {"processes", "cgroups", "scopes", "mounts", "folders"}
        guest.slipway("destroy vm --yes")
        assert traces(guest) == {}
