"""What networking.k8s.io/v1 allows, worked out for one connection at a time from the objects alone, and policies to
try it with. It shares nothing with the product."""

import ipaddress


def selects(selector, labels):
    tests = {
        "In": lambda key, values: labels.get(key) in values,
        "NotIn": lambda key, values: labels.get(key) not in values,
        "Exists": lambda key, _: key in labels,
        "DoesNotExist": lambda key, _: key not in labels,
    }
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        tests[each["operator"]](each["key"], each.get("values")) for each in selector.get("matchExpressions", [])
    )


def is_peer(peer, namespace, pod, address):
    if block := peer.get("ipBlock"):
        inside = [ipaddress.ip_address(address) in ipaddress.ip_network(text) for text in block.get("except", [])]
        return ipaddress.ip_address(address) in ipaddress.ip_network(block["cidr"]) and not any(inside)
    if "namespaceSelector" in peer:
        is_there = selects(peer["namespaceSelector"], pod.namespace_labels)
    else:
        is_there = pod.namespace == namespace
    return is_there and selects(peer.get("podSelector", {}), pod.labels)


def is_port(port, target, protocol, number):
    if port.get("protocol", "TCP") != protocol:
        return False
    if isinstance(port.get("port"), str):
        return target.named_ports.get(port["port"]) == (protocol, number)
    return "port" not in port or port["port"] <= number <= port.get("endPort", port["port"])


def allows(policies, source, target, version, protocol, number):
    """`version` is IP's."""

    def passes(direction, key, subject, other):
        own = [
            policy["spec"]
            for policy in policies
            if policy["metadata"]["namespace"] == subject.namespace
            and direction in policy["spec"]["policyTypes"]
            and selects(policy["spec"]["podSelector"], subject.labels)
        ]
        address = other.addresses[version]
        return not own or any(
            (not rule.get(key) or any(is_peer(peer, subject.namespace, other, address) for peer in rule[key]))
            and (not rule.get("ports") or any(is_port(port, target, protocol, number) for port in rule["ports"]))
            for spec in own
            for rule in spec.get(direction.lower(), [])
        )

    return source is target or (passes("Egress", "to", source, target) and passes("Ingress", "from", target, source))


def policy(name, namespace, pods=None, **rules):
    """`rules` are `ingress` and `egress`, and `pods` are labels."""
    spec = {"podSelector": {"matchLabels": pods or {}}, "policyTypes": [key.title() for key in rules]} | rules
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec}


def random_policies(chance, pods):
    def some(make, least, most):
        return [make() for _ in range(chance.randint(least, most))]

    def selector(labels):
        key, value = chance.choice(sorted(labels.items()))
        operator = chance.choice(["In", "NotIn", "Exists", "DoesNotExist"])
        expression = {"key": key, "operator": operator} | ({"values": [value, "a"]} if operator.endswith("In") else {})
        return chance.choice([{}, {"matchLabels": {key: value}}, {"matchExpressions": [expression]}])

    def block():
        version = chance.choice([4, 6])
        bits = 32 if version == 4 else 128
        prefix = chance.choice([0, 16, bits - 8, bits - 2, bits])
        whole = ipaddress.ip_network((chance.choice(pods).addresses[version], prefix), strict=False)
        holes = [
            ipaddress.ip_network((pod.addresses[version], bits - chance.randint(0, 1)), strict=False)
            for pod in chance.sample(pods, 3)
        ]
        return {"cidr": str(whole), "except": [str(hole) for hole in holes if hole.subnet_of(whole) and hole != whole]}

    def peer():
        in_pods = {"podSelector": selector(chance.choice(pods).labels)}
        in_namespaces = {"namespaceSelector": selector(chance.choice(pods).namespace_labels)}
        return chance.choice([in_pods, in_namespaces, in_pods | in_namespaces, {"ipBlock": block()}])

    def port():
        shapes = [
            {},
            {"port": 7000},
            {"port": 7001},
            {"port": 7001, "endPort": 7500},
            {"port": "web"},
            {"port": "data"},
        ]
        return {"protocol": chance.choice(["TCP", "UDP", "SCTP"])} | chance.choice(shapes)

    made = []
    for number in range(chance.randint(2, 8)):
        subject = chance.choice(pods)
        rules = {
            direction: some(lambda key=key: {key: some(peer, 0, 3), "ports": some(port, 0, 3)}, 0, 3)
            for direction, key in chance.sample([("ingress", "from"), ("egress", "to")], chance.randint(1, 2))
        }
        made.append(policy(f"random-{number}", subject.namespace, **rules))
        made[-1]["spec"]["podSelector"] = selector(subject.labels)
    return made
