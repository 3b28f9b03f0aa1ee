"""A controller and a worker, with both address families over VXLAN, and six pods in three namespaces."""

import resource

import pytest

from ..support import netns
from ..support.cli import Slipway, until
from ..support.cluster import pod, service
from ..support.editing import Edited
from .traffic import PORTS, Place, Servers

NETWORK = {
    "podCIDRs": ["10.244.0.0/16", "fd00:244::/56"],
    "serviceCIDRs": ["10.96.0.0/16", "fd00:96::/112"],
    "encapsulation": "vxlan",
}
NAMESPACES = {"red": {"team": "a"}, "green": {"team": "a", "stage": "prod"}, "blue": {"team": "b", "stage": "prod"}}
PODS = {
    "red-1": ("control-1", {"tier": "a"}, {"web": ("TCP", 7000), "data": ("UDP", 7001)}),
    "red-2": ("workers-1", {"tier": "b", "extra": "x"}, {"web": ("TCP", 7001), "data": ("SCTP", 7001)}),
    "red-3": ("workers-1", {"tier": "a", "extra": "y"}, {}),
    "green-1": ("control-1", {"tier": "b"}, {"web": ("UDP", 7000), "data": ("TCP", 7500)}),
    "green-2": ("workers-1", {"tier": "c"}, {"web": ("TCP", 7501)}),
    "blue-1": ("workers-1", {"tier": "a"}, {"web": ("TCP", 7000)}),
}


def by_version(addresses):
    return {6 if ":" in address else 4: address for address in addresses}


def pod_in(namespace, name, node, labels=None, **container):
    made = pod(name, node, **container)
    made["metadata"] |= {"namespace": namespace, "labels": {"app": name} | (labels or {})}
    return made


def objects_of(name):
    node, labels, named = PODS[name]
    namespace = name.split("-")[0]
    ports = [{"name": key, "protocol": protocol, "containerPort": port} for key, (protocol, port) in named.items()]
    # Policies go by the pod's port, and not by the Service's.
    mapped = [{"name": f"{kind.lower()}-{n}", "protocol": kind, "port": n + 1000, "targetPort": n} for kind, n in PORTS]
    front = service(name, {"app": name}, ports=mapped, ipFamilyPolicy="RequireDualStack", type="NodePort")
    front["metadata"]["namespace"] = namespace
    return [pod_in(namespace, name, node, labels, ports=ports), front]


def locate(cluster):
    """The pods and the nodes, by name."""
    cluster.kubectl("wait", "--for=condition=Ready", "pods", "--all-namespaces", "-l", "tier", "--timeout=180s")
    machines = cluster.folder / "machines"
    places = {
        node["name"]: Place(node["name"], netns.of_machine(machines / node["name"]), by_version(node["addresses"]))
        for node in cluster.record["roster"]
    }
    labels = {each["metadata"]["name"]: each["metadata"]["labels"] for each in cluster.get("namespaces")["items"]}
    services = {each["metadata"]["name"]: each["spec"] for each in cluster.get("services", "-A")["items"]}
    for each in cluster.get("pods", "--all-namespaces", "-l", "tier")["items"]:
        metadata, node = each["metadata"], each["spec"]["nodeName"]
        name, namespace = metadata["name"], metadata["namespace"]
        places[name] = Place(
            name,
            netns.of_pod(machines / node, metadata["uid"]),
            by_version(entry["ip"] for entry in each["status"]["podIPs"]),
            node,
            namespace,
            metadata["labels"],
            labels[namespace],
            PODS[name][2],
            services[name],
        )
    return places


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    slipway = Slipway(tmp_path_factory.mktemp("policy"))
    try:
        made = Edited(slipway, "policy", workers=1, network=NETWORK)
        made.load_toolbox()
        for name, labels in NAMESPACES.items():
            made.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
            until(lambda name=name: made.get("serviceaccounts", "-n", name)["items"], "it has a service account")
        made.create(*(each for name in PODS for each in objects_of(name)))
        yield made
    finally:
        slipway.destroy_all()


def is_enforcing(cluster, node):
    return "slipway-policy" in cluster.shell(node, "nft list tables")


@pytest.fixture
def cluster(shared):
    """With no policy, before the test and after it."""
    yield shared
    shared.kubectl("delete", "networkpolicies", "--all", "--all-namespaces")
    for node in "control-1", "workers-1":
        until(lambda node=node: not is_enforcing(shared, node), f"{node} has removed its rules")


@pytest.fixture
def at(cluster):
    return locate(cluster)


@pytest.fixture
def servers(at):
    with Servers([at[name] for name in PODS]) as made:
        yield made
