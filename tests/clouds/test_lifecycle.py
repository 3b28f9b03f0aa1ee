"""One cluster on each cloud, from its plan to an empty project. The tests go in order, and each needs the last."""

import collections
import contextlib
import json
import shutil

import pytest
from e2e.support.cli import until
from e2e.support.cluster import service
from e2e.support.editing import budget, deployment

from .support import CLOUDS, InCloud, new_key

ZONE = "topology.kubernetes.io/zone"
# Between them: three controllers, and one; a boot volume, and none.
SIZES = {"openstack": (3, 1), "aws": (1, 2)}
DRIVERS = {"openstack": "cinder.csi.openstack.org", "aws": "ebs.csi.aws.com"}


@pytest.fixture(scope="module", params=CLOUDS)
def cluster(request, warm_cache, tmp_path_factory):
    controllers, workers = SIZES[request.param]
    groups = [
        {"name": "control", "role": "controller", "count": controllers, "machine": {"etcdVolume": "8Gi"}},
        {"name": "workers", "count": workers, "machine": {"containerVolume": "8Gi", "bootVolume": "20Gi"}},
    ]
    with InCloud.started(request.param, tmp_path_factory.mktemp(request.param), groups) as made:
        made.workers = workers
        made.names = {f"{group['name']}-{n + 1}" for group in groups for n in range(group["count"])}
        yield made


def test_the_plan_shows_what_opentofu_would_make_and_makes_nothing(cluster):
    steps = {(step["action"], step["target"]): step for step in cluster.plan()["steps"]}
    assert any('.machine["bastion"]' in line for line in steps["change-cloud", "sky"]["changes"])
    assert any('.volume["control-1/etcd"]' in line for line in steps["create-machine", "control-1"]["changes"])
    assert cluster.own["zones"][0] in steps["create-machine", "control-1"]["reason"]
    assert cluster.cloud.leftovers() == []


def test_a_new_cluster_needs_a_way_back_in_that_outlives_this_store(cluster):
    assert "authorizedKeys" in cluster.attempt(code=2, provider=cluster.provider(authorizedKeys=[]))
    assert not cluster.exists()


def test_a_creation_that_is_killed_in_mid_apply_is_finished_with_nothing_made_twice(cluster):
    making = "making openstack_compute_instance_v2" if cluster.kind == "openstack" else "making aws_instance"
    cluster.kill_at(making, "apply", "-f", cluster.file())
    kept = cluster.stored("secrets/cloud-state.json")
    assert "firewall" in kept["state"] + " ".join(kept["begun"])
    cluster.change()
    assert len(cluster.cloud.view().servers) == len(cluster.names) + 1
    assert set(cluster.servers()) == cluster.names | {"bastion"}
    cluster.await_check()


def test_each_node_has_its_place_its_address_and_its_volumes(cluster):
    servers = cluster.servers()
    zones = collections.Counter()
    for name, node in cluster.nodes().items():
        assert node["spec"]["providerID"].endswith("/" + servers[name].id)
        assert node["status"]["addresses"][0] == {"type": "InternalIP", "address": servers[name].address}
        assert node["metadata"]["labels"]["topology.kubernetes.io/region"]
        zones[name.split("-")[0], node["metadata"]["labels"][ZONE]] += 1
        folder = "etcd" if name.startswith("control") else "containerd"
        cluster.shell(name, f"mountpoint /var/lib/slipway/{folder}; [ $(ls /var/lib/slipway/{folder} | wc -l) -gt 1 ]")
    for group in ["control", "workers"]:
        counts = [zones[group, zone] for zone in cluster.own["zones"]]
        assert max(counts) - min(counts) <= 1 <= sum(counts)


def test_a_reboot_mounts_the_volumes_again_before_the_agent_starts(cluster):
    cluster.run("node", "reboot", "workers-1", "--yes")
    cluster.shell("workers-1", "mountpoint /var/lib/slipway/containerd")
    cluster.await_health()


def test_only_the_bastion_and_the_api_can_be_reached_and_the_api_by_its_certificate(cluster):
    servers = cluster.servers()
    assert [name for name, server in servers.items() if server.public_address] == ["bastion"]
    cluster.hypervisor.reach_private(True)
    assert cluster.reaches(servers["bastion"].public_address, 22)
    assert not any(cluster.reaches(servers["control-1"].address, port) for port in [22, 2379, 6554])
    cluster.hypervisor.reach_private(False)
    etcd = f"timeout 3 bash -c '</dev/tcp/{servers['control-1'].address}/2379'"
    assert cluster.on("workers-1", "sh", "-c", etcd, code=None).returncode == 124

    cluster.slipway.kubeconfig.write_text(cluster.run("kubeconfig").stdout)
    (balancer,) = (each for each in cluster.cloud.view().balancers if each.public)
    assert f"https://{balancer.dns_name or balancer.address}:6443" in cluster.slipway.kubeconfig.read_text()
    kubectl = next(each["sha256"] for each in cluster.record["assets"]["programs"] if each["name"] == "kubectl")
    (program,) = cluster.cache.glob(f"**/{kubectl}")
    assert "workers-1" in cluster.as_operator(program, "get", "nodes").stdout


