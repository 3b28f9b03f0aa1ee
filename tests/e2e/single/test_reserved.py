"""What a node keeps from its pods."""


def test_a_controller_reserves_memory_and_cpu_and_its_pods_cannot_pass_the_rest(cluster):
    status = cluster.get("node", "control-1")["status"]
    capacity, allocatable = (int(status[part]["memory"].removesuffix("Ki")) for part in ("capacity", "allocatable"))
    assert capacity - allocatable > 1100 << 10
    assert int(status["allocatable"]["cpu"].removesuffix("m")) <= int(status["capacity"]["cpu"]) * 1000 - 170
    files = "/sys/fs/cgroup/kubepods/memory.max /sys/fs/cgroup/memory/kubepods/memory.limit_in_bytes"
    limit = int(cluster.shell("control-1", f"cat {files} 2>/dev/null || true"))
    assert limit < (capacity - (1100 << 10)) << 10


def test_etcd_is_the_last_to_be_killed_for_memory_wherever_that_can_be_set(cluster):
    confined = cluster.record["roster"][0]["traits"]["confined"]
    pid = cluster.components("control-1")["etcd"]["pid"]
    assert (int(cluster.shell("control-1", f"cat /proc/{pid}/oom_score_adj")) == -1000) != confined
