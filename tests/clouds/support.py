"""A cluster on one of the clouds that run here, with its servers booted by the hypervisor."""

import contextlib
import copy
import json
import shutil
import subprocess
from pathlib import Path

from e2e.support.cli import Slipway
from e2e.support.editing import Edited
from hosts.rig import Rig

from . import tools
from .aws import Aws
from .hypervisor import Hypervisor
from .openstack import OpenStack

CLOUDS = {"openstack": OpenStack, "aws": Aws}
OWN_FIELDS = {
    "openstack": {"externalNetwork": "public", "zones": ["az1", "az2"], "machine": {"type": "small"}},
    "aws": {"region": Aws.region, "zones": Aws.zones[:2], "machine": {"type": "m6i.large"}},
}
IMAGES = {"openstack": ["debian-a", "debian-b"], "aws": Aws.images}


class InCloud(Edited):
    """Nothing is applied until `change`. The cloud's add-ons are off, since no image of theirs can be pulled."""

    def __init__(self, folder, kind, cloud, hypervisor, groups):
        self.slipway = Slipway(folder, hypervisor.prefix)
        for name in [name for name in self.slipway.env if name.startswith(("OS_", "AWS_", "SSH_"))]:
            del self.slipway.env[name]
        self.slipway.env |= cloud.environment | tools.tofu_environment()
        self.cache = Path(self.slipway.env.get("SLIPWAY_CACHE", "/var/cache/slipway"))
        self.name = "sky"
        self.kind = kind
        self.cloud = cloud
        self.hypervisor = hypervisor
        self.images = IMAGES[kind]
        own = copy.deepcopy(OWN_FIELDS[kind]) | {"access": {"ssh": [hypervisor.operator_address]}, "addons": []}
        self.owner_key = folder / "owner"
        own["authorizedKeys"] = [new_key(self.owner_key)]
        own["machine"]["image"] = self.images[0]
        self.spec = {"kubernetes": {"version": "1.34.3"}, "provider": {kind: own}, "nodeGroups": groups}

    @classmethod
    @contextlib.contextmanager
    def started(cls, kind, folder, groups):
        with (
            Rig.temporary() as rig,
            CLOUDS[kind].running(rig.prefix) as cloud,
            Hypervisor(rig, cloud.view) as hypervisor,
        ):
            yield cls(folder, kind, cloud, hypervisor, groups)

    @property
    def own(self):
        return self.spec["provider"][self.kind]

    def provider(self, **fields):
        """The field `provider`, with these in place of its own."""
        return {self.kind: self.own | fields}

    def servers(self):
        """By the node's name."""
        prefix = f"{self.name}-{self.record['id'][:6]}-" if self.exists() else ""
        return {server.name.removeprefix(prefix): server for server in self.cloud.view().servers}

    def exists(self):
        return (self.slipway.state / "clusters" / self.name / "cluster.json").exists()

    def stored(self, file):
        return json.loads((self.slipway.state / "clusters" / self.name / file).read_text())["content"]

    def lose_working_folder(self):
        shutil.rmtree(self.cache / "opentofu/runs" / self.record["id"])

    def as_operator(self, *argv, code=0, **options):
        argv = [*self.slipway.prefix, *map(str, argv)]
        result = subprocess.run(argv, env=self.slipway.env, capture_output=True, text=True, timeout=900, **options)
        assert code in (None, result.returncode), f"{argv} exited {result.returncode}\n{result.stdout}{result.stderr}"
        return result

    def reaches(self, address, port):
        return self.as_operator("timeout", "3", "bash", "-c", f"</dev/tcp/{address}/{port}", code=None).returncode == 0

    @contextlib.contextmanager
    def without_secrets(self, identity):
        """As a colleague, whose own SSH config names that key."""
        secrets = self.slipway.state / "clusters" / self.name / "secrets"
        home = self.slipway.folder / "colleague"
        (home / ".ssh").mkdir(parents=True, exist_ok=True)
        (home / ".ssh/config").write_text(f"IdentityFile {identity}\n")
        secrets.rename(home / "secrets")
        try:
            with self.environment({"HOME": str(home)}):
                yield
        finally:
            (home / "secrets").rename(secrets)

    @contextlib.contextmanager
    def environment(self, variables):
        before = self.slipway.env
        self.slipway.env = before | variables
        try:
            yield
        finally:
            self.slipway.env = before


def new_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True, timeout=60)
    return path.with_suffix(".pub").read_text().strip()
