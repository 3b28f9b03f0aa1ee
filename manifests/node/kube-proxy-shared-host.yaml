# Laid over kube-proxy.yaml where machines share the host's kernel, whose conntrack table is sized for all of them.
conntrack: {maxPerCore: 0}
oomScoreAdj: 0
