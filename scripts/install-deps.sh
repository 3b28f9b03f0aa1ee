#!/usr/bin/env bash
# Installs what is missing for the named sets (the keys below) on Debian 12. Uses sudo when not root.
set -euo pipefail

declare -A sets=(
  [build]="g++ make cmake ninja-build ccache mold libboost1.81-dev libboost-url1.81-dev libssl-dev libyaml-cpp-dev
    nlohmann-json3-dev libcli11-dev libfmt-dev libtomlplusplus-dev libnl-route-3-dev libarchive-dev nettle-dev
    libacl1-dev liblzma-dev libzstd-dev libsodium-dev liblz4-dev libbz2-dev zlib1g-dev libgtest-dev libgmock-dev
    librapidcheck-dev libclang-rt-16-dev"
  [run]="haproxy nftables iptables conntrack slirp4netns kmod ca-certificates"
  [test]="python3-pytest python3-yaml python3-jsonschema busybox-static dnsmasq-base iproute2 procps util-linux openssl
    curl gzip zsh fish age zstd openssh-client openssh-client"
  [sanitizers]="clang-16 llvm-16"
  [compat]="git"
  [survive]="prometheus"
  [catalog]="nats-server"
  [lint]="clang-format-16 clang-tidy-16 shellcheck mypy python3-typeshed git"
  [vm]="debootstrap qemu-system-x86 e2fsprogs"
  [hosts]="debootstrap dpkg-dev openssh-client keepalived shellcheck systemd python3-configobj python3-jinja2
    python3-jsonpatch python3-netifaces python3-requests python3-serial"
  [magnum]="python3-magnumclient python3-openstackclient"
  [browser]="python3-selenium chromium chromium-driver fonts-dejavu-core"
  [clouds]="ignition"
  [airgap]="skopeo docker-registry"
  [package-test]="git lintian man-db mandoc bash-completion"
)

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

missing=()
for set in "$@"; do
  for package in ${sets[$set]}; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
done
[ ${#missing[@]} -gt 0 ] || exit 0

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian, so nothing was installed. Slipway needs the equivalents of: ${missing[*]}" >&2
  exit 0
fi
echo "Installing ${missing[*]}" >&2
# One unreachable repository of someone else's must not stop the install; a missing package will.
as_root apt-get update -qq || true
# Slipway and its tests start these programs themselves, so Debian must not: neither now nor at the next boot.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
  trap 'as_root rm -f $policy' EXIT
  printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin $policy
fi
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
for package in "${missing[@]}"; do
  case $package in
    haproxy | keepalived | docker-registry | prometheus | nats-server)
      if command -v systemctl >/dev/null; then as_root systemctl --quiet disable "$package"; fi ;;
  esac
done
