"""What each tool's fields become. None of these makes a cluster."""

import json

import pytest
import yaml

from .imports import FIXTURES, Imported, fixture, imported, refusal, save


def kops(version="v1alpha2", groups=(), **spec):
    head = {"apiVersion": f"kops.k8s.io/{version}"}
    cluster = head | {"kind": "Cluster", "metadata": {"name": "a.k8s.local"}, "spec": spec}
    return [
        cluster,
        *(
            head | {"kind": "InstanceGroup", "metadata": {"name": f"g{n}"}, "spec": group}
            for n, group in enumerate(groups)
        ),
    ]


def test_kops(slipway):
    made = fixture(slipway, "kops")

    aws = made.spec["provider"]["aws"]
    assert (aws["region"], aws["topology"], aws["network"]) == ("eu-west-1", "bastion", {"cidr": "172.20.0.0/16"})
    assert aws["access"] == {"ssh": ["198.51.100.0/24"], "api": ["203.0.113.0/24"]}
    assert made.spec["network"] == {
        "podCIDRs": ["100.96.0.0/11"],
        "serviceCIDRs": ["100.64.0.0/13"],
        "plugin": "calico",
        "encapsulation": "ipipCrossSubnet",
    }
    control, nodes = made.group("control"), made.group("nodes")
    assert (control["count"], control["zones"]) == (3, aws["zones"])
    assert (control["machine"]["image"], control["machine"]["etcdVolume"]) == (
        "136693071363/debian-12-amd64-*",
        {"size": "30Gi"},
    )
    assert nodes["autoscale"] == {"min": 2, "max": 9, "shrinkBelow": "40%"}
    assert (nodes["labels"], nodes["machine"]["spot"], nodes["zones"]) == ({"tier": "1.30"}, True, aws["zones"][:2])
    assert made.spec["apiServer"]["extraArgs"] == {"service-node-port-range": "28000-28100", "audit-log-maxbackup": 3}
    assert made.spec["kubelet"]["extraArgs"] == {"max-pods": 61, "kube-reserved": "cpu=10m,memory=20Mi"}
    assert made.spec["etcd"]["extraArgs"] == {"quota-backend-bytes": 4294967296}
    assert yaml.safe_load(made.spec["security"]["audit"]["policyFile"])["kind"] == "Policy"
    assert made.addon("site")["channel"] == "s3://state.example.com/addons/site/addon.yaml"
    assert "fill-in: it is left out, since it holds a secret" in made.said("fileAssets[1]")
    assert "no such flag" in made.said("insecurePort")
    assert "no such setting" in made.said("tenancy")


def test_kops_v1alpha3_in_a_network_that_exists(slipway):
    subnets = [
        {"name": kind, "zone": "us-east-1a", "type": kind, "id": f"subnet-{kind}"} for kind in ("Private", "Utility")
    ]
    group = {"role": "ControlPlane", "minSize": 2, "rootVolume": {"size": 40}, "subnets": ["Private"]}
    documents = kops(
        "v1alpha3",
        [group],
        cloudProvider={"aws": {}},
        kubernetesVersion="1.36.0",
        networking={"networkID": "vpc-1", "subnets": subnets, "weave": {}},
        authentication={"oidc": {"issuerURL": "https://id.example.com", "clientID": "k8s", "groupsClaims": ["teams"]}},
        assets={"fileRepository": "https://files.example.com/k8s", "containerRegistry": "registry.example.com"},
        etcdClusters=[{"name": "main", "version": "3.5.21"}],
    )
    made = imported(slipway, "kops", *documents)

    assert made.spec["provider"]["aws"]["network"] == {
        "existing": "vpc-1",
        "subnets": ["subnet-Private"],
        "publicSubnets": ["subnet-Utility"],
    }
    assert (made.group("g0")["count"], made.group("g0")["machine"]["bootVolume"]) == (3, {"size": "40Gi"})
    assert (made.spec["network"]["plugin"], made.spec["etcd"]) == ("builtin", {"version": "3.5.21"})
    assert made.spec["assets"] == {"source": "https://files.example.com/k8s", "imageRepository": "registry.example.com"}
    # Role bindings name users as the flags' defaults spell them.
    oidc = made.spec["security"]["oidc"]
    assert (oidc["usernamePrefix"], oidc["groupsPrefix"]) == ("https://id.example.com#", "")
    assert "which the catalogue's add-ons do not run on" in made.said("kubernetesVersion")


