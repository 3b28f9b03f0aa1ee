#!/bin/sh
# Ends the kubelet if it runs, and starts it with the flags of kubeadm's own unit.
set -eu
if [ -e /run/kubelet.pid ]; then
  pid=$(cat /run/kubelet.pid)
  kill "$pid"
  for _ in $(seq 600); do
    kill -0 "$pid" 2>/dev/null || break
    sleep 0.05
  done
fi

# shellcheck source=/dev/null
. /var/lib/kubelet/kubeadm-flags.env
# shellcheck disable=SC2086 # a list of flags
setsid kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
  --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS \
  </dev/null >>/var/log/kubelet.log 2>&1 &
echo $! >/run/kubelet.pid
