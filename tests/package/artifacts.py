"""What `make package` makes, and what an installation holds."""

from tests.e2e.support.cli import REPOSITORY

OUTPUT = REPOSITORY / "build/package"
DEB = "slipway_*.deb"
TARBALL = "slipway-*.tar.gz"
INSTALLED = {
    "bin/slipway",
    "share/man/man1/slipway.1",
    "share/bash-completion/completions/slipway",
    "share/zsh/site-functions/_slipway",
    "share/fish/vendor_completions.d/slipway.fish",
}


def built(pattern):
    found = list(OUTPUT.glob(pattern))
    assert len(found) == 1, f"there is no one {pattern} in {OUTPUT}: run `make package`"
    return found[0]


def files_but_docs(prefix):
    names = {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}
    return {name for name in names if not name.startswith("share/doc/slipway/")}
