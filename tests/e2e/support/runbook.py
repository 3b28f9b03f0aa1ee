"""Runs the commands of docs/runbook.md, as they stand there."""

import re
import subprocess

from .cli import REPOSITORY


def sections():
    """The command lines under each heading that has some."""
    parts = re.split(r"^## (.*)\n", (REPOSITORY / "docs/runbook.md").read_text(), flags=re.MULTILINE)[1:]
    blocks = {
        name: re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }
    return {name: "".join(texts).splitlines() for name, texts in blocks.items() if texts}


def follow(slipway, heading, codes=()):
    """Answers yes to each question. `codes` are the first lines' exit statuses. Returns all that was printed."""
    printed = ""
    for number, line in enumerate(sections()[heading]):
        script = f'slipway() {{ "$0" --yes "$@"; }}; {line}'
        done = subprocess.run(
            ["sh", "-c", script, slipway.binary],
            cwd=slipway.folder,
            env=slipway.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )
        print(f"$ {line}\n{done.stdout}")
        assert done.returncode == (codes[number] if number < len(codes) else 0), line
        printed += done.stdout
    return printed
