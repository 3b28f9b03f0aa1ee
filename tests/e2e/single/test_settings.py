"""`plan` asks the programs about flags, feature gates and config. The folder's cluster has put them in the cache."""

import pytest

from ..support.cli import Slipway

CRI = '[plugins."io.containerd.grpc.v1.cri".containerd]\n'


@pytest.fixture
def plan(cluster, tmp_path):
    slipway = Slipway(tmp_path)
    return lambda *flags, code, **fields: slipway.run(
        "plan", "-f", slipway.write_spec("new", **fields), *flags, code=code
    )


def test_every_mistake_is_refused_at_once_with_a_suggestion_before_the_steps(plan):
    lines = plan(
        code=2,
        kubernetes={"version": "1.34.3", "featureGates": {"ImageVolumes": True, "SidecarContainers": False}},
        kubelet={"config": {"maxPod": 200, "featureGates": {"KubeletPsi": True}}, "extraArgs": {"max-pod": "9"}},
        scheduler={"extraArgs": {"v": "loud"}},
        etcd={"extraArgs": {"quota-backend-byte": "1"}},
        containerd={"config": CRI + 'snapshoter = "native"\n'},
    ).stdout.splitlines()
    expected = {
        "kubelet.config.maxPod": 'did you mean "maxPods"?',
        "kubelet.config.featureGates.KubeletPsi": 'did you mean "KubeletPSI"?',
        "kubelet.extraArgs.max-pod": 'unknown flag: --max-pod; did you mean "max-pods"?',
        "kubernetes.featureGates.ImageVolumes": 'did you mean "ImageVolume"?',
        "kubernetes.featureGates.SidecarContainers": "locked to true",
        "scheduler.extraArgs.v": "invalid syntax",
        "etcd.extraArgs.quota-backend-byte": 'did you mean "quota-backend-bytes"?',
        'containerd.config.plugins."io.containerd.grpc.v1.cri".containerd.snapshoter': 'did you mean "snapshotter"?',
    }
    errors = dict(line.removeprefix("error: spec.").split(": ", 1) for line in lines[: len(expected)])
    assert errors.keys() == expected.keys()
    for field, ending in expected.items():
        assert errors[field].endswith(ending)
    assert lines[len(expected)].endswith(
        "steps for cluster new: add 1 node, apply the core objects; blocked by 8 errors."
    )


def test_what_a_program_accepts_is_accepted_though_its_help_leaves_it_out(plan):
    plan(
        code=0,
        kubernetes={"version": "1.34.3", "featureGates": {"SidecarContainers": True}},
        kubelet={"config": {"evictionHard": {"memory.available": "50Mi"}}},
        apiServer={"extraArgs": {"apiserver-count": "1"}},
        containerd={"config": CRI + 'snapshotter = "native"\nruntimes.own.options.OwnShimSetting = 1\n'},
    )


def test_steps_that_share_a_reason_share_a_row(plan):
    text = plan(code=0, controllers=3, workers=2).stdout
    assert "add 5 nodes" in text.splitlines()[0]
    assert text.count("record its key") == 1
    assert text.count("taint node-role.kubernetes.io/control-plane: (none) -> NoSchedule") == 1
    assert "control-1, control-2, control-3" in text
