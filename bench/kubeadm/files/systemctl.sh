#!/bin/sh
# Stands in for systemd, which these machines lack. The kubelet starts the moment that kubeadm has written its files
# and asks for it, with the flags of kubeadm's own unit. Later restarts are skipped, which only saves kubeadm time.
set -eu
[ "$*" = "restart kubelet" ] || exit 0
mkdir /run/kubelet-started 2>/dev/null || exit 0

# shellcheck source=/dev/null
. /var/lib/kubelet/kubeadm-flags.env
# shellcheck disable=SC2086 # a list of flags
setsid -f kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
  --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS \
  </dev/null >/var/log/kubelet.log 2>&1
