"""Secrets and their encryption, for a cluster that does not exist yet."""

import base64
import json
import os
import pty
import select
import termios

import pytest

SET = ("secret", "set", "token", "-c", "later")


def stored(slipway):
    (file,) = slipway.state.glob("clusters/later/secrets/values/token.*")
    document = json.loads(file.read_text())
    return "sealed" if "sealed" in document else base64.b64decode(document["content"]["base64"])


@pytest.mark.parametrize(
    ("given", "kept"), [(b"a b\n", b"a b"), (b"\xef\xbb\xbfa\r\n", b"a"), (b"a\n\n", b"a\n"), (b"\0\xff", b"\0\xff")]
)
def test_a_byte_order_mark_and_one_line_break_are_dropped(slipway, given, kept):
    file = slipway.folder / "value"
    file.write_bytes(given)
    slipway.run(*SET, "--from-file", file)
    assert stored(slipway) == kept


def test_bad_input_is_refused_unquoted_and_leaves_the_old_value(slipway):
    slipway.run(*SET, stdin="old")
    for args, stdin, problem in [
        ((*SET, "hunter2"), "", "not taken from the command line"),
        (("secret", "set", "token=hunter2", "-c", "later"), "", "not taken from the command line"),
        (SET, "\n", "is empty"),
        (SET, "x" * (2**20 + 1), "limit of 1 MiB"),
        ((*SET, "--from-file", slipway.folder / "absent"), "", "No such file"),
        (("secret", "set", "../token", "-c", "later"), "hunter2", "secret name"),
        (("secret", "set", "token"), "hunter2", "-c NAME"),
        (("secret", "remove", "other", "-c", "later", "--yes"), "", "has no secret other"),
    ]:
        said = slipway.run(*args, stdin=stdin, code=2).stderr
        assert problem in said
        assert "hunter2" not in said
    assert stored(slipway) == b"old"
    assert [sorted(row) for row in slipway.json("secret", "list", "-c", "later")] == [["name", "time"]]
    slipway.run("secret", "remove", "token", "-c", "later", "--yes")
    assert list(slipway.state.glob("clusters/*")) == []


def test_a_terminal_is_asked_with_its_echo_off(slipway):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb"):
        process = slipway.spawn(*SET, stdin=terminal)
        try:
            assert select.select([process.stdout], [], [], 30)[0], "it never asked"
            keys.write(b"hunter2\n")
            assert "Value of token" in process.communicate(timeout=30)[0]
        finally:
            process.kill()
        assert b"hunter2" not in os.read(keyboard, 100)
        assert termios.tcgetattr(terminal)[3] & termios.ECHO
    assert stored(slipway) == b"hunter2"


def test_encryption_is_turned_on_given_a_key_file_and_turned_off(slipway):
    slipway.run(*SET, stdin="hunter2")
    assert "SLIPWAY_PASSPHRASE" in slipway.run("state", "encrypt", "-c", "later", code=2).stderr
    slipway.env["SLIPWAY_PASSPHRASE"] = "correct horse"
    assert slipway.json("state", "encrypt", "-c", "later")["encrypted"]
    assert stored(slipway) == "sealed"

    key = slipway.folder / "key"
    key.write_bytes(os.urandom(32))
    slipway.env["SLIPWAY_NEW_KEY_FILE"] = str(key)
    # The second run is what finishes an interrupted one.
    for _ in range(2):
        slipway.run("state", "rekey", "-c", "later")
    assert "wrong key" in slipway.run("state", "decrypt", "-c", "later", code=1).stderr

    del slipway.env["SLIPWAY_PASSPHRASE"]
    slipway.env["SLIPWAY_KEY_FILE"] = str(key)
    assert not slipway.json("state", "decrypt", "-c", "later")["encrypted"]
    assert stored(slipway) == b"hunter2"