@pytest.mark.parametrize(
    ("cloud", "subnet", "zones", "expected"),
    [
        ("gce", {"region": "europe-west1"}, ["europe-west1-b"], ("europe-west1", ["europe-west1-b"])),
        ("azure", {"region": "eastus"}, ["eastus-2"], ("eastus", ["2"])),
        ("hetzner", {"zone": "fsn1"}, [], ("eu-central", ["fsn1"])),
        ("scaleway", {"zone": "nl-ams-2"}, [], ("nl-ams", ["nl-ams-2"])),
        ("openstack", {"zone": "nova"}, [], (None, ["nova"])),
    ],
)
def test_kops_on_each_cloud(slipway, cloud, subnet, zones, expected):
    group = {"role": "Master", "subnets": ["a"], "zones": zones}
    made = imported(slipway, "kops", *kops(groups=[group], cloudProvider=cloud, subnets=[{"name": "a"} | subnet]))
    section = made.spec["provider"][cloud]
    assert (section.get("region"), section["zones"]) == expected


def test_kops_keeps_an_internal_api_private_and_needs_exactly_one_cluster(slipway):
    documents = kops(groups=[{"role": "Master"}], cloudProvider="aws", api={"loadBalancer": {"type": "Internal"}})
    assert imported(slipway, "kops", *documents).spec["provider"]["aws"]["topology"] == "private"
    assert "there is no Cluster" in refusal(slipway, "kops", documents[1])
    assert "a second cluster" in refusal(slipway, "kops", documents[0], documents[0])


def test_talos_in_one_document(slipway):
    made = fixture(slipway, "talos")

    assert made.group("control")["hosts"] == [{"name": "cp-a", "address": "198.51.100.11"}]
    assert made.group("control")["files"] == [{"path": "/var/etc/motd", "mode": "0600", "content": "From Talos\n"}]
    assert made.group("workers")["taints"] == [{"key": "spare", "value": "yes", "effect": "PreferNoSchedule"}]
    assert made.spec["api"]["virtualIP"] == {"addresses": ["198.51.100.10/24"]}
    assert (made.spec["network"]["plugin"], made.spec["network"]["serviceProxy"]) == ("flannel", "iptables")
    assert made.spec["registries"] == [{"host": "docker.io", "mirrors": ["https://cache.example.com"]}]
    assert [item["kind"] for item in yaml.safe_load_all(made.addon("greeting")["manifests"][0])] == ["ConfigMap"]
    assert "Secret default/login is left out" in made.said("inlineManifests[0].contents")


def test_talos_in_many_documents(slipway):
    made = fixture(slipway, "talos-multi")

    assert (made.spec["kubernetes"]["version"], made.spec["api"]["endpoint"]) == ("1.33.4", "api.lab.test:443")
    assert (made.spec["network"]["podCIDRs"], made.spec["network"]["vxlanPort"]) == (["10.60.0.0/16"], 4790)
    assert made.spec["apiServer"]["extraArgs"] == {"api-audiences": ["one", "two"]}
    assert made.spec["httpProxy"] == {"url": "http://proxy.example.com:3128", "credentials": {"secret": "http-proxy"}}
    assert made.group("control")["sysctls"] == {"net.core.somaxconn": "5000"}
    assert made.group("control")["files"][0]["path"] == "/etc/motd"
    assert made.addon("site")["manifests"][0]["url"] == "https://files.example.com/site.yaml"
    assert "# FILL IN: the sha256" in made.yaml


def test_talos_machines_that_are_alike_share_a_group_and_an_even_controller_becomes_a_worker(slipway):
    def resource(number):
        config = yaml.safe_dump({"version": "v1alpha1", "machine": {"type": "controlplane"}})
        return {"node": f"198.51.100.{number}", "metadata": {"type": "MachineConfigs.config.talos.dev"}, "spec": config}

    made = imported(slipway, "talos", *map(resource, range(1, 5)))
    assert [(group["role"], len(group["hosts"])) for group in made.spec["nodeGroups"]] == [
        ("controller", 3),
        ("worker", 1),
    ]
    assert "control-4 is a worker" in made.yaml


