#include "adapters/kube/admission.h"

#include <algorithm>
#include <array>

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "core/model/cluster.h"
#include "core/model/layout.h"

namespace slipway::kube {
namespace {

constexpr const char* kOwnCondition = "slipway/own-writes";
constexpr const char* kEvictionCondition = "slipway/evictions";

// Some writes, by what admission knows of them. An empty member matches any.
struct Scope {
  std::string resource;
  std::string space;
  std::string name;  // a prefix, if it ends in '*'
  bool only_deletes = false;
  bool only_unmanaged = false;  // only those with no field manager, which an add-on's apply always has
};

const std::vector<Scope>& own_scopes() {
  static const std::vector<Scope> scopes = {
      {.space = layout::kNamespace},
      {.resource = "namespaces", .name = layout::kNamespace},
      {.resource = "nodes"},
      {.name = "slipway:*"},
      {.space = "kube-system", .name = "coredns"},
      {.space = "kube-system", .name = "kube-dns"},
      {.resource = "secrets", .space = "kube-system", .name = "bootstrap-token-*"},
      {.resource = "configmaps", .space = "kube-system", .name = "extension-apiserver-authentication"},
      // Those of a node that a restore finds gone.
      {.resource = "pods", .only_deletes = true},
      // A rotation stores each again.
      {.resource = "secrets", .only_unmanaged = true}};
  return scopes;
}

struct Write {
  std::string resource;
  std::string space;
  std::string name;  // as the path has it, escaped
  std::string subresource;
};

// From /api/VERSION/... or /apis/GROUP/VERSION/...
Write write_of(const http::Request& request) {
  Strings parts = split(request.target.substr(0, request.target.find('?')), '/');
  const size_t prefix = request.target.starts_with("/apis/") ? 4 : 3;
  parts.resize(prefix + 5);
  const bool has_namespace = parts[prefix] == "namespaces" && !parts[prefix + 2].empty();
  const size_t first = has_namespace ? prefix + 2 : prefix;
  return {parts[first], has_namespace ? parts[prefix + 1] : "", parts[first + 1], parts[first + 2]};
}

bool is_eviction(const http::Request& request) { return write_of(request).subresource == "eviction"; }

bool is_within(const Scope& scope, const http::Request& request) {
  const Write write = write_of(request);
  const bool has_name = scope.name.ends_with('*')
                            ? write.name.starts_with(url_escape(scope.name.substr(0, scope.name.size() - 1)))
                            : scope.name.empty() || write.name == scope.name;
  return has_name && is_one_of(scope.resource, {"", write.resource}) && is_one_of(scope.space, {"", write.space}) &&
         (!scope.only_deletes || request.method == "DELETE") &&
         (!scope.only_unmanaged || (request.method == "PATCH" && !contains(request.target, "fieldManager=")));
}

// The same test, in CEL. A member of `request` that would be empty is absent.
std::string cel_of(const Scope& scope) {
  Strings tests;
  if (!scope.resource.empty()) tests.push_back(fmt::format("request.resource.resource == '{}'", scope.resource));
  if (!scope.space.empty())
    tests.push_back(fmt::format("has(request.namespace) && request.namespace == '{}'", scope.space));
  if (scope.name.ends_with('*')) {
    tests.push_back(
        fmt::format("has(request.name) && request.name.startsWith('{}')", scope.name.substr(0, scope.name.size() - 1)));
  } else if (!scope.name.empty()) {
    tests.push_back(fmt::format("has(request.name) && request.name == '{}'", scope.name));
  }
  if (scope.only_deletes) tests.emplace_back("request.operation == 'DELETE'");
  if (scope.only_unmanaged) tests.emplace_back("request.operation == 'UPDATE' && !has(request.options.fieldManager)");
  return join(tests, " && ");
}

std::string from_group(const std::string& name) {
  return fmt::format("has(request.userInfo.groups) && '{}' in request.userInfo.groups", name);
}

std::string to_subresource(const std::string& name) {
  return fmt::format("has(request.subResource) && request.subResource == '{}'", name);
}

// A webhook is called, and a policy applies, only if the expression is true.
Json condition_for(bool evictions) {
  const std::string from_slipway =
      fmt::format("({} || {})", from_group(group::kOperators), from_group("slipway:stewards"));
  if (evictions)
    return {{"name", kEvictionCondition},
            {"expression", fmt::format("!({} && {})", from_slipway, to_subresource("eviction"))}};
  Strings own;
  for (const Scope& scope : own_scopes()) own.push_back(cel_of(scope));
  // No node passes its trial unless its kubelet can report on the node, and on the test pod. Each time it
  // starts, it reports nothing until it has tried to create its Node.
  const Strings of_kubelets = {
      cel_of({.resource = "pods", .space = layout::kNamespace}) + " && request.operation != 'CREATE'",
      cel_of({.resource = "leases", .space = "kube-node-lease"}),
      cel_of({.resource = "nodes"}) + " && (request.operation == 'CREATE' || " + to_subresource("status") + ")"};
  return {{"name", kOwnCondition},
          {"expression", fmt::format("!({} && ({}) || {} && ({}))", from_slipway, join(own, " || "),
                                     from_group("system:nodes"), join(of_kubelets, " || "))}};
}

struct AdmissionKind {
  const char* resource;
  bool has_webhooks;
  bool mutates;
};

constexpr auto kAdmissionKinds = std::to_array<AdmissionKind>({{"mutatingwebhookconfigurations", true, true},
                                                               {"validatingwebhookconfigurations", true, false},
                                                               {"mutatingadmissionpolicies", false, true},
                                                               {"validatingadmissionpolicies", false, false}});

// A webhook, or a policy's spec: whatever has `matchConditions`.
struct Rule {
  const AdmissionKind& kind;
  std::string name;
  Json& body;
};

// Saves each object in which `edit` changes a rule.
void edit_rules(Client& client, bool with_policies, const std::function<void(const Rule&)>& edit) {
  for (const AdmissionKind& kind : kAdmissionKinds) {
    if (!kind.has_webhooks && !with_policies) continue;
    // Mutating policies are served only where they are enabled, and in a version that depends on the release.
    for (const char* version : {"v1", "v1beta1", "v1alpha1"}) {
      const std::string path = fmt::format("/apis/admissionregistration.k8s.io/{}/{}", version, kind.resource);
      const Json list = client.find(path);
      if (list.is_null()) continue;
      for (const Json& object : dig(list, "/items")) {
        const std::string name = dig_text(object, "/metadata/name");
        const std::string field = kind.has_webhooks ? "webhooks" : "spec";
        const Json& before = dig(object, "/" + field);
        Json after = before;
        if (kind.has_webhooks) {
          for (Json& webhook : after) edit({kind, dig_text(webhook, "/name"), webhook});
        } else {
          edit({kind, name, after});
        }
        if (after == before) continue;
        Json patch = {{"metadata", {{"resourceVersion", dig(object, "/metadata/resourceVersion")}}}};
        patch[field] = std::move(after);
        try {
          client.merge(path + "/" + url_escape(name) + "?fieldManager=slipway-admission", patch);
        } catch (const Error& error) {
          // Someone else has just edited it, and the next refusal brings us back.
          if (error.kind() != ErrorKind::conflict) throw;
        }
      }
      break;
    }
  }
}

void remove_condition(Json& body, const std::string& name) {
  Json kept = Json::array();
  for (const Json& condition : dig(body, "/matchConditions")) {
    if (dig_text(condition, "/name") != name) kept.push_back(condition);
  }
  if (body.contains("matchConditions")) body["matchConditions"] = std::move(kept);
}

void add_condition(const Rule& rule, const Json& condition) {
  const Json& present = dig(rule.body, "/matchConditions");
  if (std::find(present.begin(), present.end(), condition) != present.end()) return;
  const std::string name = dig_text(condition, "/name");
  remove_condition(rule.body, name);
  rule.body["matchConditions"].push_back(condition);
  log("warning: the admission {} {} is in the way of Slipway's own requests, so the match condition {} now exempts "
      "those from it",
      rule.kind.has_webhooks ? "webhook" : "policy", rule.name, name);
}

// What decides whether the pod can run, and whether it ever ends.
Json workload_of(const Json& pod) {
  Json parts = Json::array();
  for (const char* list : {"/spec/initContainers", "/spec/containers"}) {
    for (const Json& container : dig(pod, list))
      parts.push_back(Json::array({dig(container, "/image"), dig(container, "/args")}));
  }
  parts.push_back(dig(pod, "/spec/runtimeClassName"));
  parts.push_back(dig(pod, "/spec/nodeSelector"));
  return parts;
}

bool is_for_pods(const Rule& rule) {
  const Json& rules = dig(rule.body, rule.kind.has_webhooks ? "/rules" : "/matchConstraints/resourceRules");
  return std::ranges::any_of(rules, [](const Json& each) {
    return std::ranges::any_of(dig(each, "/resources"), [](const Json& name) {
      return is_one_of(name.get<std::string>(), {"pods", "*", "*/*"});
    });
  });
}

}  // namespace

bool is_own_write(const http::Request& request) {
  if (request.method == "GET" || request.target.starts_with("/apis/admissionregistration.k8s.io/")) return false;
  return is_eviction(request) ||
         std::ranges::any_of(own_scopes(), [&](const Scope& scope) { return is_within(scope, request); });
}

bool exempt(Client& client, const http::Request& request, const http::Response& refusal) {
  if (refusal.ok() || !refusal.body.starts_with('{')) return false;
  // A Status names the webhook or the policy only within its message, in quotes.
  const Json status = parse_json(refusal.body);
  const std::string message = dig_text(status, "/message");
  if (!contains(message, "webhook") && !contains(lower(message), "policy")) return false;
  const bool evicts = is_eviction(request);
  if (evicts && (dig_text(status, "/reason") != "InternalError" || !contains(message, "failed calling webhook")))
    return false;
  bool is_named = false;
  edit_rules(client, !evicts, [&](const Rule& rule) {
    if (!contains(message, '"' + rule.name + '"') && !contains(message, "'" + rule.name + "'")) return;
    // Slipway's policy against removed nodes is meant for a former controller's steward too.
    if (rule.name == "slipway-removed-nodes") return;
    is_named = true;
    add_condition(rule, condition_for(false));
    if (evicts) add_condition(rule, condition_for(true));
  });
  return is_named;
}

void end_eviction_exemptions(Client& client) {
  edit_rules(client, false, [](const Rule& rule) { remove_condition(rule.body, kEvictionCondition); });
}

void create_own_pod(Client& client, const Json& pod) {
  const auto is_left_alone = [&] {
    try {
      return workload_of(client.apply_at(path_of(pod), pod, "slipway", true)) == workload_of(pod);
    } catch (const Error& error) {
      // Pod Security refuses it for what was added. Any other cause shows again when it is created.
      if (error.kind() != ErrorKind::denied && error.kind() != ErrorKind::failed) throw;
      return false;
    }
  };
  // Nothing says which of them changed it, so they are exempted one at a time until none does.
  Strings exempted;
  for (bool is_clear = is_left_alone(); !is_clear; is_clear = poll_until(2s, is_left_alone)) {
    const size_t before = exempted.size();
    edit_rules(client, true, [&](const Rule& rule) {
      if (exempted.size() > before || !rule.kind.mutates || !is_for_pods(rule) || is_one_of(rule.name, exempted))
        return;
      exempted.push_back(rule.name);
      add_condition(rule, condition_for(false));
    });
    // It is an admission plugin of the apiserver's own.
    if (exempted.size() == before) break;
  }
  client.apply(pod, "slipway");
}

}  // namespace slipway::kube
