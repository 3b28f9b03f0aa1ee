"""A cluster with a spec that tests edit and apply."""

import copy

import yaml

from .cli import until
from .cluster import Cluster, pod


class Edited(Cluster):
    def __init__(self, slipway, name, **fields):
        super().__init__(slipway, name)
        self.spec = yaml.safe_load(slipway.write_spec(name, **fields).read_text())["spec"]
        self.change()

    def file(self, **fields):
        """The spec with these fields in place of its own. None removes one."""
        spec = {name: value for name, value in (self.spec | fields).items() if value is not None}
        document = {"apiVersion": "slipway/v1", "kind": "Cluster", "metadata": {"name": self.name}, "spec": spec}
        path = self.slipway.folder / f"{self.name}.yaml"
        path.write_text(yaml.safe_dump(document))
        return path

    def groups(self, **edits):
        """The node groups, with more fields for those that are named."""
        return [group | edits.get(group["name"], {}) for group in copy.deepcopy(self.spec["nodeGroups"])]

    def plan(self, *flags, **fields):
        return self.slipway.json("plan", "-f", self.file(**fields), *flags)

    def steps(self, *flags, **fields):
        return [f"{step['action']} {step['target']}" for step in self.plan(*flags, **fields)["steps"]]

    def attempt(self, *flags, code, **fields):
        """An apply that is to fail. Returns what it said."""
        return self.slipway.run("apply", "-f", self.file(**fields), "--yes", *flags, code=code).stderr

    def change(self, *flags, **fields):
        """Applies the edit, keeps it, and insists that the next plan is empty."""
        self.spec |= fields
        result = self.slipway.run("apply", "-f", self.file(), "--yes", "--allow-delete", *flags)
        assert self.steps(*(flag for flag in flags if flag.startswith(("--only", "--skip")))) == []
        return result

    def apply_until(self, moment, *flags, **fields):
        """An apply that is still running, and has just said `moment`."""
        return self.run_until(moment, "apply", "-f", self.file(**fields), "--allow-delete", *flags)

    def run_until(self, moment, *args):
        process = self.spawn(*args, "--yes")
        said = []
        for line in process.stdout:
            said.append(line)
            if moment in line:
                return process
        raise AssertionError(f"it never said {moment}:\n{''.join(said)}")

    def kill_at(self, moment, *args):
        process = self.run_until(moment, *args)
        process.kill()
        process.communicate()

    def backups(self):
        return self.slipway.json("-c", self.name, "backup", "list")

    def leader(self):
        return until(
            lambda: [name for name, member in self.members().items() if member["leader"]], "etcd has a leader"
        )[0]

    def nodes(self):
        return {node["metadata"]["name"]: node for node in self.get("nodes")["items"]}

    def cordoned(self):
        return {name for name, node in self.nodes().items() if node["spec"].get("unschedulable")}

    def restarted_since(self, pids):
        return {key for key, pid in self.pids().items() if pids.get(key) != pid}


def deployment(name, replicas, **spec):
    template = pod(name, None)
    template["spec"] = {key: value for key, value in template["spec"].items() if value is not None} | spec
    template = {"metadata": {"labels": {"app": name}}, "spec": template["spec"]}
    body = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": body}


def budget(name, **spec):
    spec["selector"] = {"matchLabels": {"app": name}}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec}