def test_kubeadm(slipway):
    made = fixture(slipway, "kubeadm")

    assert made.spec["kubernetes"] == {"version": "1.34.3", "featureGates": {"ImageVolume": True}}
    assert made.spec["apiServer"]["extraArgs"] == {"enable-admission-plugins": "NodeRestriction,DenyServiceExternalIPs"}
    assert (made.spec["api"]["port"], made.spec["network"]["nodePrefixIPv4"]) == (7443, 26)
    assert made.spec["kubelet"] == {"config": {"maxPods": 63}}
    assert made.group("control")["hosts"] == [{"name": "cp-a", "address": "198.51.100.11"}]
    assert "has no feature gate TTLAfterFinished" in made.said("extraArgs[1]")
    assert "nftables mode" in made.said("mode")


def test_kubeadm_v1beta3_from_the_config_map_with_a_joined_node(slipway):
    head = {"apiVersion": "kubeadm.k8s.io/v1beta3"}
    flags = {"max-requests-inflight": "900", "audit-policy-file": "/etc/audit.yaml", "token-auth-file": "/etc/tokens"}
    inner = head | {"kind": "ClusterConfiguration", "apiServer": {"extraArgs": flags}, "proxy": {"disabled": True}}
    wrapped = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"ClusterConfiguration": yaml.safe_dump(inner)}}
    node = {
        "name": "w1",
        "kubeletExtraArgs": {"node-ip": "198.51.100.21"},
        "taints": [{"key": "a", "effect": "NoExecute"}],
    }
    made = imported(slipway, "kubeadm", wrapped, head | {"kind": "JoinConfiguration", "nodeRegistration": node})

    assert made.spec["apiServer"]["extraArgs"] == {"max-requests-inflight": 900}
    assert (made.spec["network"]["plugin"], made.spec["network"]["serviceProxy"]) == ("cilium", "none")
    assert made.group("workers")["hosts"] == [{"name": "w1", "address": "198.51.100.21"}]
    assert made.group("control")["hosts"][0]["address"].endswith(".invalid")
    assert "fill-in: copy this file" in made.said("audit-policy-file")
    assert "fill-in" in made.said("token-auth-file")


def test_kubezero(slipway):
    made = fixture(slipway, "kubezero")

    assert (made.spec["provider"]["aws"]["region"], made.group("control")["count"]) == ("eu-central-1", 3)
    assert (made.spec["network"]["plugin"], made.spec["network"]["podCIDRs"]) == ("cilium", ["10.64.0.0/16"])
    settings = {addon["name"]: (addon["namespace"], addon.get("retain", False)) for addon in made.spec["addons"]}
    assert settings["cilium"] == settings["metallb-pools"] == ("kube-system", True)
    assert (settings["istiod"], settings["argo-cd"]) == (("istio-system", False), ("gitops", True))
    assert "$secret" in made.addon("kube-prometheus-stack")["values"]["grafana"]["adminPassword"]
    assert [port["port"] for port in made.addon("istio-public-gateway")["values"]["service"]["ports"]] == [
        15021,
        80,
        443,
        5672,
    ]
    assert "fill-in" in made.said("addons.external-dns")


def test_magnum(slipway):
    made = fixture(slipway, "magnum")

    sizes = [(group["count"], group["machine"]["type"]) for group in made.spec["nodeGroups"]]
    assert (made.document["metadata"]["name"], sizes) == ("web", [(3, "m1.large"), (4, "m1.medium")])
    assert made.spec["dns"] == {"upstreams": ["192.0.2.53"], "domain": "web.test"}
    assert made.spec["kubelet"]["extraArgs"] == {"max-pods": 64}
    assert made.addon("kube-prometheus-stack")["values"]["grafana"]["adminPassword"] == {"$secret": "magnum-grafana"}
    assert "no Tiller" in made.said("labels.tiller_enabled")


