"""An etcd member whose files are damaged is made again from the others."""

import json

import pytest

from ..support.cli import until
from ..support.faults import disk, pid_of

DAMAGE = {
    "WAL": "yes | dd of=$(ls wal/*.wal | tail -1) bs=512 seek=8 count=2 conv=notrunc iflag=fullblock",
    "database": "yes | dd of=snap/db bs=4096 count=2 conv=notrunc iflag=fullblock",
}


@pytest.mark.parametrize("part", DAMAGE)
def test_apply_makes_a_damaged_member_again_and_keeps_its_old_data(cluster, part):
    def members():
        return {member["name"]: member["id"] for member in cluster.status()["etcd"]["members"]}

    def steps():
        return json.loads(cluster.slipway.run("plan", *cluster.flags, "-o", "json").stdout)["steps"]

    node = "control-3"
    before = members()
    etcd = pid_of(cluster, node, "etcd")
    cluster.shell(node, f"kill -STOP {etcd}; cd /var/lib/slipway/etcd/member; {DAMAGE[part]}; kill -KILL {etcd}")
    planned = until(steps, "there is a plan")
    assert [step["action"] for step in planned][:2] == ["leave-etcd", "join-etcd"]
    assert {step["target"] for step in planned if step["action"] != "configure-node"} == {node}
    assert f"its {part}" in planned[0]["reason"]

    cluster.slipway.run("apply", *cluster.flags, "--yes")
    cluster.await_health()
    after = members()
    assert [name for name in before if before[name] != after[name]] == [node]
    assert (disk(cluster, node) / f"var/lib/slipway/etcd/before-{after[node]}/member/snap/db").exists()
    assert steps() == []
