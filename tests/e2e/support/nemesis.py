"""Faults for a cluster of three controllers and two workers, chosen by a seed."""

import contextlib
import json
import random
import re
import subprocess
import time

from .cli import until
from .faults import cut_off, cut_power, lose_disk, pid_of, power_on
from .writes import AllowedLoss

CONTROLLERS = ["control-1", "control-2", "control-3"]
NODES = [*CONTROLLERS, "workers-1", "workers-2"]
OF_EVERY_NODE = ["agent", "haproxy", "kubelet", "containerd"]
OF_CONTROLLERS = ["etcd", "etcd", "kube-apiserver", "kube-controller-manager"]
ROTATED = ["ca", "encryption-key", "service-account-key", "certs", "all"]
QUICK_KINDS = ["power_cut", "partition", "freeze", "kill", "cut_apply", "cut_rotation"]
KINDS = [*QUICK_KINDS, "cut_restore", "cut_recovery"]


class Nemesis:
    """Each fault is lifted before the next, but the cluster is given no time to mend, and a change stays half done."""

    def __init__(self, cluster, seed, kinds=KINDS, rotated=ROTATED):
        self.cluster = cluster
        self.dice = random.Random(seed)
        self.kinds = [getattr(self, kind) for kind in kinds]
        self.allowed_losses = []
        self.rotated = rotated
        self.round = []
        self.edit = cluster.slipway.folder / "chaos.yaml"
        self.edit.write_text("spec: {}")
        self.edits = 0

    def strike(self):
        """Every kind comes once in each round. Returns what it did."""
        self.round = self.round or self.dice.sample(self.kinds, len(self.kinds))
        return self.round.pop()()

    def hold(self):
        time.sleep(self.dice.uniform(1, 6))

    def power_cut(self):
        nodes = self.dice.sample(NODES, self.dice.choice([1, 1, 2, 3, 5]))
        for node in nodes:
            cut_power(self.cluster, node)
        self.hold()
        for node in nodes:
            power_on(self.cluster, node)
        return f"power cut: {' '.join(nodes)}"

    def partition(self):
        nodes = [self.dice.choice(CONTROLLERS), self.dice.choice(NODES)]
        nodes = sorted(set(nodes[: self.dice.choice([1, 2])]))
        peers_only = self.dice.random() < 0.4
        with self.cluster.dropping(nodes[0], "tcp dport 2380") if peers_only else cut_off(self.cluster, *nodes):
            self.hold()
        return f"partition: etcd's peer port on {nodes[0]}" if peers_only else f"partition: {' '.join(nodes)}"

    def signal(self, node, component, name):
        """Returns its pid. After a power cut it may take a while to be there."""
        for _ in range(240):
            with contextlib.suppress(AssertionError):
                pid = pid_of(self.cluster, node, component)
                self.cluster.shell(node, f"kill -{name} {pid}")
                return pid
            time.sleep(0.5)
        raise AssertionError(f"{component} on {node} never ran")

    def victim(self):
        node = self.dice.choice(NODES + CONTROLLERS)
        return node, self.dice.choice(OF_EVERY_NODE + OF_CONTROLLERS * 2 * (node in CONTROLLERS))

    def freeze(self):
        node, component = self.victim()
        pid = self.signal(node, component, "STOP")
        self.hold()
        self.cluster.shell(node, f"kill -CONT {pid}", code=None)
        return f"freeze: {component} on {node}"

    def kill(self):
        node, component = self.victim()
        names = dict.fromkeys([component, "agent"])
        for name in names:
            self.signal(node, name, "KILL")
        return f"kill: {' and '.join(names)} on {node}"

    def interrupt(self, *args, within=12, running=NODES):
        """Kills the command some time after it has begun its work. Sometimes a node's power goes just before."""
        delay, node = self.dice.uniform(0, within), self.dice.choice([None, None, self.dice.choice(running)])
        with self.cluster.spawn(*args, "--yes") as process:
            said = [process.stdout.readline()]
            while said[-1] and not re.match(r" *[\d.]+s  ", said[-1]):
                said.append(process.stdout.readline())
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(delay)
            if node:
                cut_power(self.cluster, node)
            process.kill()
            said += process.stdout.readlines()
        if node:
            power_on(self.cluster, node)
        assert process.returncode in (0, -9), "".join(said)
        ending = "ran to its end" if process.returncode == 0 else f"killed after {delay:.1f} s"
        return ending + (f", with a power cut of {node}" if node else "")

    def applying(self):
        return ["apply", *self.cluster.flags, "-f", self.edit]

    def cut_apply(self):
        self.edits += 1
        section, flag = self.dice.choice([("apiServer", "max-requests-inflight"), ("etcd", "snapshot-count")])
        self.edit.write_text(f"spec: {{{section}: {{extraArgs: {{{flag}: {5000 + self.edits}}}}}}}")
        self.cluster.await_health(but="revision")
        return f"apply of an edit to {section}: {self.interrupt(*self.applying())}"

    def unfinished_rotation(self):
        subjects = (self.cluster.record["keys"].get("rotation") or {}).get("subjects", [])
        return "all" if len(subjects) > 1 else "".join(subjects)

    def finish_apply(self):
        self.cluster.await_health(but="revision")
        self.cluster.run(*self.applying(), "--yes")

    def cut_rotation(self):
        chosen = self.dice.choice(self.rotated)
        self.finish_apply()
        what = self.unfinished_rotation() or chosen
        return f"rotate {what}: {self.interrupt('rotate', what, '--restart-pods')}"

    def interrupt_and_finish(self, *args, running=NODES):
        """Runs the command again, as an operator would, if the kill has left it unfinished."""
        revisions = len(self.cluster.history())
        ending = self.interrupt(*args, within=20, running=running)
        until(lambda: {node for node, _ in self.cluster.pids()} >= set(running), "the agents answer", 180)
        added = self.cluster.history()[revisions:]
        if added and added[-1]["outcome"] == "applied":
            return ending
        # The writers get time to reach an API that is already back, so that a second run could lose their writes.
        self.hold()
        self.cluster.run(*args, "--yes")
        return f"{ending}, and run again"

    def revision_on(self, node):
        """The last that this member has applied. It needs no quorum."""
        (answer,) = json.loads(self.cluster.etcdctl(node, "endpoint", "status", "--write-out=json"))
        return answer["Status"]["header"]["revision"]

    def cut_restore(self):
        self.finish_apply()
        last_kept = max(map(self.revision_on, CONTROLLERS))
        backup = self.cluster.slipway.json("backup", "create")["id"]
        later = f"after-{backup.lower()}"
        self.cluster.kubectl("create", "configmap", later)
        self.hold()
        self.allowed_losses.append(AllowedLoss(last_kept))
        ending = self.interrupt_and_finish("restore", backup)
        read = ["get", "configmap", later]
        until(lambda: "NotFound" in self.cluster.kubectl(*read, code=None).stderr, "the backup's data is served")
        return f"restore: {ending}"

    def cut_recovery(self):
        """Two controllers lose their power or their disks. The third may have fallen behind them first."""
        self.finish_apply()
        survivor, *lost = self.dice.sample(CONTROLLERS, len(CONTROLLERS))
        is_behind = self.dice.random() < 0.5
        peers = "meta l4proto tcp ct original proto-dst 2380"
        with self.cluster.dropping(survivor, peers) if is_behind else contextlib.nullcontext():
            self.hold()
            for node in lost:
                self.dice.choice([cut_power, lose_disk])(self.cluster, node)
        self.allowed_losses.append(AllowedLoss(self.revision_on(survivor)))
        until(lambda: not any(member["healthy"] for member in self.cluster.members().values()), "quorum is lost")
        ending = self.interrupt_and_finish("recover", survivor, running=[node for node in NODES if node not in lost])
        return f"recovery from {survivor}{', which was behind' if is_behind else ''}: {ending}"

    def relent(self):
        self.finish_apply()
        if what := self.unfinished_rotation():
            self.cluster.run("rotate", what, "--restart-pods", "--yes")
