#include "core/policy/resolve.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/encoding.h"
#include "core/policy/pod_index.h"

namespace slipway::policy {
namespace {

std::string content_name(std::string_view content) { return sha256_hex(content).substr(0, 32); }

// What the policies that share a namespace and a podSelector allow in one direction.
struct Allowance {
  bool isolates = false;
  Rules rules;
  // For ingress: peers, and a port whose number is each selected pod's own.
  std::vector<std::pair<std::string, const Port*>> named;
};

struct Selection {
  Allowance ingress;
  Allowance egress;
};
using Selections = std::vector<const Selection*>;

class Resolver {
 public:
  explicit Resolver(const ClusterObjects& objects) : objects_(objects), index_(objects) {}

  ClusterRules resolve() && {
    std::map<std::pair<std::string, Selector>, Selection> selections;
    std::map<std::string, Strings> versions;
    for (const auto& [name, policy] : objects_.policies) {
      add(policy, selections[{policy.space, policy.pods}]);
      versions[policy.space].push_back(policy.version);
    }
    std::unordered_map<const Pod*, Selections> selected_by;
    for (const auto& [key, selection] : selections) {
      for (const Pod* pod : index_.in_namespace(key.first, key.second)) selected_by[pod].push_back(&selection);
    }

    StringMap stamps;
    std::map<std::pair<Selections, std::vector<Port>>, std::pair<std::string, std::string>> lists;
    for (const auto& [name, pod] : objects_.pods) {
      if (pod.node.empty()) continue;
      const Selections& own = selected_by[&pod];
      const auto [named, is_new] = lists.try_emplace({own, pod.named_ports});
      if (is_new) named->second = {list_for(pod, own, &Selection::ingress), list_for(pod, own, &Selection::egress)};
      if (pod.is_starting && !stamps.contains(pod.space)) stamps[pod.space] = stamp_of(versions[pod.space]);
      rules_.nodes[pod.node][name] = {pod.uid,
                                      pod.sandbox_uid,
                                      pod.addresses,
                                      pod.is_starting ? stamps.at(pod.space) : "",
                                      named->second.first,
                                      named->second.second};
    }
    return std::move(rules_);
  }

 private:
  void add(const Policy& policy, Selection& selection) {
    if (policy.ingress) {
      selection.ingress.isolates = true;
      for (const PolicyRule& rule : *policy.ingress) {
        const std::string peers = peers_of(policy, rule);
        for (const Port& port : rule.ports) {
          if (port.name.empty()) selection.ingress.rules.push_back({port.protocol, port.first, port.last, peers});
          if (!port.name.empty()) selection.ingress.named.emplace_back(peers, &port);
        }
      }
    }
    if (policy.egress) {
      selection.egress.isolates = true;
      for (const PolicyRule& rule : *policy.egress) {
        const std::string peers = peers_of(policy, rule);
        for (const Port& port : rule.ports) {
          if (port.name.empty()) selection.egress.rules.push_back({port.protocol, port.first, port.last, peers});
          if (!port.name.empty()) std::ranges::copy(to_named_port(peers, port), back_inserter(selection.egress.rules));
        }
      }
    }
  }

  std::string keep(AddressSet set) {
    std::string content;
    for (const AddressRange& range : set.ranges()) {
      content += static_cast<char>(range.first.bits());
      content.append(range.first.bytes()).append(range.last.bytes());
    }
    return rules_.sets.emplace(content_name(content), std::move(set)).first->first;
  }

  std::string peers_of(const Policy& policy, const PolicyRule& rule) {
    if (rule.peers.empty()) return "";
    const bool is_local =
        std::ranges::any_of(rule.peers, [](const Peer& peer) { return !peer.block && !peer.namespaces; });
    const auto [known, is_new] = peers_.try_emplace({is_local ? policy.space : "", rule.peers});
    if (!is_new) return known->second;
    std::vector<AddressRange> ranges;
    for (const Peer& peer : rule.peers) {
      if (peer.block) {
        std::ranges::copy(peer.block->ranges(), back_inserter(ranges));
        continue;
      }
      for (const Pod* pod : peer.namespaces ? index_.in_namespaces(*peer.namespaces, peer.pods)
                                            : index_.in_namespace(policy.space, peer.pods)) {
        for (const IpAddress& address : pod->addresses) ranges.push_back({address, address});
      }
    }
    return known->second = keep(AddressSet(std::move(ranges)));
  }

  // The name stands for each destination's own number, so there is a rule for each number.
  const Rules& to_named_port(const std::string& peers, const Port& wanted) {
    const auto [known, is_new] = to_named_ports_.try_emplace({peers, wanted});
    if (!is_new) return known->second;
    const AddressSet* allowed = peers.empty() ? nullptr : &rules_.sets.at(peers);
    std::map<int, std::vector<AddressRange>> by_number;
    for (const auto& [pod, port] : index_.with_port(wanted.name)) {
      for (const IpAddress& address : pod->addresses) {
        if (port->protocol == wanted.protocol && (allowed == nullptr || allowed->contains(address)))
          by_number[port->first].push_back({address, address});
      }
    }
    for (auto& [number, ranges] : by_number)
      known->second.push_back({wanted.protocol, number, number, keep(AddressSet(std::move(ranges)))});
    return known->second;
  }

  std::string list_for(const Pod& pod, const Selections& selections, Allowance Selection::*direction) {
    bool is_isolated = false;
    std::set<Rule> rules;
    for (const Selection* selection : selections) {
      const Allowance& allowance = selection->*direction;
      is_isolated |= allowance.isolates;
      rules.insert(allowance.rules.begin(), allowance.rules.end());
      for (const auto& [peers, wanted] : allowance.named) {
        for (const Port& port : pod.named_ports) {
          if (port.name == wanted->name && port.protocol == wanted->protocol)
            rules.insert({port.protocol, port.first, port.last, peers});
        }
      }
    }
    if (!is_isolated) return "";
    std::string content;
    for (const Rule& rule : rules)
      content += fmt::format("{} {} {} {}\n", rule.protocol, rule.first_port, rule.last_port, rule.peers);
    return rules_.lists.try_emplace(content_name(content), rules.begin(), rules.end()).first->first;
  }

  const ClusterObjects& objects_;
  PodIndex index_;
  ClusterRules rules_;
  std::map<std::pair<std::string, std::vector<Peer>>, std::string> peers_;
  std::map<std::pair<std::string, Port>, Rules> to_named_ports_;
};

}  // namespace

NodeRules ClusterRules::for_pods(const NodePods& pods) const {
  NodeRules own{pods};
  for (const auto& [name, pod] : pods) {
    for (const std::string& list : {pod.ingress, pod.egress}) {
      if (!list.empty()) own.lists.try_emplace(list, lists.at(list));
    }
  }
  for (const auto& [name, list] : own.lists) {
    for (const Rule& rule : list) {
      if (!rule.peers.empty()) own.sets.try_emplace(rule.peers, sets.at(rule.peers));
    }
  }
  return own;
}

ClusterRules resolve(const ClusterObjects& objects) { return Resolver(objects).resolve(); }

}  // namespace slipway::policy
