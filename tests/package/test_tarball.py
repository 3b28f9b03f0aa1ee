"""The tarball, and the man page in it."""

import re
import sys

import pytest

from tests.hosts.rig.processes import run

from .artifacts import INSTALLED, OUTPUT, REPOSITORY, files_but_docs


def test_it_holds_the_binary_completions_and_man_page(unpacked):
    assert files_but_docs(unpacked) == INSTALLED


def test_the_installed_docs_have_no_dead_link(unpacked):
    run(sys.executable, REPOSITORY / "scripts/check_links.py", unpacked / "share/doc/slipway")


def test_the_checksums_cover_both_packages():
    assert run("env", "-C", OUTPUT, "LC_ALL=C", "sha256sum", "--check", "SHA256SUMS").stdout.count(": OK") == 2


def test_the_binary_is_static_and_stripped(unpacked):
    sections = run("readelf", "--section-headers", "--wide", unpacked / "bin/slipway").stdout.split()
    assert ".text" in sections
    assert not {".interp", ".symtab", ".debug_info"} & set(sections)


@pytest.mark.parametrize("checker", ["mandoc -Tlint", "man --warnings=w --local-file"])
def test_the_man_page_draws_no_warning(unpacked, checker):
    assert run("env", "LC_ALL=C.UTF-8", *checker.split(), unpacked / "share/man/man1/slipway.1").stderr == ""


def listed_by_help(binary, path=()):
    """Each command, with its options."""
    usage, _, members = run(binary, *path, "--help").stdout.partition("\nCommands:\n")
    found = {" ".join(path): set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", usage, re.MULTILINE))}
    for member in re.findall(r"^  ([a-z][\w-]*)", members, re.MULTILINE):
        found |= listed_by_help(binary, (*path, member))
    return found


def test_the_man_page_has_the_commands_and_options_that_help_lists_and_no_hidden_one(unpacked):
    page = run("env", "MANWIDTH=200", "man", "--local-file", unpacked / "share/man/man1/slipway.1").stdout
    opening, *pieces = re.split(r"^   (\S.*)\n", page.partition("\nENVIRONMENT\n")[0], flags=re.MULTILINE)
    sections = {"": opening} | dict(zip(pieces[::2], pieces[1::2], strict=True))
    commands = listed_by_help(unpacked / "bin/slipway")
    assert "--follow" in commands["node logs"]
    assert sections.keys() == commands.keys()
    for name, options in commands.items():
        assert options <= set(re.findall(r"--[\w-]+", opening + sections[name])), name
