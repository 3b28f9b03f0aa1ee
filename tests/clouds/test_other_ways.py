"""What the lifecycle's clusters do not have. Each test makes a small one of its own."""

import json
import os
import signal
from pathlib import Path

import pytest
from e2e.support.addons import echo_chart
from e2e.support.cli import until

from . import tools
from .support import InCloud, new_key

GROUPS = [{"name": "control", "role": "controller", "count": 1}, {"name": "workers", "count": 1}]
pytestmark = pytest.mark.usefixtures("warm_cache")


def destroy(cluster):
    cluster.slipway.run("destroy", cluster.name, "--yes")


def cut_power(process):
    """Of the operator's machine: Slipway and its OpenTofu end at once, and their folder is lost."""
    threads = Path(f"/proc/{process.pid}/task")
    process.send_signal(signal.SIGSTOP)
    for child in [pid for thread in threads.iterdir() for pid in (thread / "children").read_text().split()]:
        os.killpg(int(child), signal.SIGKILL)
    process.kill()
    process.communicate()


def test_public_nodes_with_plain_routes_and_a_dns_record_survive_a_power_cut_in_mid_apply(tmp_path):
    with InCloud.started("aws", tmp_path, GROUPS) as cluster:
        cloud = cluster.cloud
        zone = cloud.call("route53", "CreateHostedZone", Name="example.com", CallerReference="test")["HostedZone"]["Id"]
        before = cloud.leftovers()
        cluster.spec["network"] = {"encapsulation": "none"}
        dns = {"zone": "example.com", "name": "api.example.com"}
        cluster.own.update(topology="public", zones=cloud.zones[:1], dns=dns)
        with cloud.stall("RunInstances") as stall:
            process = cluster.spawn("apply", "-f", cluster.file(), "--yes")
            stall.wait(count=2)
            until(
                lambda: " ".join(cluster.stored("secrets/cloud-state.json")["begun"]).count("aws_instance") == 2,
                "the store knows what was begun",
            )
            cut_power(process)
        cluster.lose_working_folder()
        made = {server.id for server in cloud.view().servers}

        assert "an interrupted command had made" in cluster.change().stderr
        assert {server.id for server in cloud.view().servers} == made
        assert all(server.public_address and server.other_sources for server in cluster.servers().values())
        records = cloud.call("route53", "ListResourceRecordSets", HostedZoneId=zone)["ResourceRecordSets"]
        assert "api.example.com." in [record["Name"] for record in records]
        assert "https://api.example.com:6443" in cluster.run("kubeconfig").stdout
        cluster.await_check()
        destroy(cluster)
        assert cloud.leftovers() == before


def test_terraform_uses_a_network_that_exists_and_leaves_it_and_a_backup_comes_back_on_new_machines(tmp_path):
    with InCloud.started("openstack", tmp_path, GROUPS) as cluster:
        cloud = cluster.cloud
        network = cloud.call("network", "POST", "/networks", {"network": {"name": "office"}})["network"]["id"]
        subnet = {"network_id": network, "name": "floor", "cidr": "10.9.0.0/24", "ip_version": 4}
        cloud.call("network", "POST", "/subnets", {"subnet": subnet})
        before = cloud.leftovers()
        cluster.hypervisor.reach_private(True)
        cluster.own.update(topology="private", network={"existing": network, "subnets": ["floor"]})
        cluster.own["program"] = str(tools.terraform())
        values = {name: {"$cluster": f"cloud.{name}"} for name in ["networkName", "authUrl"]}
        cluster.spec["addons"] = [{"name": "echo", "chart": {"path": echo_chart(tmp_path / "echo")}, "values": values}]
        cluster.change()
        assert not any(server.public_address for server in cluster.servers().values())
        told = json.loads(cluster.get("configmap", "echo")["data"]["values"])
        assert told == {"networkName": "office", "authUrl": cloud.environment["OS_AUTH_URL"]}

        cluster.kubectl("create", "configmap", "kept")
        cluster.run("backup", "create", "--to", tmp_path / "backup")
        cloud.delete_server(cluster.servers()["control-1"].name)
        cluster.hypervisor.settle()
        cluster.run("restore", tmp_path / "backup", "--yes")
        cluster.get("configmap", "kept")
        cluster.await_check()
        assert cluster.steps() == []
        destroy(cluster)
        assert cloud.leftovers() == before


def test_an_export_is_applied_by_hand_and_its_outputs_come_back_as_hosts(tmp_path):
    groups = [GROUPS[0] | {"machine": {"etcdVolume": 8}}, {"name": "workers", "autoscale": {"min": 1, "max": 3}}]
    with InCloud.started("aws", tmp_path, groups) as cluster:
        cluster.own["authorizedKeys"] = [new_key(tmp_path / "key")]
        out = tmp_path / "out"
        cluster.slipway.run("export", "terraform", "-f", cluster.file(), "--to", out)

        def tofu(*arguments):
            return cluster.as_operator(tools.tofu(), *arguments, cwd=out).stdout

        tofu("init")
        tofu("apply", "-auto-approve")
        (tmp_path / "hosts.yaml").write_text(tofu("output", "-raw", "slipway"))
        for name in cluster.servers():
            cluster.hypervisor.host(name).await_user_data()
        settings = (
            f"IdentityFile {tmp_path}/key\nUserKnownHostsFile {tmp_path}/known\nStrictHostKeyChecking accept-new\n"
        )
        (tmp_path / "ssh").write_text(settings)
        (tmp_path / "own.yaml").write_text("spec: {provider: {ssh: {configFile: ssh}}}")
        files = ["-f", cluster.file(), "-f", tmp_path / "hosts.yaml", "-f", tmp_path / "own.yaml"]
        cluster.slipway.run("apply", *files, "--yes")
        cluster.await_check()
        ids = {server.id for server in cluster.cloud.view().servers}
        assert len({node["spec"]["providerID"].split("/")[-1] for node in cluster.nodes().values()} & ids) == 2
        cluster.shell("control-1", "mountpoint /var/lib/slipway/etcd")
        destroy(cluster)
        tofu("destroy", "-auto-approve")
        assert cluster.cloud.leftovers() == []
