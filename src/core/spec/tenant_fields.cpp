#include "core/spec/tenant_fields.h"

#include <algorithm>

#include "base/error.h"
#include "core/model/addons.h"
#include "core/spec/document.h"
#include "core/spec/fields.h"

namespace slipway::spec {
namespace {

// Nothing here names a program, a file or a variable of the server's, a credential, or a URL that the server fetches.
const Strings& open_paths() {
  static const Strings paths = [] {
    Strings all = {"apiVersion", "kind", "metadata"};
    const auto under = [&](const std::string& section, std::string_view fields) {
      for (const std::string& field : words(fields)) all.push_back(section + "." + field);
    };
    under("spec",
          "deletionProtection kubernetes api.extraSANs network dns etcd.version etcd.extraArgs containerd.config "
          "apiServer "
          "controllerManager scheduler kubelet kubeProxy exposeMetrics rollout");
    under("spec.security", "encryption podSecurity certificateLifetime");
    under("spec.security.oidc",
          "issuerURL clientID usernameClaim usernamePrefix groupsClaim groupsPrefix requiredClaims");
    under("spec.security.authenticationWebhook", "url clusterCA reviewVersion cacheTTL");
    under("spec.security.authorizationWebhook", "url clusterCA reviewVersion cacheTTL");
    under("spec.nodeGroups[]",
          "name role count pool autoscale autoHeal labels taints schedulable kubelet sysctls hostAliases clusterDNS "
          "zones machine");
    under("spec.addons[]", "name catalog values namespace podSecurity after retain yieldTo timeout");
    return all;
  }();
  return paths;
}

bool is_open(const std::string& path) { return is_one_of(path, open_paths()); }

bool is_partly_open(const std::string& path) {
  return std::ranges::any_of(open_paths(), [&](const std::string& open) {
    return open.starts_with(path + ".") || open.starts_with(path + "[].");
  });
}

bool reads_the_server(const std::string& key) {
  using namespace reference;
  return is_one_of(key, {kSecret, kEnvironment, kFile, kSops});
}

bool reads_the_server_anywhere(const Json& values) {
  if (!values.is_structured()) return false;
  for (const auto& [key, value] : values.items()) {
    if (reads_the_server(key) || reads_the_server_anywhere(value)) return true;
  }
  return false;
}

TenantFields divide(const Json& section, const std::string& path, const Strings& reserved_addons) {
  TenantFields parts;
  for (const auto& [key, value] : section.items()) {
    const std::string child = path + "." + key;
    if (is_open(child) || !is_partly_open(child) || !value.is_structured()) {
      (is_open(child) ? parts.open : parts.reserved)[key] = value;
    } else if (value.is_object()) {
      const TenantFields inner = divide(value, child, reserved_addons);
      if (!inner.open.empty()) parts.open[key] = inner.open;
      if (!inner.reserved.empty()) parts.reserved[key] = inner.reserved;
    } else {
      for (const Json& item : value) {
        TenantFields inner = divide(item, child + "[]", reserved_addons);
        const bool is_addon = child == "spec.addons";
        if (is_addon && (!inner.reserved.empty() || reads_the_server_anywhere(item) ||
                         is_one_of(dig_text(item, "/name"), reserved_addons))) {
          parts.reserved[key].push_back(item);
          continue;
        }
        parts.open[key].push_back(inner.open);
        inner.reserved["name"] = dig(item, "/name");
        if (!is_addon) parts.reserved[key].push_back(inner.reserved);
      }
    }
  }
  return parts;
}

void check_values(const Node& node, Findings& findings) {
  for (const NodePtr& item : node.items) check_values(*item, findings);
  for (const Entry& entry : node.entries) {
    if (reads_the_server(entry.key))
      findings.add(entry.at, "{} reads from the server, so only its operator may use it; write the value", entry.key);
    // The catalogue's wiring travels there.
    if (entry.key == "global" && entry.value->find("slipway") != nullptr)
      findings.add(entry.at, "global.slipway is not for a tenant or its operator to set; remove it");
    check_values(*entry.value, findings);
  }
}

void check_fields(const Node& node, const std::string& path, Findings& findings) {
  for (const NodePtr& item : node.items) check_fields(*item, path + "[]", findings);
  for (const Entry& entry : node.entries) {
    const std::string child = path.empty() ? entry.key : path + "." + entry.key;
    if (is_open(child)) {
      check_values(*entry.value, findings);
    } else if (is_partly_open(child)) {
      check_fields(*entry.value, child, findings);
    } else if (is_one_of(child, declared_paths())) {
      // The reader refuses any other as unknown.
      findings.add(entry.at, "{} is for the server's operator to set; remove it", child);
    }
  }
}

std::vector<NodePtr> items_of(const Node& root, std::string_view list) {
  const Entry* spec = root.find("spec");
  const Entry* found = spec != nullptr ? spec->value->find(list) : nullptr;
  return found != nullptr ? found->value->items : std::vector<NodePtr>{};
}

}  // namespace

TenantFields split_tenant_fields(const Json& spec, const Strings& reserved_addons) {
  return divide(spec, "spec", reserved_addons);
}

Outline check_tenant_file(const Source& source, const Strings& reserved_addons) {
  Findings findings({source.name});
  const NodePtr root = read_document(source.bytes, 0, findings);
  findings.throw_if_any();
  check_fields(*root, "", findings);
  for (const NodePtr& addon : items_of(*root, "addons")) {
    if (const std::string name = lower(trim(addon->text_of("name"))); is_one_of(name, reserved_addons))
      findings.add(addon->at, "add-on {} is the operator's; choose another name", name);
  }
  if (findings.count() > 0) throw Error(ErrorKind::denied, "{}", join(findings.lines(), "\n"));
  const Entry* metadata = root->find("metadata");
  Outline outline{metadata != nullptr ? metadata->value->text_of("name") : ""};
  for (const NodePtr& group : items_of(*root, "nodeGroups"))
    outline.groups.push_back(lower(trim(group->text_of("name"))));
  return outline;
}

}  // namespace slipway::spec