def test_user_data_has_no_key_that_is_still_trusted_and_another_host_key_is_refused(cluster):
    known = cluster.stored("cloud.json")["machines"]
    for name, server in cluster.servers().items():
        files = json.loads(server.user_data.removeprefix("#cloud-config"))["write_files"]
        (first,) = (file["content"] for file in files if "PRIVATE KEY" in file["content"])
        assert first != cluster.shell(name, "cat /etc/ssh/slipway_host_key")
        assert len(known[name]["host_keys"]) == 1
    password = cluster.cloud.environment.get("OS_PASSWORD") or cluster.cloud.environment["AWS_SECRET_ACCESS_KEY"]
    assert not [file for file in cluster.slipway.state.rglob("*.json") if password in file.read_text()]

    host = cluster.hypervisor.host("workers-1")
    key = "/etc/ssh/slipway_host_key"
    host.shell(f"mv {key} {key}.own; ssh-keygen -q -t ed25519 -N '' -f {key}; systemctl restart ssh")
    assert "host key" in cluster.on("workers-1", "true", code=1).stderr
    host.shell(f"mv {key}.own {key}; rm {key}.pub; systemctl restart ssh")


@contextlib.contextmanager
def over_quota(cluster):
    if cluster.kind == "aws":
        with cluster.cloud.refuse("RunInstances", "VcpuLimitExceeded", "You have requested more vCPU capacity"):
            yield "You have requested more vCPU capacity"
    else:
        cluster.cloud.set_quota(instances=len(cluster.servers()))
        yield "Quota exceeded for instances"
        cluster.cloud.set_quota(instances=-1)


def test_a_quota_is_told_in_the_clouds_words_and_the_group_then_grows_and_shrinks(cluster):
    before = cluster.cloud.leftovers()
    more = cluster.groups(workers={"count": cluster.workers + 1})
    new = f"workers-{cluster.workers + 1}"
    with over_quota(cluster) as words:
        (error,) = (line for line in cluster.attempt(code=1, nodeGroups=more).splitlines() if words in line)
    assert f"{new}: " in error

    fewer = cluster.groups()
    cluster.change(nodeGroups=more)
    assert set(cluster.nodes()) == cluster.names | {new}
    assert "--allow-delete" in cluster.attempt(code=2, nodeGroups=fewer)
    cluster.change(nodeGroups=fewer)
    assert cluster.cloud.leftovers() == before


def test_a_new_image_replaces_each_machine_in_turn_and_the_workload_stays(cluster):
    cluster.load_toolbox()
    cluster.create(deployment("web", 2), budget("web", minAvailable=1))
    cluster.kubectl("rollout", "status", "deployment/web", "--timeout=120s")
    before = cluster.servers()
    zones = {name: node["metadata"]["labels"][ZONE] for name, node in cluster.nodes().items()}
    if cluster.kind == "openstack":
        cluster.cloud.delete_image(cluster.images[0])
    edit = {"provider": cluster.provider(machine=cluster.own["machine"] | {"image": cluster.images[1]})}
    replaced = [step for step in cluster.plan(**edit)["steps"] if step["action"] == "replace-node"]
    assert {step["target"] for step in replaced} == cluster.names
    assert all(step["disruptive"] and f"-> {cluster.images[1]}" in step["reason"] for step in replaced)

    process = cluster.apply_until("control-1: deleting the machine", **edit)
    process.kill()
    process.communicate()
    cluster.change(**edit)
    after = cluster.servers()
    assert set(after) == set(before)
    assert not {server.id for server in after.values()} & {server.id for server in before.values()}
    assert len({server.image for server in after.values() if server.image}) == 1
    assert {name: node["metadata"]["labels"][ZONE] for name, node in cluster.nodes().items()} == zones
    assert set(cluster.members()) == {name for name in cluster.names if name.startswith("control")}
    cluster.kubectl("rollout", "status", "deployment/web", "--timeout=120s")
    cluster.await_check()
    cluster.kubectl("delete", "deployment,poddisruptionbudget", "web")


def test_a_server_that_was_deleted_in_the_cloud_comes_back_as_a_new_node(cluster):
    name = "control-2" if "control-2" in cluster.names else "workers-2"
    old = cluster.servers()[name]
    cluster.cloud.delete_server(old.name)
    cluster.hypervisor.settle()
    steps = cluster.steps()
    assert steps.index(f"forget-node {name}") < steps.index(f"create-machine {name}")
    cluster.change()
    assert cluster.servers()[name].volumes != old.volumes
    cluster.await_health()


