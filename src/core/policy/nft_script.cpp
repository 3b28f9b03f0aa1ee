#include "core/policy/nft_script.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/encoding.h"
#include "core/data/embedded.h"
#include "core/model/layout.h"

namespace slipway::policy {
namespace {

// Every packet is held against its pod's rules in turn, so more peers than this for one port are merged into one set.
constexpr size_t kMostSetsPerPort = 3;

const char* nft_family(Family family) { return family == Family::ipv4 ? "ip" : "ip6"; }

// nft takes no empty list.
std::string nft_elements(const Strings& elements) {
  return elements.empty() ? "" : "elements = { " + join(elements, ", ") + " };";
}

// Only numbers, addresses and names made here go into the script. The rules' own names never do.
class Script {
 public:
  explicit Script(const NodeRules& rules) : rules_(rules) {}

  void add(const Attachment& attachment, bool is_open) {
    const PodRules* pod = rules_of(rules_, attachment);
    const char* unlisted = is_open ? "accept" : "drop";
    const std::string ingress = pod != nullptr ? verdict(pod->ingress, "saddr") : unlisted;
    const std::string egress = pod != nullptr ? verdict(pod->egress, "daddr") : unlisted;
    for (const IpAddress& address : attachment.addresses) verdicts_[address] = {ingress, egress};
    add_port(attachment, ingress != "accept");
  }

  std::string text() const {
    std::map<std::string, Strings> lists = {{"senders", senders_}, {"receivers", receivers_}};
    for (const char* name : {"ingress-ip", "ingress-ip6", "egress-ip", "egress-ip6", "self-ip", "self-ip6"})
      lists[name];
    for (const auto& [address, verdicts] : verdicts_) {
      const std::string family = nft_family(address.family());
      lists["ingress-" + family].push_back(address.str() + " : " + verdicts.first);
      lists["egress-" + family].push_back(address.str() + " : " + verdicts.second);
      lists["self-" + family].push_back(address.str() + " . " + address.str());
    }
    StringMap values = {
        {"table", kNftTable}, {"bridge", layout::kBridge}, {"pods", sets_ + chains_}, {"ports", ports_}};
    for (const auto& [name, elements] : lists) values[name] = nft_elements(elements);
    return nft_removal() + expand(embedded("manifests/node/network-policy.nft"), values);
  }

 private:
  // `peer` is the field of a packet that has the other end's address.
  std::string verdict(const std::string& list, const std::string& peer) {
    if (list.empty()) return "accept";
    const auto [known, is_new] = chain_names_.try_emplace({list, peer}, fmt::format("pod-{}", chain_names_.size()));
    if (is_new) chains_ += fmt::format("  chain {} {{\n{}    drop\n  }}\n", known->second, statements(list, peer));
    return "goto " + known->second;
  }

  std::string statements(const std::string& list, const std::string& peer) {
    std::map<std::tuple<int, int, int>, Strings> peers_by_port;
    for (const Rule& rule : rules_.lists.at(list))
      peers_by_port[{rule.protocol, rule.first_port, rule.last_port}].push_back(rule.peers);
    std::string text;
    for (const auto& [port, peers] : peers_by_port) {
      const auto [protocol, first, last] = port;
      std::string match = protocol == 0 ? "" : fmt::format("meta l4proto {} ", protocol);
      if (first == last) match += fmt::format("th dport {} ", first);
      if (first != last && first != 0) match += fmt::format("th dport {}-{} ", first, last);
      if (is_one_of("", peers)) {
        text += fmt::format("    {}accept\n", match);
        continue;
      }
      const bool merges = peers.size() > kMostSetsPerPort;
      for (size_t i = 0; i < (merges ? 1 : peers.size()); ++i) {
        for (const auto& [family, set] : sets_for(merges ? peers : Strings{peers[i]}))
          text += fmt::format("    {}{} {} @{} accept\n", match, nft_family(family), peer, set);
      }
    }
    return text;
  }

  // The names of the nftables sets that hold the union, for each family that it has.
  const std::map<Family, std::string>& sets_for(const Strings& peers) {
    const auto [known, is_new] = set_names_.try_emplace(peers);
    if (!is_new) return known->second;
    std::vector<AddressRange> ranges;
    for (const std::string& name : peers) std::ranges::copy(rules_.sets.at(name).ranges(), back_inserter(ranges));
    const AddressSet merged(std::move(ranges));
    std::map<Family, Strings> elements;
    for (const AddressRange& range : merged.ranges()) elements[range.first.family()].push_back(range.str());
    for (const auto& [family, own] : elements) {
      known->second[family] = fmt::format("peers-{}-{}", set_names_.size(), nft_family(family));
      sets_ += fmt::format("  set {} {{ type {}_addr; flags interval; {} }}\n", known->second[family],
                           lower(family_name(family)), nft_elements(own));
    }
    return known->second;
  }

  void add_port(const Attachment& attachment, bool is_isolated) {
    const size_t number = senders_.size();
    std::string sends = fmt::format("    ether saddr != {} drop\n    jump framing\n", attachment.mac);
    std::string receives = "    jump neighbour-discovery\n";
    for (const IpAddress& address : attachment.addresses) {
      const bool v4 = address.family() == Family::ipv4;
      sends += expand(embedded(v4 ? "manifests/node/network-policy-ip.nft" : "manifests/node/network-policy-ip6.nft"),
                      {{"address", address.str()}, {"hex", to_hex(address.bytes())}});
      receives += fmt::format("    {} daddr {} accept\n", nft_family(address.family()), address.str());
    }
    ports_ += fmt::format("  chain from-{} {{\n{}    drop\n  }}\n", number, sends);
    senders_.push_back(fmt::format("\"{}\" : goto from-{}", attachment.veth, number));
    if (!is_isolated) return;
    ports_ += fmt::format("  chain to-{} {{\n{}    drop\n  }}\n", number, receives);
    receivers_.push_back(fmt::format("\"{}\" : goto to-{}", attachment.veth, number));
  }

  const NodeRules& rules_;
  std::map<IpAddress, std::pair<std::string, std::string>> verdicts_;  // ingress and egress
  std::map<std::pair<std::string, std::string>, std::string> chain_names_;
  std::map<Strings, std::map<Family, std::string>> set_names_;
  std::string sets_;
  std::string chains_;
  std::string ports_;
  Strings senders_;
  Strings receivers_;
};

}  // namespace

std::string nft_script(const NodeRules& rules, const Attachments& attachments,
                       const std::set<std::string>& open_namespaces) {
  Script script(rules);
  for (const Attachment& attachment : attachments) script.add(attachment, open_namespaces.contains(attachment.space()));
  return script.text();
}

std::string nft_removal() {
  return fmt::format("table inet {0}\ndelete table inet {0}\ntable bridge {0}\ndelete table bridge {0}\n", kNftTable);
}

}  // namespace slipway::policy
