#!/usr/bin/env bash
# Every static check. With --fix, only reformats.
set -euo pipefail
cd "$(dirname "$0")/.."

# Prints the path of PROGRAM from conda-forge's PACKAGE, or without micromamba that of FALLBACK.
tool() {
  local program=$1 package=$2 fallback=$3
  local prefix="${XDG_CACHE_HOME:-$HOME/.cache}/slipway-tools/${package/=/-}"
  if [ ! -x "$prefix/bin/$program" ] && command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$package" "${@:4}" >&2
  fi
  command -v "$prefix/bin/$program" || command -v "$fallback" || {
    echo "error: this needs $fallback, or micromamba to install it" >&2
    return 1
  }
}

# Debian 12 has no ruff. The version is pinned because its formatting changes between releases.
ruff=$(tool ruff ruff=0.16.9 ruff --no-deps)

mapfile -t sources < <(find src tests -name '*.cpp' -o -name '*.h')
if [ "${1:-}" = --fix ]; then
  clang-format-16 -i "${sources[@]}"
  "$ruff" format --no-cache .
  exec "$ruff" check --no-cache --fix .
fi

clang-format-16 --dry-run --Werror "${sources[@]}"
/usr/bin/python3 -B scripts/check_layers.py
/usr/bin/python3 -B scripts/check_links.py .
"$ruff" format --no-cache --check .
"$ruff" check --no-cache .
/usr/bin/python3 -m mypy --cache-dir=build/mypy scripts bench
shellcheck --shell=bash .ci/run scripts/*.sh packaging/*.sh manifests/completion/slipway.bash
find tests bench -name '*.sh' -print0 | xargs -0 -r shellcheck
# This release does not search the system's headers, which makes it several times as fast as Debian's.
tidy=$(tool clang-tidy clang-tools=22.1.0 clang-tidy-16 clang-22=22.1.0)
/usr/bin/python3 -B scripts/tidy.py "$tidy"
