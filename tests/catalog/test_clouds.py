"""Each cloud's two entries, as its starter spec gets them. No cloud is asked: its facts are not known yet."""

import base64
import json

import pytest
import yaml
from e2e.support.cli import REPOSITORY, Slipway

from .conftest import addon, assert_accepted

DRIVERS = {
    "openstack": "cinder-csi",
    "aws": "aws-ebs-csi",
    "gce": "gce-disk-csi",
    "azure": "azure-disk-csi",
    "hetzner": "hetzner-csi",
    "scaleway": "scaleway-csi",
}
SECRETS = {
    "openstack": ["openstack-credential-id", "openstack-credential-secret"],
    "hetzner": ["hetzner-token"],
    "scaleway": ["scaleway-access-key", "scaleway-secret-key"],
}
CLOUD_OF = {entry: cloud for cloud, driver in DRIVERS.items() for entry in (f"{cloud}-cloud-controller", driver)}
WITH_SECRETS = [entry for entry, cloud in CLOUD_OF.items() if cloud in SECRETS]
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
SLIPWAYS_PORTS = {10248, 10249, 10250, 10256, 10257, 10259, 2378, 2379, 2380, 2381, 6443, 6553, 6554}
MINE = {"$env": "MY_SECRET"}
SCALEWAY_KEYS = {"env": {"SCW_ACCESS_KEY": MINE, "SCW_SECRET_KEY": MINE}}
OVERRIDES = {
    "openstack-cloud-controller": {
        "cloudConfig": {"global": {"application-credential-id": MINE, "application-credential-secret": MINE}}
    },
    "cinder-csi": {"secret": {"data": {"cloud.conf": MINE}}},
    "hetzner-cloud-controller": {"token": MINE},
    "hetzner-csi": {"controller": {"hcloudToken": {"value": MINE}}},
    "scaleway-cloud-controller": SCALEWAY_KEYS,
    "scaleway-csi": {"controller": {"scaleway": SCALEWAY_KEYS}},
}


class Alone:
    """One entry on its cloud, without the other."""

    def __init__(self, folder, entry):
        self.slipway, self.entry, self.cloud = Slipway(folder), entry, CLOUD_OF[entry]

    def store_secrets(self, version="first"):
        for name in SECRETS.get(self.cloud, []):
            self.slipway.run("-c", "demo", "secret", "set", name, stdin=f"{version}-{name}")
        return self

    def render(self, *flags, values=None, code=0):
        document = yaml.safe_load((REPOSITORY / f"manifests/starter/{self.cloud}.yaml").read_text())
        use = "storage" if self.entry in DRIVERS.values() else "controller"
        document["spec"]["provider"][self.cloud]["addons"] = [use]
        document["spec"]["addons"] = [addon(self.entry, values=values or {})]
        file = self.slipway.folder / "cloud.yaml"
        file.write_text(yaml.safe_dump(document))
        return self.slipway.run("addon", "render", self.entry, "-f", file, *flags, code=code)

    def objects(self, **options):
        return json.loads(self.render("-o", "json", "--show-secrets", **options).stdout)["items"]


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    return {entry: Alone(tmp_path_factory.mktemp(entry), entry).store_secrets().objects() for entry in CLOUD_OF}


def of_kind(objects, *kinds):
    return [each for each in objects if each["kind"] in kinds]


def pod_of(workload):
    return workload["spec"]["template"]["spec"]


def caller(objects):
    """The workload that calls the cloud: a driver's Deployment, or a controller manager's only one."""
    (workload,) = of_kind(objects, "Deployment") or of_kind(objects, "DaemonSet")
    return workload


def secret_text(objects):
    values = [value for each in of_kind(objects, "Secret") for value in each["data"].values()]
    return "\n".join(base64.b64decode(value).decode() for value in values)


def needed_secrets(part):
    if isinstance(part, list):
        return {name for child in part for name in needed_secrets(child)}
    if not isinstance(part, dict) or part.get("optional"):
        return set()
    names = {
        part[key]["name"] for key in ("secretRef", "secretKeyRef") if key in part and not part[key].get("optional")
    }
    return names | ({part["secretName"]} if "secretName" in part else needed_secrets(list(part.values())))


