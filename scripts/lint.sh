#!/usr/bin/env bash
# Every static check. With --fix, only reformats.
set -euo pipefail
cd "$(dirname "$0")/.."

# Debian 12 has no ruff. The version is pinned because its formatting changes between releases.
ruff="${XDG_CACHE_HOME:-$HOME/.cache}/slipway-tools/ruff/bin/ruff"
if [ ! -x "$ruff" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "${ruff%/bin/ruff}" --override-channels -c conda-forge --no-deps ruff=0.16.9
  elif ! ruff=$(command -v ruff); then
    echo "error: this needs ruff, or micromamba to install it" >&2
    exit 1
  fi
fi

mapfile -t sources < <(find src tests -name '*.cpp' -o -name '*.h')
if [ "${1:-}" = --fix ]; then
  clang-format-16 -i "${sources[@]}"
  "$ruff" format --no-cache .
  exec "$ruff" check --no-cache --fix .
fi

clang-format-16 --dry-run --Werror "${sources[@]}"
/usr/bin/python3 -B scripts/check_layers.py
"$ruff" format --no-cache --check .
"$ruff" check --no-cache .
/usr/bin/python3 -m mypy --cache-dir=build/mypy scripts bench
shellcheck --shell=bash .ci/run scripts/*.sh packaging/*.sh manifests/completion/slipway.bash
find tests bench -name '*.sh' -print0 | xargs -0 -r shellcheck
/usr/bin/python3 -B scripts/tidy.py
