#!/bin/sh
# Stands in for systemd, which these machines lack. The kubelet starts the moment that kubeadm has written its files
# and asks for it. Later restarts are skipped, which only saves kubeadm time.
set -eu
[ "$*" = "restart kubelet" ] || exit 0
mkdir /run/kubelet-started 2>/dev/null || exit 0
exec restart-kubelet
