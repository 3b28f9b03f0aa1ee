#!/usr/bin/env bash
# Runs a real S3 server on loopback, for tests: seaweedfs.sh FOLDER PORT. It uses that port and the seven after it.
# With no arguments, only installs it.
set -euo pipefail

# Debian 12 has no seaweedfs.
weed="${XDG_CACHE_HOME:-$HOME/.cache}/slipway-tools/seaweedfs/bin/weed"
if [ ! -x "$weed" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "${weed%/bin/weed}" --override-channels -c conda-forge seaweedfs=4.18 >&2
  elif ! weed=$(command -v weed); then
    echo "error: the tests of S3 stores need seaweedfs's weed on PATH, or micromamba to install it" >&2
    exit 1
  fi
fi
[ $# -gt 0 ] || exit 0