def test_magnum_with_an_old_clients_labels_and_a_node_group(slipway):
    template = json.loads((FIXTURES / "magnum" / "template.json").read_text())
    template["labels"] = "{'kube_tag': 'v1.18.2', 'etcd_tag': 'v3.2.7', 'auto_scaling_enabled': 'true'}"
    group = {"cluster_id": "c", "name": "gpu", "role": "worker", "flavor_id": "g1", "image_id": "i", "node_count": 1}
    made = imported(slipway, "magnum", template, group | {"min_node_count": 0, "max_node_count": 4})

    assert (made.spec["kubernetes"]["version"], made.spec.get("etcd")) == ("1.34.3", None)
    assert made.group("gpu")["autoscale"] == {"min": 0, "max": 4}
    assert "coe: only kubernetes" in refusal(slipway, "magnum", template | {"coe": "swarm"})
    assert "another template" in refusal(slipway, "magnum", template, {"cluster_template_id": "other"})
    assert "there is no template" in refusal(slipway, "magnum", {"cluster_template_id": "other"})


def test_promenade_finds_the_layers_above_a_site(slipway):
    made = fixture(slipway, "promenade/site/harbour")

    assert (made.spec["network"]["podCIDRs"], made.spec["discovery"]) == (["10.90.0.0/16"], {"apiPort": 6555})
    assert made.spec["apiServer"]["extraArgs"] == {"service-node-port-range": "31000-31100"}
    assert made.spec["kubelet"] == {"extraArgs": {"max-pods": 65}, "config": {"imageGCHighThresholdPercent": 99}}
    assert made.spec["scheduler"]["extraArgs"] == {"v": 1}
    assert [group["hosts"][0]["name"] for group in made.spec["nodeGroups"]] == ["n0", "n1"]
    first, second = made.spec["addons"]
    assert first["values"] == {
        "colour": "red",
        "size": {"width": 5, "height": 2},
        "url": {"$join": ["db://app:", {"$secret": "database-password"}, "@db"]},
    }
    assert (second["after"], second["retain"], second["values"]) == (
        ["ucp-first"],
        True,
        {"size": {"width": 5, "height": 2}},
    )


def test_promenade_with_a_layer_missing_says_so(slipway):
    said = slipway.run("import", "promenade", FIXTURES / "promenade" / "global" / "policy.yaml", code=2).stderr
    assert "no promenade/Genesis and no armada/Manifest" in said
    save(slipway, {"kind": "Pod"})
    made = Imported(slipway, "promenade", FIXTURES / "promenade", slipway.folder / "source.yaml")
    assert "no part of" in made.said("Pod")


def test_no_api_is_opened_wider_than_it_was(slipway):
    documents = kops(cloudProvider="aws", sshAccess=["0.0.0.0/0"], kubernetesApiAccess=["pl-0123"])
    assert imported(slipway, "kops", *documents).spec["provider"]["aws"]["access"]["api"] == ["192.0.2.0/24"]
    assert fixture(slipway, "magnum").spec["provider"]["openstack"]["topology"] == "private"


def test_kops_values_that_are_not_flags_as_they_stand(slipway):
    subnets = [{"name": kind, "zone": "us-east-1a", "type": kind, "id": kind} for kind in ("Private", "Public")]
    documents = kops(
        groups=[{"role": "Master", "subnets": ["Public"], "kubelet": {"maxPods": 20}}],
        cloudProvider="aws",
        networkID="vpc-1",
        subnets=subnets,
        masterKubelet={"maxPods": 30, "taints": ["a=b:NoSchedule"], "nodeLabels": {"node-role.kubernetes.io/a": ""}},
        kubeControllerManager={"horizontalPodAutoscalerTolerance": "100m"},
        kubeAPIServer={
            "oidcIssuerURL": "https://id.example.com",
            "oidcClientID": "a",
            "oidcRequiredClaim": ["g=cn=a,ou=b"],
        },
    )
    made = imported(slipway, "kops", *documents)

    assert made.spec["provider"]["aws"]["network"]["subnets"] == ["Public"]
    group = made.group("g0")
    assert (group["kubelet"], group["labels"]) == ({"extraArgs": {"max-pods": 20}}, {"node-role.kubernetes.io/a": ""})
    assert group["taints"] == [{"key": "a", "value": "b", "effect": "NoSchedule"}]
    assert made.spec["controllerManager"]["extraArgs"] == {"horizontal-pod-autoscaler-tolerance": 0.1}
    assert made.spec["security"]["oidc"]["requiredClaims"] == {"g": "cn=a,ou=b"}
