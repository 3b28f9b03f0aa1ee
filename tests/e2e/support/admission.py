"""Webhooks and policies, as a cluster's users might install them."""

import contextlib
import json

from .addons import thing
from .cli import until

API = "admissionregistration.k8s.io/v1"
OUTSIDE_KUBE_SYSTEM = {
    "matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system"]}]
}


def rules(*resources):
    return [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": list(resources)}]


def dead_webhook(kind, *resources):
    """It fails closed, and its Service does not exist."""
    name = kind.lower()
    webhook = {
        "name": f"{name}.example.test",
        "clientConfig": {"service": {"namespace": "default", "name": "gone"}},
        "rules": rules(*resources),
        "namespaceSelector": OUTSIDE_KUBE_SYSTEM,
        "failurePolicy": "Fail",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    return thing(f"{kind}WebhookConfiguration", name, API, webhooks=[webhook])


def webhook_on_loopback(kind, port, *resources, **fields):
    """For a server on the only controller."""
    made = dead_webhook(kind, *resources)
    made["webhooks"][0] |= {"clientConfig": {"url": f"https://127.0.0.1:{port}"}} | fields
    return made


def denying_policy(*resources):
    constraints = {"resourceRules": rules(*resources), "namespaceSelector": OUTSIDE_KUBE_SYSTEM}
    spec = {"matchConstraints": constraints, "validations": [{"expression": "false", "message": "frozen"}]}
    binding = {"policyName": "freeze", "validationActions": ["Deny"]}
    return [
        thing("ValidatingAdmissionPolicy", "freeze", API, spec=spec),
        thing("ValidatingAdmissionPolicyBinding", "freeze", API, spec=binding),
    ]


def refusal_of_a_users_write(cluster, namespace="default"):
    return cluster.kubectl("create", "configmap", "mine", "-n", namespace, "--dry-run=server", code=None).stderr


@contextlib.contextmanager
def installed(cluster, *objects):
    """One of them must cover ConfigMaps."""
    cluster.create(*objects)
    try:
        until(lambda: refusal_of_a_users_write(cluster), "admission refuses a user")
        yield
    finally:
        items = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        cluster.kubectl("delete", "-f", "-", stdin=items)
        until(lambda: not refusal_of_a_users_write(cluster), "admission lets a user write")
