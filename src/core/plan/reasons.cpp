// reason_for() and changes_under() of core/plan/subjects.h.
#include "base/error.h"
#include "core/plan/subjects.h"

namespace slipway::plan {
namespace {

constexpr size_t kMostReasons = 4;

std::string listed(Strings reasons) {
  if (reasons.size() > kMostReasons) {
    const size_t more = reasons.size() - kMostReasons;
    reasons.resize(kMostReasons);
    reasons.push_back(fmt::format("and {} more", more));
  }
  return join(reasons, "; ");
}

}  // namespace

std::string reason_for(const Inputs& inputs, const Subject& subject, const Strings& components) {
  Strings started;
  Strings restarted;
  Strings reasons;
  bool drops_proxy = false;
  const auto give = [&](const std::string& reason) {
    if (!is_one_of(reason, reasons)) reasons.push_back(reason);
  };
  for (const std::string& name : components) {
    if (name == component::kKubeProxy && inputs.spec.network.service_proxy == ServiceProxy::none) {
      drops_proxy = true;
      continue;
    }
    const Component* old = subject.running(name);
    const bool is_proxy = name == component::kHaproxy;
    if (old == nullptr && !(is_proxy && subject.running(component::kKubelet) != nullptr)) {
      started.push_back(name);
      continue;
    }
    restarted.push_back(name);
    bool versioned = false;
    for (const Change& change : inputs.changes) {
      if (!bears_on(change, name, subject.group->name)) continue;
      give(change.str());
      versioned |= change.field.ends_with(".version") && change.to != "(none)" && change.from != "(none)";
    }
    const std::string wanted = is_proxy ? "" : inputs.cluster.assets->program(name).version.str();
    if (!is_proxy && !versioned && old->version != wanted) give(fmt::format("{} {} -> {}", name, old->version, wanted));
  }
  if (const auto& rotation = inputs.cluster.keys.rotation)
    give("the rotation of " + describe_subjects(rotation->subjects));
  if (subject.state != nullptr && subject.state->config && subject.state->config->era != inputs.cluster.era)
    give("etcd was founded anew while it was away");
  Strings parts;
  if (!restarted.empty()) {
    parts.push_back(fmt::format("{}: restart {}",
                                reasons.empty() ? "its config differs from the spec" : listed(reasons),
                                join(restarted, ", ")));
  }
  if (!started.empty()) parts.push_back("start " + join(started, ", "));
  if (drops_proxy) parts.emplace_back("stop kube-proxy and remove its rules");
  return join(parts, "; ");
}

std::string changes_under(const Inputs& inputs, const Strings& prefixes, const std::string& otherwise) {
  Strings reasons;
  for (const Change& change : inputs.changes) {
    const auto covers = [&](const std::string& prefix) { return change.field.starts_with(prefix); };
    if (std::ranges::any_of(prefixes, covers)) reasons.push_back(change.str());
  }
  return reasons.empty() ? otherwise : listed(reasons);
}

}  // namespace slipway::plan
