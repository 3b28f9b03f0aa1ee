"""Runs the slipway binary as a user would, with a store and a kubeconfig of its own."""

import json
import os
import pty
import re
import subprocess
import time
from pathlib import Path

import yaml

REPOSITORY = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("SLIPWAY", REPOSITORY / "build/slipway"))
SANITIZER = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: .*\n(.*\n)*?SUMMARY")


def until(condition, what, seconds=60):
    """Returns the first true result. The deadline is generous: it ends a hang and measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.2)
    return result


class Slipway:
    def __init__(self, folder, prefix=(), binary=BINARY):
        self.folder = folder
        self.binary = binary
        self.state = folder / "state"
        self.kubeconfig = folder / "kubeconfig"
        self.prefix = list(prefix)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("SUDO_")}
        self.env |= {"SLIPWAY_STATE": str(self.state), "KUBECONFIG": str(self.kubeconfig)}
        self.env["KUBECACHEDIR"] = str(folder / "kubectl-cache")

    def argv(self, args):
        return [*self.prefix, str(self.binary), *map(str, args)]

    def run(self, *args, code=0, stdin=""):
        """`code` is the exit status to insist on, or None for any."""
        reports = self.sanitizer_reports() if "destroy" in args else []
        result = subprocess.run(self.argv(args), env=self.env, input=stdin, capture_output=True, text=True, timeout=900)
        assert code in (None, result.returncode), f"{args} exited {result.returncode}\n{result.stdout}{result.stderr}"
        assert not reports, "\n".join(reports)
        assert not SANITIZER.search(result.stderr), result.stderr
        return result

    def sanitizer_reports(self):
        """In a sanitized build an agent that has a report starts again, and no test would notice."""
        machines = Path(self.env.get("SLIPWAY_MACHINES", "/var/lib/slipway/local"))
        ids = re.findall(
            r'"id": *"([0-9a-f]{12})"', "".join(map(Path.read_text, self.state.glob("clusters/*/cluster.json")))
        )
        logs = [log for name in set(ids) for log in machines.glob(f"{name}/machines/*/root/var/log/slipway/agent.log")]
        texts = [log.read_text(errors="replace") for log in logs]
        return [text[found.start() :][:8000] for text in texts if (found := SANITIZER.search(text))]

    def spawn(self, *args, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(self.argv(args), env=self.env, text=True, **(pipes | options))

    def answer(self, reply, *args):
        """Runs it with a terminal for its input, on which `reply` has been typed. Returns its status and output."""
        keyboard, terminal = pty.openpty()
        try:
            os.write(keyboard, f"{reply}\n".encode())
            process = self.spawn(*args, stdin=terminal)
            said, _ = process.communicate(timeout=900)
        finally:
            os.close(keyboard)
            os.close(terminal)
        return process.returncode, said

    def json(self, *args, code=0):
        return json.loads(self.run(*args, "-o", "json", code=code).stdout)

    def write_spec(self, name, controllers=1, workers=0, **fields):
        """A sealed cluster, unless `fields` say otherwise. None removes one."""
        groups = [{"name": "control", "role": "controller", "count": controllers}]
        groups += [{"name": "workers", "role": "worker", "count": workers}] if workers else []
        spec = {"kubernetes": {"version": "1.34.3"}, "provider": {"local": {"egress": False}}, "nodeGroups": groups}
        path = self.folder / f"{name}.yaml"
        spec = {field: value for field, value in (spec | fields).items() if value is not None}
        document = {"apiVersion": "slipway/v1", "kind": "Cluster", "metadata": {"name": name}, "spec": spec}
        path.write_text(yaml.safe_dump(document))
        return path

    def destroy_all(self):
        for record in self.state.glob("clusters/*/cluster.json"):
            self.run("destroy", record.parent.name, "--yes")