@pytest.mark.parametrize("cloud", DRIVERS)
def test_the_controller_manager_leaves_addresses_routes_and_ranges_alone(rendered, cloud):
    (workload,) = of_kind(rendered[f"{cloud}-cloud-controller"], "Deployment", "DaemonSet")
    flags = dict(arg.partition("=")[::2] for arg in pod_of(workload)["containers"][0]["args"])
    assert flags.get("--allocate-node-cidrs", "false") == "false"
    if cloud == "azure":
        # Its chart has no value for the list. The route controller ends at once on this flag.
        assert (flags["--controllers"], flags["--configure-cloud-routes"]) == ("*,-cloud-node", "false")
    else:
        long_names = "cloud-node-lifecycle-controller,service-lb-controller"
        assert flags["--controllers"] in (long_names, "cloud-node-lifecycle,service")


@pytest.mark.parametrize("entry", CLOUD_OF)
def test_it_runs_and_can_be_updated_on_a_lone_controller(rendered, entry):
    workload = caller(rendered[entry])
    pod = pod_of(workload)
    assert CONTROL_PLANE in [toleration.get("key") for toleration in pod["tolerations"]]
    if CLOUD_OF[entry] not in SECRETS:
        assert pod["hostNetwork"]
        assert CONTROL_PLANE in json.dumps([pod.get("nodeSelector"), pod.get("affinity")])
    if pod.get("hostNetwork") and workload["kind"] == "Deployment":
        strategy = workload["spec"]["strategy"]
        assert workload["spec"]["replicas"] == 1
        assert strategy["type"] == "Recreate" or strategy["rollingUpdate"]["maxUnavailable"] == 1


@pytest.mark.parametrize("cloud", DRIVERS)
def test_no_two_declare_one_host_port(rendered, cloud):
    workloads = of_kind(rendered[f"{cloud}-cloud-controller"] + rendered[DRIVERS[cloud]], "Deployment", "DaemonSet")
    containers = [each for pod in map(pod_of, workloads) if pod.get("hostNetwork") for each in pod["containers"]]
    ports = [*SLIPWAYS_PORTS, *(port["containerPort"] for each in containers for port in each.get("ports", []))]
    assert len(ports) == len(set(ports))


@pytest.mark.parametrize("entry", CLOUD_OF)
def test_it_gives_each_secret_that_its_pods_read(rendered, entry):
    objects = rendered[entry]
    pods = [pod_of(each) for each in of_kind(objects, "Deployment", "DaemonSet")]
    args = [arg for pod in pods for container in pod["containers"] for arg in container.get("args", [])]
    named = {arg.partition("=")[2] for arg in args if arg.startswith("--cloud-config-secret-name=")}
    assert needed_secrets(pods) | named == {each["metadata"]["name"] for each in of_kind(objects, "Secret")}
    assert all(f"first-{name}" in secret_text(objects) for name in SECRETS.get(CLOUD_OF[entry], []))


@pytest.mark.parametrize("entry", DRIVERS.values())
def test_the_driver_makes_one_default_class(rendered, entry):
    notes = [each["metadata"].get("annotations") or {} for each in of_kind(rendered[entry], "StorageClass")]
    assert [note.get("storageclass.kubernetes.io/is-default-class") for note in notes].count("true") == 1


def test_new_volumes_on_aws_are_encrypted(tmp_path):
    (default,) = of_kind(Alone(tmp_path, "aws-ebs-csi").store_secrets().objects(), "StorageClass")
    assert default["parameters"] == {"encrypted": "true"}


@pytest.mark.parametrize("entry", WITH_SECRETS)
def test_a_secret_is_asked_for_and_hidden_and_a_new_one_restarts_the_pods(rendered, tmp_path, entry):
    alone = Alone(tmp_path, entry)
    assert f"slipway secret set {SECRETS[alone.cloud][0]}" in alone.render(code=2).stderr
    objects = alone.store_secrets("second").objects()
    assert "second-" not in json.dumps(objects), "it is outside a Secret"
    assert caller(objects)["spec"]["template"] != caller(rendered[entry])["spec"]["template"]
    shown = yaml.safe_load_all(alone.render().stdout)
    assert {value for each in of_kind(shown, "Secret") for value in each["data"].values()} == {"(hidden)"}


@pytest.mark.parametrize("entry", WITH_SECRETS)
def test_values_stand_in_for_the_stored_secrets(tmp_path, entry):
    alone = Alone(tmp_path, entry)
    alone.slipway.env["MY_SECRET"] = "one-of-my-own"
    assert "one-of-my-own" in secret_text(alone.objects(values=OVERRIDES[entry]))


@pytest.mark.parametrize("entry", CLOUD_OF)
def test_it_passes_a_dry_run(cluster, rendered, entry):
    assert_accepted(cluster, entry, rendered[entry])
