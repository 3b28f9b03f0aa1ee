"""A running cluster, seen through the CLI alone."""

import contextlib
import json
from pathlib import Path

from .cli import until
from .images import docker_archive

IMAGE = "toolbox:1"


class Cluster:
    def __init__(self, slipway, name):
        self.slipway = slipway
        self.name = name

    @classmethod
    def apply(cls, slipway, *files):
        flags = [word for file in files for word in ("-f", file)]
        cluster = cls(slipway, slipway.json("apply", *flags, "--yes")["name"])
        cluster.flags = flags
        return cluster

    def run(self, *args, **options):
        return self.slipway.run("-c", self.name, *args, **options)

    def spawn(self, *args):
        return self.slipway.spawn("-c", self.name, *args)

    def kubectl(self, *args, **options):
        return self.run("kubectl", "--", *args, **options)

    def get(self, *args):
        return json.loads(self.kubectl("get", *args, "-o", "json").stdout)

    def create(self, *objects, code=0):
        items = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        return self.kubectl("apply", "-f", "-", stdin=items, code=code)

    def on(self, node, *argv, **options):
        return self.run("node", "exec", node, "--", *argv, **options)

    def shell(self, node, script, **options):
        return self.on(node, "sh", "-ec", script, **options).stdout

    def log(self, node, component):
        return self.run("node", "logs", node, component).stdout

    def status(self):
        return json.loads(self.run("status", "-o", "json", code=None).stdout)

    def history(self):
        return json.loads(self.run("history", "-o", "json").stdout)

    def members(self):
        return {member["name"]: member for member in self.status()["etcd"]["members"]}

    def components(self, node):
        (row,) = (row for row in self.status()["nodes"] if row["name"] == node)
        return {component["name"]: component for component in row["components"]}

    def pids(self, *nodes):
        """Of every component, on these nodes or on all."""
        rows = [row for row in self.status()["nodes"] if row["name"] in nodes or not nodes]
        return {(row["name"], part["name"]): part["pid"] for row in rows for part in row["components"]}

    def faults(self):
        """It insists that `healthy` and the exit status agree with them."""
        result = self.run("status", "-o", "json", code=None)
        status = json.loads(result.stdout)
        faults = [finding for finding in status["findings"] if finding["severity"] == "fault"]
        assert (status["healthy"], result.returncode) == ((False, 1) if faults else (True, 0))
        return faults

    def await_health(self, but=None):
        """`but` is the subject of faults that may stay, such as "revision" after an apply that did not finish."""

        def is_healthy():
            return all(fault["subject"] == but for fault in self.faults()) if but else self.status()["healthy"]

        try:
            until(is_healthy, "the cluster is healthy", 180)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.warnings()}") from None

    def warnings(self):
        return "\n".join(self.status()["warnings"])

    def await_check(self):
        self.await_health()
        results = []
        try:
            until(
                lambda: results.append(self.run("check", code=None)) or results[-1].returncode == 0, "check passes", 180
            )
        except AssertionError as error:
            raise AssertionError(
                "\n".join([str(error), *(result.stdout + result.stderr for result in results)])
            ) from None

    def await_second_dns_replica(self):
        """It is asked for once two nodes have lost their not-ready taints, some seconds after they are Ready."""
        wanted = "--for=jsonpath={.status.readyReplicas}=2"
        self.kubectl("-n", "kube-system", "wait", "deployment/coredns", wanted, "--timeout=120s")

    def via(self, node, *args, **options):
        """kubectl on a controller, straight to its own apiserver."""
        argv = ["kubectl", "--kubeconfig=/dev/stdin", "--server=https://127.0.0.1:6443", "--request-timeout=10s"]
        # Its usual cache would stay in root's home, where a test would take it for something that Slipway left.
        argv.append("--cache-dir=/tmp/kubectl-cache")
        return self.on(node, *argv, *args, stdin=self.run("kubeconfig").stdout, **options)

    def etcdctl(self, node, *args, **options):
        pem = "/etc/slipway/pki/agent-etcd-client.pem"
        tls = ["--cacert=/etc/slipway/pki/etcd-ca.crt", f"--cert={pem}", f"--key={pem}"]
        return self.on(node, "etcdctl", "--endpoints=https://127.0.0.1:2379", *tls, *args, **options).stdout

    @property
    def record(self):
        return json.loads((self.slipway.state / "clusters" / self.name / "cluster.json").read_text())["content"]

    @property
    def folder(self):
        return Path(self.slipway.env.get("SLIPWAY_MACHINES", "/var/lib/slipway/local")) / self.record["id"]

    def address(self, node):
        return next(entry["addresses"][0] for entry in self.record["roster"] if entry["name"] == node)

    def load_toolbox(self):
        self.run("image", "load", docker_archive(self.slipway.folder / "toolbox.tar", IMAGE))

    def start_pod(self, name, node, **container):
        """Returns its address once it serves its own name on port 8080."""
        self.create(pod(name, node, **container))
        self.kubectl("wait", "--for=condition=Ready", f"pod/{name}", "--timeout=120s")
        return self.get("pod", name)["status"]["podIP"]

    def in_pod(self, name, *argv, **options):
        return self.kubectl("exec", name, "--", "/bin/busybox", *argv, **options)

    @contextlib.contextmanager
    def frozen(self, node, component):
        pid = self.components(node)[component]["pid"]
        self.shell(node, f"kill -STOP {pid}")
        try:
            yield
        finally:
            self.shell(node, f"kill -CONT {pid}")

    @contextlib.contextmanager
    def dropping(self, node, match):
        """Drops the packets that arrive at a node and fit an nft match."""
        chain = f"chain drops {{ type filter hook input priority -10; {match} drop; }}"
        self.on(node, "nft", "-f", "-", stdin=f"table inet fault {{\n{chain}\n}}\n")
        try:
            yield
        finally:
            self.on(node, "nft", "delete", "table", "inet", "fault")


def pod(name, node, **container):
    serve = f"echo {name} > /tmp/index.html; exec /bin/busybox httpd -f -p 8080 -h /tmp"
    container = {
        "name": "main",
        "image": IMAGE,
        "imagePullPolicy": "Never",
        "command": ["/bin/busybox", "sh", "-c", serve],
    } | container
    spec = {"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [container]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": spec}


def service(name, selector, **spec):
    spec = {"selector": selector, "ports": [{"name": "http", "port": 80, "targetPort": 8080}]} | spec
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def is_ready(node):
    return any(entry["type"] == "Ready" and entry["status"] == "True" for entry in node["status"]["conditions"])
