"""Writes that clients make during faults, and which of them must survive."""

import json
import math
import time
from dataclasses import dataclass

WRITTEN = "/api/v1/namespaces/chaos/"
# A restore or a recovery moves etcd's revision ahead by at least 36 million, and no run writes 10 million times. So a
# write's revision tells which generation of the data took it.
GENERATION = 10**7


@dataclass
class Write:
    data: dict
    revision: int
    sent: float
    acknowledged: float


@dataclass
class AllowedLoss:
    """A restore or a recovery may lose the writes that the data which it replaces took after this revision."""

    last_kept: int

    def among(self, writes):
        """It may lose none that the old data took once the new data was serving, and none that the new data took."""
        end = self.last_kept + GENERATION
        switch = min((write.acknowledged for write in writes.values() if write.revision >= end), default=math.inf)
        return {key for key, write in writes.items() if self.last_kept < write.revision < end and write.sent < switch}


class Writes:
    """Each makes an object of its own, so that no later one can hide its loss."""

    def __init__(self):
        self.acknowledged = {}
        self.unanswered = 0

    def writer(self, kind, prefix):
        def write(api, count):
            name, sent = f"{prefix}-{count}", time.monotonic()
            body = {"metadata": {"name": name}, "data": {"value": f"{count:08}"}}
            status, reply = api.ask("POST", WRITTEN + kind, body, timeout=3)
            if status == 201:
                revision = int(json.loads(reply)["metadata"]["resourceVersion"])
                self.acknowledged[kind, name] = Write(body["data"], revision, sent, time.monotonic())
            else:
                self.unanswered += 1

        return write

    def required(self, allowed_losses):
        return set(self.acknowledged).difference(*(loss.among(self.acknowledged) for loss in allowed_losses))

    def lost(self, cluster, node):
        found = {}
        for kind in ("configmaps", "secrets"):
            items = json.loads(cluster.via(node, "get", "--raw", WRITTEN + kind).stdout)["items"]
            found |= {(kind, item["metadata"]["name"]): item["data"] for item in items}
        return {key for key, write in self.acknowledged.items() if found.get(key) != write.data}
