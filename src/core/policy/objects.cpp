#include "core/policy/objects.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/json.h"

namespace slipway::policy {
namespace {

Selector read_selector(const Json& selector) {
  Selector requirements;
  for (const auto& [key, value] : dig(selector, "/matchLabels").items())
    requirements.push_back({key, false, {value.get<std::string>()}});
  for (const Json& expression : dig(selector, "/matchExpressions")) {
    requirements.push_back({dig_text(expression, "/key"),
                            is_one_of(dig_text(expression, "/operator"), {"NotIn", "DoesNotExist"}),
                            expression.value("values", Strings{})});
  }
  return requirements;
}

// Older apiservers took ranges such as 010.0.0.0/8, which programs read in different ways. Those allow nothing.
AddressSet read_block(const Json& block) {
  const auto whole = Cidr::parse(dig_text(block, "/cidr"));
  std::vector<Cidr> except;
  for (const Json& text : dig(block, "/except")) {
    const auto hole = Cidr::parse(text.get<std::string>());
    if (!hole) return {};
    except.push_back(*hole);
  }
  return whole ? AddressSet::of_block(*whole, except) : AddressSet();
}

Peer read_peer(const Json& peer) {
  if (peer.contains("ipBlock")) return {.block = read_block(peer["ipBlock"])};
  Peer read{.pods = read_selector(dig(peer, "/podSelector"))};
  if (peer.contains("namespaceSelector")) read.namespaces = read_selector(peer["namespaceSelector"]);
  return read;
}

int protocol_of(const Json& port) {
  const std::string name = dig_text(port, "/protocol");
  return name == "UDP" ? 17 : name == "SCTP" ? 132 : 6;
}

Port read_port(const Json& port) {
  Port read{.protocol = protocol_of(port), .name = dig_text(port, "/port")};
  if (const auto first = static_cast<int>(dig_number(port, "/port")); first != 0) {
    read.first = first;
    read.last = std::max(first, static_cast<int>(dig_number(port, "/endPort")));
  }
  return read;
}

std::vector<PolicyRule> read_rules(const Json& rules, std::string_view peers) {
  std::vector<PolicyRule> all;
  for (const Json& rule : rules) {
    PolicyRule& read = all.emplace_back();
    for (const Json& peer : dig(rule, peers)) read.peers.push_back(read_peer(peer));
    for (const Json& port : dig(rule, "/ports")) read.ports.push_back(read_port(port));
    if (read.ports.empty()) read.ports.emplace_back();
  }
  return all;
}

void add_named_ports(const Json& container, std::vector<Port>& ports) {
  for (const Json& port : dig(container, "/ports")) {
    const auto number = static_cast<int>(dig_number(port, "/containerPort"));
    if (port.contains("name")) ports.push_back({protocol_of(port), number, number, dig_text(port, "/name")});
  }
}

std::vector<IpAddress> sorted_addresses(const Strings& texts) {
  std::vector<IpAddress> addresses;
  for (const std::string& text : texts) {
    if (const auto address = IpAddress::parse(text)) addresses.push_back(*address);
  }
  std::ranges::sort(addresses);
  return addresses;
}

}  // namespace

bool matches(const Selector& selector, const StringMap& labels) {
  return std::ranges::all_of(selector, [&](const Requirement& requirement) {
    const auto label = labels.find(requirement.key);
    const bool has =
        label != labels.end() && (requirement.values.empty() || is_one_of(label->second, requirement.values));
    return has != requirement.is_negated;
  });
}

Policy read_policy(const Json& object) {
  const Json& spec = dig(object, "/spec");
  Policy policy{dig_text(object, "/metadata/namespace"), version_of(object), read_selector(dig(spec, "/podSelector"))};
  // The apiserver fills in policyTypes.
  for (const Json& type : dig(spec, "/policyTypes")) {
    if (type == "Ingress") policy.ingress = read_rules(dig(spec, "/ingress"), "/from");
    if (type == "Egress") policy.egress = read_rules(dig(spec, "/egress"), "/to");
  }
  return policy;
}

Pod read_pod(const Json& object) {
  const Json& metadata = dig(object, "/metadata");
  const Json& spec = dig(object, "/spec");
  const Json& status = dig(object, "/status");
  // A pod that has finished keeps its address in its status, though another may have been given it.
  if (dig(spec, "/hostNetwork") == true || is_one_of(dig_text(status, "/phase"), {"Succeeded", "Failed"}) ||
      dig_text(spec, "/nodeName").empty())
    return {};
  Pod pod{.space = dig_text(metadata, "/namespace"),
          .uid = dig_text(metadata, "/uid"),
          .node = dig_text(spec, "/nodeName"),
          .labels = metadata.value("labels", StringMap{})};
  const Json& annotations = dig(metadata, "/annotations");
  pod.sandbox_uid = annotations.is_object() ? annotations.value("kubernetes.io/config.mirror", pod.uid) : pod.uid;

  for (const Json& container : dig(spec, "/containers")) add_named_ports(container, pod.named_ports);
  for (const Json& container : dig(spec, "/initContainers")) {
    if (dig_text(container, "/restartPolicy") == "Always") add_named_ports(container, pod.named_ports);
  }

  Strings by_kubelet;
  for (const Json& entry : dig(status, "/podIPs")) by_kubelet.push_back(dig_text(entry, "/ip"));
  pod.addresses = sorted_addresses(by_kubelet);
  for (const Json& condition : dig(status, "/conditions")) {
    if (dig_text(condition, "/type") != kAddressesCondition) continue;
    std::vector<IpAddress> by_agent = sorted_addresses(words(dig_text(condition, "/message")));
    pod.is_starting = !by_agent.empty() && by_agent != pod.addresses;
    pod.addresses = std::move(by_agent);
  }
  return pod;
}

std::string version_of(const Json& policy) {
  return dig_text(policy, "/metadata/uid") + "/" + std::to_string(dig_number(policy, "/metadata/generation"));
}

std::string stamp_of(Strings versions) {
  std::ranges::sort(versions);
  return sha256_hex(join(versions, " ")).substr(0, 32);
}

}  // namespace slipway::policy
