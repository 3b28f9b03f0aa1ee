"""Secrets that mark a moment in a cluster's life, so that a test can tell which data the cluster holds."""

import base64
import json

SELECTOR = "test/marker=yes"


def write_marker(cluster, name):
    metadata = {"name": name, "labels": dict([SELECTOR.split("=")])}
    cluster.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"name": name}})


def markers_on(cluster, node):
    """Those that this controller's own apiserver serves, and can decrypt."""
    items = json.loads(cluster.via(node, "get", "secrets", "-l", SELECTOR, "-o=json").stdout)["items"]
    return {base64.b64decode(item["data"]["name"]).decode() for item in items}


def markers(cluster):
    """Those that the cluster holds. It insists that every controller serves the same."""
    first, *others = (markers_on(cluster, node) for node in cluster.members())
    assert others == [first] * len(others)
    return first
