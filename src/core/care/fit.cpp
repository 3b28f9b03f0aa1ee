#include "core/care/fit.h"

#include <algorithm>
#include <climits>

namespace slipway::care {
namespace {

const std::string kRequired = "/requiredDuringSchedulingIgnoredDuringExecution";
// For the error in adding up thousandths.
constexpr double kSlack = 1e-6;

bool holds(const Json& rule, const StringMap& labels) {
  const auto label = labels.find(dig_text(rule, "/key"));
  const std::string relation = dig_text(rule, "/operator");
  const Json& values = dig(rule, "/values");
  if (label == labels.end()) return relation == "NotIn" || relation == "DoesNotExist";
  if (relation.ends_with("In"))
    return (std::find(values.begin(), values.end(), label->second) != values.end()) == (relation == "In");
  if (relation != "Gt" && relation != "Lt") return relation == "Exists";
  const auto own = parse_integer(label->second);
  const auto bound =
      values.empty() || !values[0].is_string() ? std::nullopt : parse_integer(values[0].get<std::string>());
  return own && bound && (relation == "Gt" ? own > bound : own < bound);
}

bool all_hold(const Json& rules, const StringMap& labels) {
  return std::ranges::all_of(rules, [&](const Json& rule) { return holds(rule, labels); });
}

bool has_all(const Json& wanted, const StringMap& labels) {
  for (const auto& [key, value] : wanted.items()) {
    if (!labels.contains(key) || value != labels.at(key)) return false;
  }
  return true;
}

bool any_term_holds(const Json& terms, const Node& node) {
  return std::ranges::any_of(terms, [&](const Json& term) {
    return !term.empty() && all_hold(dig(term, "/matchExpressions"), node.labels) &&
           all_hold(dig(term, "/matchFields"), {{"metadata.name", node.name}});
  });
}

bool is_chosen(const Pod& pod, const Node& node) {
  const Json& terms = dig(pod.spec, "/affinity/nodeAffinity" + kRequired + "/nodeSelectorTerms");
  return has_all(dig(pod.spec, "/nodeSelector"), node.labels) && (terms.is_null() || any_term_holds(terms, node));
}

bool tolerates(const Pod& pod, const Node& node) {
  return std::ranges::all_of(node.taints, [&](const Taint& taint) {
    return taint.effect == "PreferNoSchedule" ||
           std::ranges::any_of(dig(pod.spec, "/tolerations"), [&](const Json& rule) {
             return is_one_of(dig_text(rule, "/effect"), {"", taint.effect}) &&
                    is_one_of(dig_text(rule, "/key"), {"", taint.key}) &&
                    (dig_text(rule, "/operator") == "Exists" || dig_text(rule, "/value") == taint.value);
           });
  });
}

bool has_room(const Pod& pod, const Place& place) {
  return std::ranges::all_of(pod.requests, [&](const auto& request) {
    const auto found = place.free.find(request.first);
    const double left = (found == place.free.end() ? 0 : found->second) + (request.first.starts_with("port ") ? 1 : 0);
    return request.second == 0 || request.second <= left + kSlack;
  });
}

// A selector of namespaces is taken to select them all.
bool term_selects(const Json& term, const Pod& owner, const Pod& other) {
  const Json& spaces = dig(term, "/namespaces");
  const bool in_scope = term.contains("namespaceSelector") ||
                        (spaces.empty() ? other.space == owner.space
                                        : std::find(spaces.begin(), spaces.end(), other.space) != spaces.end());
  return in_scope && selects(dig(term, "/labelSelector"), other.labels);
}

bool share_domain(const Json& term, const Node& one, const Node& other) {
  const std::string key = dig_text(term, "/topologyKey");
  return one.labels.contains(key) && other.labels.contains(key) && one.labels.at(key) == other.labels.at(key);
}

bool repels(const Pod& owner, const Node& its, const Pod& other, const Node& theirs) {
  return owner.spec.contains("affinity") &&
         std::ranges::any_of(dig(owner.spec, "/affinity/podAntiAffinity" + kRequired), [&](const Json& term) {
           return share_domain(term, its, theirs) && term_selects(term, owner, other);
         });
}

}  // namespace

bool selects(const Json& selector, const StringMap& labels) {
  return !selector.is_null() && has_all(dig(selector, "/matchLabels"), labels) &&
         all_hold(dig(selector, "/matchExpressions"), labels);
}

Place::Place(Node own) : node(std::move(own)), free(resources_in(node.allocatable)) {}

void Place::put(const Pod& pod) {
  pods.push_back(&pod);
  for (const auto& [name, amount] : pod.requests) free[name] -= amount;
}

Board::Board(const ClusterSnapshot& snapshot) : snapshot_(&snapshot) {
  std::map<std::string, Place*> by_name;
  for (const auto& [name, node] : snapshot.nodes) by_name[name] = &places.emplace_back(node);
  for (const Pod& pod : snapshot.pods) {
    if (by_name.contains(pod.node)) by_name.at(pod.node)->put(pod);
  }
}

bool Board::suits_neighbours(const Pod& pod, const Place& place) const {
  for (const Place& other : places) {
    for (const Pod* neighbour : other.pods) {
      if (repels(pod, place.node, *neighbour, other.node) || repels(*neighbour, other.node, pod, place.node))
        return false;
    }
  }
  return std::ranges::all_of(dig(pod.spec, "/affinity/podAffinity" + kRequired), [&](const Json& term) {
    bool exists = false;
    for (const Place& other : places) {
      if (std::ranges::none_of(other.pods, [&](const Pod* neighbour) { return term_selects(term, pod, *neighbour); }))
        continue;
      if (share_domain(term, place.node, other.node)) return true;
      exists = true;
    }
    // The first of a set that keeps together may go anywhere.
    return !exists && term_selects(term, pod, pod) && share_domain(term, place.node, place.node);
  });
}

bool Board::is_spread(const Pod& pod, const Place& place, const Json& rule) const {
  const std::string key = dig_text(rule, "/topologyKey");
  if (dig_text(rule, "/whenUnsatisfiable") != "DoNotSchedule") return true;
  if (!place.node.labels.contains(key)) return false;
  Json selector = dig(rule, "/labelSelector");
  for (const Json& label : dig(rule, "/matchLabelKeys")) {
    const std::string name = label.get<std::string>();
    if (pod.labels.contains(name)) selector["matchLabels"][name] = pod.labels.at(name);
  }
  std::map<std::string, int64_t> counts;
  for (const Place& other : places) {
    if (!other.node.labels.contains(key) ||
        (dig_text(rule, "/nodeAffinityPolicy") != "Ignore" && !is_chosen(pod, other.node)) ||
        (dig_text(rule, "/nodeTaintsPolicy") == "Honor" && !tolerates(pod, other.node)))
      continue;
    counts[other.node.labels.at(key)] += std::ranges::count_if(other.pods, [&](const Pod* peer) {
      return peer->space == pod.space && !peer->is_stopping && selects(selector, peer->labels);
    });
  }
  int64_t least = std::ssize(counts) < dig_number(rule, "/minDomains") ? 0 : INT_MAX;
  for (const auto& [domain, count] : counts) least = std::min(least, count);
  return counts[place.node.labels.at(key)] + (selects(selector, pod.labels) ? 1 : 0) - least <=
         dig_number(rule, "/maxSkew");
}

bool Board::fits(const Pod& pod, const Place& place) const {
  const auto is_in_reach = [&](const Volume& volume) {
    return !is_one_of(volume.claim, pod.claims) || any_term_holds(volume.terms, place.node);
  };
  return has_room(pod, place) && is_chosen(pod, place.node) && tolerates(pod, place.node) &&
         (pod.claims.empty() || std::ranges::all_of(snapshot_->volumes, is_in_reach)) && suits_neighbours(pod, place) &&
         std::ranges::all_of(dig(pod.spec, "/topologySpreadConstraints"),
                             [&](const Json& rule) { return is_spread(pod, place, rule); });
}

const Place* Board::place(const Pod& pod) {
  for (Place& candidate : places) {
    if (!candidate.node.is_ready() || candidate.node.cordoned || !fits(pod, candidate)) continue;
    candidate.put(pod);
    return &candidate;
  }
  return nullptr;
}

}  // namespace slipway::care
