# Laid over kubelet.yaml where machines share the host's kernel and disk. Its swap, its cgroup version and how full
# its disk is are not the cluster's to judge.
failSwapOn: false
failCgroupV1: false
evictionHard:
  memory.available: 100Mi
  nodefs.available: 0%
  nodefs.inodesFree: 0%
  imagefs.available: 0%
imageGCHighThresholdPercent: 100
oomScoreAdj: 0
