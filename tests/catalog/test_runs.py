"""Entries whose programs conda-forge or Debian has, run on images that are made of those."""

import base64
import json
import shutil
import subprocess
from pathlib import Path

import yaml
from e2e.support.addons import conda_program, table, thing, write
from e2e.support.cli import until
from e2e.support.cluster import service
from e2e.support.editing import deployment
from e2e.support.images import docker_archive

from .conftest import addon


def rendered(cluster, entry):
    file = cluster.file(addons=[entry])
    return cluster.slipway.json("addon", "render", entry["name"], "-f", file, "--show-secrets")["items"]


def load_as_image_of(cluster, entry, program):
    (workload,) = (each for each in rendered(cluster, entry) if each["kind"] in ("Deployment", "StatefulSet"))
    (container,) = workload["spec"]["template"]["spec"]["containers"]
    cluster.run("image", "load", docker_archive(cluster.slipway.folder / "image.tar", container["image"], program))


def in_client(cluster, script):
    if not cluster.kubectl("get", "pod", "client", "--ignore-not-found").stdout:
        cluster.start_pod("client", "control-1")
    return cluster.in_pod("client", "sh", "-c", script, code=None).stdout


def test_a_request_goes_through_an_ingress_of_traefik(cluster, tmp_path):
    traefik = addon("traefik")
    load_as_image_of(cluster, traefik, conda_program("traefik", "traefik=3.7"))
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    rule = {"host": "web.test", "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
    ingress = thing("Ingress", "web", "networking.k8s.io/v1", spec={"rules": [rule]})
    site = write(tmp_path / "site.yaml", deployment("web", 1), service("web", {"app": "web"}), ingress)

    cluster.change(addons=[traefik, {"name": "site", "manifests": [site], "after": ["traefik"]}])

    # Debian's wget crashes on its own option for a timeout.
    ask = "/bin/busybox timeout 5 /bin/busybox wget -qO- --header 'Host: {}' traefik.traefik.svc.cluster.local 2>&1"
    until(lambda: in_client(cluster, ask.format("web.test")) == "web\n", "the site answers through Traefik")
    assert "404" in in_client(cluster, ask.format("other.test"))


def test_a_message_that_is_published_to_nats_is_received(cluster, tmp_path):
    nats = addon("nats", values={"reloader": {"enabled": False}, "natsBox": {"enabled": False}})
    load_as_image_of(cluster, nats, Path(shutil.which("nats-server")))
    disk = {"capacity": {"storage": "10Gi"}, "accessModes": ["ReadWriteOnce"]}
    disk["hostPath"] = {"path": "/var/lib/nats", "type": "DirectoryOrCreate"}
    cluster.create(thing("PersistentVolume", "nats", spec=disk))

    cluster.change(addons=[nats])

    password = base64.b64decode(cluster.get("secret", "nats-login", "-n", "nats")["data"]["password"]).decode()

    def session(*lines, seconds, password=password):
        login = json.dumps({"user": "nats", "pass": password})
        said = "".join(line + r"\r\n" for line in [f"CONNECT {login}", *lines])
        return f"(printf '{said}'; /bin/busybox sleep {seconds}) | /bin/busybox nc nats.nats.svc.cluster.local 4222"

    both = f"{session('SUB news 1', seconds=3)} & /bin/busybox sleep 1; "
    both += f"{session('PUB news 5', 'hello', seconds=1)} >/dev/null; wait"
    until(lambda: "MSG news 1 5\nhello" in in_client(cluster, both), "another connection gets the message")
    assert "Authorization Violation" in in_client(cluster, session("PING", seconds=1, password=""))


def test_opensearch_has_its_own_certificates_and_no_demo_user(cluster, tmp_path):
    """Its security plugin has no binary here, so only what it would be given is checked."""
    objects = rendered(cluster, addon("opensearch"))
    secrets = {
        each["metadata"]["name"]: {name: base64.b64decode(value).decode() for name, value in each["data"].items()}
        for each in objects
        if each["kind"] == "Secret"
    }
    assert secrets["opensearch-security"]["DISABLE_INSTALL_DEMO_CONFIG"] == "true"
    assert yaml.safe_load(secrets["opensearch-users"]["internal_users.yml"]).keys() == {
        "_meta",
        "admin",
        "kibanaserver",
    }
    for name, text in secrets["opensearch-certificates"].items():
        (tmp_path / name).write_text(text)
    for name, purpose in ("tls", "sslserver"), ("tls", "sslclient"), ("admin", "sslclient"):
        verify = ["openssl", "verify", "-CAfile", "ca.crt", "-purpose", purpose, f"{name}.crt"]
        subprocess.run(verify, cwd=tmp_path, check=True, timeout=30)
        assert (tmp_path / f"{name}.key").read_text().startswith("-----BEGIN PRIVATE KEY")


def test_prometheus_finds_every_host_process_up_with_the_entry_s_jobs_and_rights(cluster, tmp_path):
    """Its operator has no binary here, so Prometheus is started as the operator would start it."""
    objects = rendered(cluster, addon("kube-prometheus-stack"))
    (wanted,) = (each["spec"] for each in objects if each["kind"] == "Prometheus")
    assert wanted["storage"]["volumeClaimTemplate"]["spec"]["resources"]
    account, scraping = wanted["serviceAccountName"], wanted["additionalScrapeConfigs"]
    rights = [each for each in objects if each["metadata"]["name"] == account]
    rights = [each for each in rights if each["kind"] in ("ServiceAccount", "ClusterRole", "ClusterRoleBinding")]
    (secret,) = (each for each in objects if each["metadata"]["name"] == scraping["name"])
    jobs = yaml.safe_load(base64.b64decode(secret["data"][scraping["key"]]))
    config = table("prometheus", config=yaml.safe_dump({"global": {"scrape_interval": "5s"}, "scrape_configs": jobs}))
    server = deployment("prometheus", 1, serviceAccountName=account)
    pod = server["spec"]["template"]["spec"]
    pod["volumes"] = [{"name": "config", "configMap": {"name": "prometheus"}}]
    pod["containers"][0] |= {"image": "prometheus:1", "volumeMounts": [{"name": "config", "mountPath": "/config"}]}
    pod["containers"][0]["command"] = ["/bin/prometheus", "--config.file=/config/config", "--web.listen-address=:8080"]
    # Debian's build leaves out Kubernetes' service discovery.
    program = conda_program("prometheus", "prometheus")
    cluster.run("image", "load", docker_archive(tmp_path / "image.tar", "prometheus:1", program))
    file = write(tmp_path / "prometheus.yaml", *rights, config, server, service("prometheus", {"app": "prometheus"}))

    cluster.change(addons=[{"name": "prometheus", "namespace": "monitoring", "manifests": [file]}], exposeMetrics=True)

    def targets():
        path = "/api/v1/namespaces/monitoring/services/prometheus:80/proxy/api/v1/targets"
        answer = cluster.kubectl("get", "--raw", path, code=None).stdout
        found = json.loads(answer)["data"]["activeTargets"] if answer else []
        health = {each["labels"]["job"]: each["lastError"] or each["health"] for each in found}
        return health if len(health) == len(jobs) and "unknown" not in health.values() else None

    names = ["kube-etcd", "kube-controller-manager", "kube-scheduler", "kube-proxy", "slipway"]
    assert until(targets, "every target has been scraped") == dict.fromkeys(names, "up")