def test_an_operator_who_is_locked_out_gets_back_in_and_a_colleague_gets_a_key(cluster, tmp_path):
    cluster.attempt(code=None, provider=cluster.provider(access={"ssh": ["192.0.2.9"]}))
    cluster.hypervisor.settle()
    bastion = cluster.servers()["bastion"].public_address
    assert not cluster.reaches(bastion, 22)
    assert "no node answers" in cluster.run("node", "replace", "workers-1", "--yes", code=2).stderr
    assert cluster.steps() == ["change-cloud sky"]
    cluster.change()

    login = ["ssh", "-F/dev/null", "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "-oBatchMode=yes"]
    login += ["-i", tmp_path / "key", f"slipway@{bastion}", "sudo true"]
    owners = cluster.own["authorizedKeys"]
    cluster.change(provider=cluster.provider(authorizedKeys=[*owners, new_key(tmp_path / "key")]))
    cluster.as_operator(*login)
    with cluster.without_secrets(identity=tmp_path / "key"):
        assert cluster.status()["healthy"]
        assert "the cloud is not compared" in " ".join(cluster.plan()["warnings"])
    cluster.change(provider=cluster.provider(authorizedKeys=owners))
    cluster.as_operator(*login, code=255)


def test_other_credentials_change_nothing(cluster):
    if cluster.kind != "openstack":
        pytest.skip("moto takes any credentials")
    more = cluster.groups(workers={"count": cluster.workers + 1})
    with cluster.environment({"OS_PASSWORD": "wrong"}):
        assert "Authentication failed" in cluster.attempt(code=1, nodeGroups=more)
    with cluster.environment(cluster.cloud.other_project_environment):
        assert "Policy does not allow" in cluster.attempt(code=1, nodeGroups=more)
    assert cluster.steps() == []


def test_a_lost_store_is_made_again_with_the_clouds_state_and_nothing_but_an_ssh_key(cluster, tmp_path):
    backup = tmp_path / "backup.age"
    cluster.run("backup", "create", "--to", backup)
    (tmp_path / "copy").write_text(cluster.shell("control-1", "cat /var/lib/slipway/store-copy.json"))
    assert "OPENSSH PRIVATE KEY" not in (tmp_path / "copy").read_text()
    shutil.rmtree(cluster.slipway.state)
    recover = ["state", "recover", "--copy", tmp_path / "copy", "--yes"]
    assert "--key-file" in cluster.slipway.run(*recover, code=2).stderr
    cluster.slipway.run(*recover, "--key-file", cluster.owner_key)
    assert cluster.steps() == []
    cluster.run("backup", "verify", backup, "--key-file", cluster.owner_key)


def volume(cluster, name, policy):
    spec = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "persistentVolumeReclaimPolicy": policy,
        "csi": {"driver": DRIVERS[cluster.kind], "volumeHandle": f"id-of-{name}"},
        "claimRef": {"namespace": "default", "name": name},
    }
    metadata = {"name": name, "annotations": {"pv.kubernetes.io/provisioned-by": DRIVERS[cluster.kind]}}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}, "volumeName": name}
    return [
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": claim},
    ]


def test_destroy_waits_for_what_kubernetes_made_and_leaves_nothing(cluster):
    """The test plays the cloud's controllers: it lets the Service go, and deletes the released volume."""
    balanced = service("front", {"app": "web"}, type="LoadBalancer")
    balanced["metadata"]["finalizers"] = ["service.kubernetes.io/load-balancer-cleanup"]
    cluster.create(balanced, *volume(cluster, "scratch", "Delete"), *volume(cluster, "precious", "Retain"))
    cluster.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", "pvc/scratch", "pvc/precious", "--timeout=60s")
    before = cluster.cloud.leftovers()
    refusal = cluster.slipway.run("destroy", "sky", "--yes", code=2).stderr
    assert "id-of-scratch" in refusal and "--volumes keep" in refusal

    process = cluster.run_until("the load balancer of default/front", "destroy", "sky", "--volumes=delete")
    until(lambda: cluster.get("pv", "scratch")["status"]["phase"] == "Released", "the volume is released")
    assert "being destroyed" in cluster.create(service("again", {}, type="LoadBalancer"), code=1).stderr
    assert cluster.get("pvc", "precious")["status"]["phase"] == "Bound"
    assert cluster.cloud.leftovers() == before
    cluster.kubectl("patch", "service", "front", "--type=merge", '--patch={"metadata": {"finalizers": null}}')
    cluster.kubectl("delete", "pv", "scratch", "--wait=false")
    said = process.communicate(timeout=900)[0]
    assert process.returncode == 0, said
    assert "the volume id-of-precious (default/precious) stays" in said
    assert cluster.cloud.leftovers() == []
    assert not cluster.exists()
