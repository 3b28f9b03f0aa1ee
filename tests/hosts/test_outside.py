"""A host with no package manager, built from a bundle, among registries, a proxy and an identity provider."""

import hashlib
import json
import sys

import pytest
import yaml
from airgap.gap import ADDRESS, FAR_MIRROR, FILES, LOGIN, MIRROR, ORIGIN, PROXY, Gap, group
from e2e.support.cli import Slipway, until
from e2e.support.images import tar

from . import identity
from .support import OnHosts, entry, provider


@pytest.fixture(scope="module")
def gap(rig, tmp_path_factory):
    with Gap(tmp_path_factory.mktemp("gap")) as made:
        made.open(network=rig.prefix)
        made.key = made.folder / "tls.key"
        made.start(
            "identity:8443", sys.executable, "-B", identity.__file__, ADDRESS, "8443", made.certificate, made.key
        )
        yield made


@pytest.fixture(scope="module")
def cluster(rig, gap, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    connected = Slipway(folder)
    connected.run("asset", "bundle", "-f", connected.write_spec("made"), "--to", folder / "bundle.tar")
    (host,) = rig.add("lone", kind="no-apt")
    # As a host behind a proxy often has it.
    host.run("systemctl", "set-environment", f"HTTPS_PROXY=http://{PROXY}", f"https_proxy=http://{PROXY}")
    gap.publish("team/still:1")
    (control,) = group(f"{ORIGIN}/team/still:1", hosts=[entry(host)])
    del control["count"]
    control["hostAliases"] = [{"address": ADDRESS, "names": ["origin.test", "mirror.test", "proxy.test"]}]
    trust = {"caFile": str(gap.certificate)}
    login = {"credentials": {"secret": "login"}}
    made = OnHosts(
        gap.slipway(folder),
        "outside",
        provider=provider(rig),
        nodeGroups=[control],
        api={"endpoint": f"{host.second_address}"},
        assets={"source": str(folder / "bundle.tar"), "imageRepository": f"{MIRROR}/k8s"},
        trustedCAs=[str(gap.certificate)],
        registries=[
            {"host": ORIGIN, "plainHTTP": True},
            {"host": MIRROR} | login,
            {"host": FAR_MIRROR} | trust | login,
            {"host": "docker.io", "mirrors": [f"http://{ORIGIN}"]},
        ],
        httpProxy={"url": f"http://{PROXY}", "noProxy": ["origin.test", "mirror.test"]} | login,
        security={
            "oidc": {
                "issuerURL": identity.URL,
                "clientID": "kubernetes",
                "groupsPrefix": "",
                "requiredClaims": {"team": "a"},
            }
            | trust,
            "authenticationWebhook": {"url": f"{identity.URL}/authenticate"},
            "authorizationWebhook": {"url": f"{identity.URL}/authorize"} | trust,
        },
    )
    assert "`slipway secret set login -c outside`" in made.attempt(code=2)
    made.run("secret", "set", "login", stdin=LOGIN + "\n")
    made.slipway.run("asset", "copy", "-f", made.file())
    made.change()
    return made


def run_image(cluster, name, image):
    cluster.start_pod(
        name,
        "lone",
        image=image,
        imagePullPolicy="Always",
        command=["/bin/busybox", "sh", "-c", "echo up; /bin/busybox sleep 999"],
    )


def test_the_bundles_host_programs_serve_a_host_that_has_none(rig, cluster):
    assert rig["lone"].shell("find /usr -name haproxy -o -name nft -o -name apt-get -type f") == ""
    assert cluster.slipway.json("check")["ok"]


def test_a_static_pods_image_is_pulled_from_the_repository_by_its_digest(gap, cluster):
    ask = [
        "get",
        "pod",
        "-n",
        "kube-system",
        "carried-lone",
        "-o",
        "jsonpath={.status.phase} {.spec.containers[0].image}",
    ]
    said = until(lambda: (text := cluster.kubectl(*ask, code=None).stdout).startswith("Running") and text, "it runs")
    assert said.startswith(f"Running {MIRROR}/k8s/")
    assert said.endswith(gap.served(f"{ORIGIN}/team/still:1"))


def test_a_workload_pulls_through_a_mirror(gap, cluster):
    gap.publish("library/tool:1")
    run_image(cluster, "mirrored", "tool:1")


def test_downloads_and_pulls_use_the_proxy_and_the_clusters_own_traffic_does_not(rig, gap, cluster):
    archive = tar({"tool-1/bin/tool": b"#!/bin/sh\necho fetched\n"})
    (gap.site / "tool.tar").write_bytes(archive)
    file = {"path": "/usr/local/bin/tool", "mode": "0755", "member": "tool-1/bin/tool"}
    file |= {"url": f"http://{FILES}/tool.tar", "sha256": hashlib.sha256(archive).hexdigest()}
    cluster.change(nodeGroups=cluster.groups(control={"files": [file]}))
    assert rig["lone"].shell("tool") == "fetched\n"

    image = cluster.get("pod", "-n", "kube-system", "carried-lone")["spec"]["containers"][0]["image"]
    run_image(cluster, "far", image.replace(MIRROR, FAR_MIRROR))
    assert cluster.kubectl("logs", "far").stdout == "up\n"
    assert cluster.in_pod("far", "echo", "in").stdout == "in\n"
    requests = {line.split('"')[1].rpartition(" ")[0] for line in gap.log(PROXY).splitlines() if '"' in line}
    assert f"GET http://{FILES}/tool.tar" in requests
    assert {request for request in requests if "files.test" not in request} == {f"CONNECT {FAR_MIRROR}"}


def test_a_new_password_restarts_just_its_readers_and_is_never_shown(cluster):
    pids = cluster.pids()
    cluster.run("secret", "set", "login", stdin="me:another-one")
    result = cluster.change()
    assert "secret login -> its new value" in result.stderr
    assert cluster.restarted_since(pids) == {("lone", "containerd"), ("lone", "kubelet")}
    shown = [result.stdout, result.stderr, cluster.run("history", "2").stdout, json.dumps(cluster.record)]
    shown.append(cluster.shell("lone", "ps axww; cat /var/lib/slipway/config.json /var/log/slipway/*"))
    assert not any("another-one" in text for text in shown)


def as_bearer(rig, gap, cluster, token, path):
    """Through api.endpoint, with no tunnel. Returns the HTTP status."""
    server = yaml.safe_load(cluster.run("kubeconfig").stdout)["clusters"][0]["cluster"]["server"]
    assert server == f"https://{rig['lone'].second_address}:6443"
    (authority := gap.folder / "cluster-ca.crt").write_text(cluster.record["authorities"]["kubernetes"])
    flags = ["-s", "--noproxy", "*", "--cacert", authority, "-o", "/dev/null", "-w", "%{http_code}"]
    return int(gap.run("curl", *flags, "-H", f"Authorization: Bearer {token}", f"{server}/api/v1/{path}"))


def test_an_oidc_token_is_a_user_whom_rbac_judges(rig, gap, cluster):
    def status(**claims):
        return as_bearer(
            rig, gap, cluster, identity.id_token(gap.key, **({"sub": "kim", "team": "a"} | claims)), "pods"
        )

    until(lambda: status() == 403, "the apiserver has the issuer's keys")
    cluster.kubectl("create", "clusterrolebinding", "kim", "--clusterrole=view", "--user=oidc:kim")
    until(lambda: status() == 200, "kim may look")
    assert status(sub="lee", groups=["slipway:admins"]) == 200
    assert [status(aud="other"), status(team="b"), status(exp=1), status(groups=["system:masters"])] == [401] * 4


def test_webhooks_authenticate_and_authorize(rig, gap, cluster):
    asks = [("open-sesame", "nodes"), ("open-sesame", "pods"), ("open-barley", "nodes")]
    assert [as_bearer(rig, gap, cluster, *ask) for ask in asks] == [200, 403, 401]


def test_deleting_the_binding_revokes_administrators_for_good(cluster):
    cluster.kubectl("delete", "clusterrolebinding", "slipway:admins")
    assert "apply-manifests" in cluster.change(dns={"extraCorefile": "log"}).stderr
    assert "Forbidden" in cluster.kubectl("get", "secrets", code=1).stderr
    assert cluster.slipway.json("check")["ok"]
    assert "names the secret login" in cluster.run("secret", "remove", "login", "--yes", code=2).stderr
