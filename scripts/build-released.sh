#!/usr/bin/env bash
# Prints the path of the binary of a released commit. The first call builds it from this repository's history.
set -euo pipefail
cd "$(dirname "$0")/.."

commit=${1:?usage: build-released.sh COMMIT}
binary="${XDG_CACHE_HOME:-$HOME/.cache}/slipway-tools/released/$commit/slipway"

if [ ! -x "$binary" ]; then
  if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
    echo "error: this clone lacks the released commit $commit; 'git fetch --unshallow' fetches it" >&2
    exit 1
  fi
  source=$(mktemp -d)
  trap 'rm -rf "$source"' EXIT
  git archive "$commit" | tar -x -C "$source"
  # The release's own Makefile knows which packages it needs.
  make -C "$source" build >&2
  # The rename keeps an interrupted copy from being taken for the binary.
  install -D "$source/build/slipway" "$binary.partial"
  mv "$binary.partial" "$binary"
fi
echo "$binary"
