#!/usr/bin/env bash
# Makes a tarball and a .deb in BUILD/package from a finished build. Needs no root.
set -euo pipefail
umask 022

here=$(dirname "$(realpath "$0")")
build=$(realpath "${1:?usage: package.sh BUILD}")
out=$build/package
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

read -r _ version < <("$build/slipway" version)
architecture=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
maintainer=${MAINTAINER:-Slipway maintainers <maintainers@slipway.example>}
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(date --reference="$build/slipway" +%s)}

install_to() {
  cmake --install "$build" --prefix "$1" >/dev/null
  strip --remove-section=.comment "$1/bin/slipway"
  cp "$here/copyright" "$1/share/doc/slipway"
}

make_tarball() {
  local name=slipway-$version-linux-$architecture
  install_to "$stage/$name"
  tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -c "$name" |
    gzip -9n >"$out/$name.tar.gz"
}

make_deb() {
  local root=$stage/deb
  local share=$root/usr/share
  install_to "$root/usr"
  mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
  install -D -m 644 "$here/lintian-overrides" "$share/lintian/overrides/slipway"
  printf 'slipway (%s) unstable; urgency=medium\n\n  * Slipway %s. The history is in Git.\n\n -- %s  %s\n' \
    "$version" "$version" "$maintainer" "$(date -uR --date="@$SOURCE_DATE_EPOCH")" >"$share/doc/slipway/changelog"
  gzip -9n "$share/man/man1/slipway.1" "$share/doc/slipway/changelog"

  mkdir "$root/DEBIAN"
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$root/DEBIAN/md5sums"
  {
    printf 'Package: slipway\nVersion: %s\nArchitecture: %s\nMaintainer: %s\nInstalled-Size: %s\n' \
      "$version" "$architecture" "$maintainer" "$(du -sk --apparent-size "$root/usr" | cut -f1)"
    cat "$here/control"
  } >"$root/DEBIAN/control"
  dpkg-deb --root-owner-group -Zxz --build "$root" "$out" >/dev/null
}

rm -rf "$out"
mkdir "$out"
make_tarball
if command -v dpkg-deb >/dev/null; then make_deb; else echo "There is no dpkg-deb, so no .deb was made." >&2; fi
(cd "$out" && sha256sum slipway* >SHA256SUMS)
printf '%s\n' "$out"/*
