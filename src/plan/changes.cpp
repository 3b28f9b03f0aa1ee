#include "plan/changes.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "spec/dump.h"

namespace slipway::plan {
namespace {

void compare(const Json& from, const Json& to, const std::string& path, Strings& changed) {
  if (from == to) return;
  if ((from.is_object() || from.is_null()) && (to.is_object() || to.is_null())) {
    for (const auto& [key, value] : from.items()) {
      compare(value, to.contains(key) ? to[key] : Json(), path + "." + key, changed);
    }
    for (const auto& [key, value] : to.items()) {
      if (!from.contains(key)) compare(Json(), value, path + "." + key, changed);
    }
  } else if (from.is_array() && to.is_array() && from.size() == to.size() && from[0].is_object()) {
    for (size_t i = 0; i < from.size(); ++i) compare(from[i], to[i], fmt::format("{}[{}]", path, i), changed);
  } else {
    changed.push_back(path);
  }
}

// Whether it is a setting that a restart of some component puts into effect.
bool is_correctable(const std::string& field) {
  if (field.starts_with("spec.nodeGroups")) return contains(field, "].kubelet.");
  return std::ranges::any_of(
      words("kubernetes.featureGates api.extraSANs discovery dns.upstreams dns.corefile dns.extraCorefile "
            "etcd.extraArgs containerd.config apiServer controllerManager scheduler kubelet kubeProxy "
            "security.podSecurity security.audit security.certificateLifetime"),
      [&](const std::string& prefix) { return field.starts_with("spec." + prefix); });
}

}  // namespace

Strings changed_fields(const Spec& from, const Spec& to) {
  Strings changed;
  compare(spec::to_json(from)["spec"], spec::to_json(to)["spec"], "spec", changed);
  // A named file counts by its content, and not by where it is.
  const std::string policy = "spec.security.audit.policyFile";
  std::erase(changed, policy);
  if (from.security.audit != to.security.audit) changed.push_back(policy);
  return changed;
}

void refuse_unsupported_change(const Spec& from, const Spec& to, const Cluster& cluster) {
  Strings refused = changed_fields(from, to);
  if (!cluster.created) std::erase_if(refused, is_correctable);
  if (refused.empty()) return;
  throw Error(ErrorKind::invalid, "cluster {} exists, and this release cannot change its {}", cluster.name,
              join(refused, ", "))
      .next(
          fmt::format("undo the change, choose another name, or start afresh with `slipway destroy {}`", cluster.name));
}

}  // namespace slipway::plan
