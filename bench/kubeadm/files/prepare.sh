#!/bin/sh
# Runs on a blank machine, before kubeadm's clock starts.
set -eu
cd /opt/kubeadm

# kube-proxy's pod mounts /lib/modules, which containerd cannot make under a read-only /usr.
if [ ! -d /lib/modules ]; then
  mkdir -p lib/modules
  mount -t overlay overlay -o "lowerdir=$PWD/lib:$(realpath /lib)" "$(realpath /lib)"
fi

echo 1 >/proc/sys/net/ipv4/ip_forward
ip -batch routes

setsid -f haproxy -db -f haproxy.cfg </dev/null >/var/log/haproxy.log 2>&1
setsid -f containerd --config containerd.toml </dev/null >/var/log/containerd.log 2>&1
for _ in $(seq 300); do
  [ ! -S /run/containerd/containerd.sock ] || break
  sleep 0.1
done
