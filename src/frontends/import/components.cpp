#include "frontends/import/components.h"

#include <algorithm>

#include "base/error.h"
#include "base/yaml.h"
#include "core/data/embedded.h"
#include "core/spec/findings.h"
#include "core/spec/owned_flags.h"
#include "frontends/import/settings.h"

namespace slipway::importing {
namespace {

constexpr const char* kOurs = "Slipway sets this itself";

const Json& names_table() {
  static const Json table = parse_json(embedded("catalog/components.json"));
  return table;
}

// True too where the table cannot tell.
bool is_known(const Draft& draft, const std::string& kind, const std::string& name) {
  const Json& row = dig(names_table(), "/" + kind);
  const std::string series = draft.version.series();
  return !row.contains(series) ||
         contains(fmt::format(" {} {} ", dig_text(row, "/all"), dig_text(row, "/" + series)), " " + name + " ");
}

std::string gone(const Draft& draft, std::string_view what) {
  return fmt::format("Kubernetes {} has no {}", draft.version.series(), what);
}

bool is_ours(const std::string& section, const std::string& name) {
  static const Strings everywhere = words(
      "kubeconfig master address bind-address tls-cert-file tls-private-key-file client-ca-file cert-dir "
      "cloud-provider "
      "cloud-config authentication-kubeconfig authorization-kubeconfig healthz-bind-address healthz-port leader-elect");
  static const std::map<std::string, Strings> by_section = {
      {"apiServer",
       words("allow-privileged apiserver-count audit-log-path enable-bootstrap-token-auth etcd-cafile etcd-certfile "
             "etcd-keyfile etcd-servers-overrides kubelet-certificate-authority kubelet-client-certificate "
             "kubelet-client-key kubelet-preferred-address-types proxy-client-cert-file proxy-client-key-file "
             "service-account-key-file service-account-signing-key-file storage-backend endpoint-reconciler-type")},
      {"controllerManager",
       words("allocate-node-cidrs cidr-allocator-type cluster-name cluster-signing-cert-file cluster-signing-key-file "
             "configure-cloud-routes root-ca-file service-account-private-key-file use-service-account-credentials "
             "flex-volume-plugin-dir external-cloud-volume-plugin")},
      {"kubelet",
       words(
           "anonymous-auth authentication-token-webhook authorization-mode bootstrap-kubeconfig cgroup-driver "
           "cgroup-root cluster-dns container-runtime-endpoint image-service-endpoint kubelet-cgroups runtime-cgroups "
           "system-cgroups node-ip pod-cidr pod-infra-container-image pod-manifest-path provider-id register-node "
           "register-schedulable resolv-conf root-dir rotate-certificates rotate-server-certificates "
           "volume-plugin-dir")},
      {"etcd",
       words("cert-file key-file trusted-ca-file client-cert-auth peer-cert-file peer-key-file peer-trusted-ca-file "
             "peer-client-cert-auth wal-dir listen-client-http-urls")}};
  if (is_one_of(name, everywhere) || name.starts_with("requestheader-")) return true;
  if (by_section.contains(section) && is_one_of(name, by_section.at(section))) return true;
  return std::ranges::any_of(spec::owned_flags(), [&](const spec::OwnedFlag& owned) {
    return owned.section == section &&
           (owned.name.ends_with('*') ? name.starts_with(owned.name.substr(0, owned.name.size() - 1))
                                      : name == owned.name);
  });
}

// The spec's field for "SECTION FLAG" or "SECTION KEY", where the value carries over as it is.
std::string field_for(const std::string& section, const std::string& name) {
  static const StringMap fields = {{"apiServer secure-port", "/api/port"},
                                   {"apiServer oidc-issuer-url", "/security/oidc/issuerURL"},
                                   {"apiServer oidc-client-id", "/security/oidc/clientID"},
                                   {"apiServer oidc-username-claim", "/security/oidc/usernameClaim"},
                                   {"apiServer oidc-groups-claim", "/security/oidc/groupsClaim"},
                                   {"apiServer oidc-username-prefix", "/security/oidc/usernamePrefix"},
                                   {"apiServer oidc-groups-prefix", "/security/oidc/groupsPrefix"},
                                   {"controllerManager secure-port", "/controllerManager/port"},
                                   {"controllerManager node-cidr-mask-size", "/network/nodePrefixIPv4"},
                                   {"controllerManager node-cidr-mask-size-ipv4", "/network/nodePrefixIPv4"},
                                   {"controllerManager node-cidr-mask-size-ipv6", "/network/nodePrefixIPv6"},
                                   {"scheduler secure-port", "/scheduler/port"},
                                   {"kubelet port", "/kubelet/port"},
                                   {"kubelet cluster-domain", "/dns/domain"},
                                   {"kubelet clusterDomain", "/dns/domain"},
                                   {"kubeProxy conntrack-max-per-core", "/kubeProxy/config/conntrack/maxPerCore"},
                                   {"kubeProxy conntrack-min", "/kubeProxy/config/conntrack/min"},
                                   {"kubeProxy metrics-bind-address", "/kubeProxy/config/metricsBindAddress"}};
  const auto found = fields.find(section + " " + name);
  return found == fields.end() ? "" : found->second;
}

// What guards the API must not go missing unnoticed.
std::string advice_on(const std::string& name) {
  static const StringMap advice = {
      {"admission-control-config-file", "Slipway writes the admission config; security.podSecurity sets its level"},
      {"authentication-config", "Slipway writes the authentication config; give an issuer as security.oidc"},
      {"authorization-config",
       "Slipway writes the authorization config; give a webhook as security.authorizationWebhook"},
      {"authentication-token-webhook-config-file", "give the webhook's URL as security.authenticationWebhook"},
      {"authorization-webhook-config-file", "give the webhook's URL as security.authorizationWebhook"},
      {"token-auth-file", "static tokens are not carried over; use `slipway kubeconfig --user`, or security.oidc"},
      {"service-account-issuer",
       "the new cluster signs with new keys; set the flag again once that issuer publishes them"},
      {"service-account-jwks-uri",
       "the new cluster signs with new keys; set the flag again once that issuer publishes them"}};
  return advice.contains(name) ? advice.at(name) : "";
}

// Without what a printed configuration spells out only because it is unset.
void drop_unset(Json& value, bool zero_is_unset) {
  if (!value.is_object()) return;
  for (auto part = value.begin(); part != value.end();) {
    drop_unset(*part, zero_is_unset);
    const bool is_choice = is_one_of(
        part.key(),
        words("maxPerCore min tcpEstablishedTimeout tcpCloseWaitTimeout oomScoreAdj localhostNodePorts masqueradeBit"));
    const bool is_zero = !is_choice && (*part == "0s" || *part == "0" || *part == 0 || *part == false);
    const bool is_unset = part->is_null() || (part->is_string() && part->get<std::string>().empty()) ||
                          *part == Json::object() || (zero_is_unset && is_zero);
    part = is_unset ? value.erase(part) : std::next(part);
  }
}

}  // namespace

Component::Component(Draft& draft, std::string section, const std::string& group)
    : draft_(draft), section_(std::move(section)), place_(group + "/" + section_) {}

void Component::flag(std::string name, const std::string& value, const Field& from) {
  from.take();
  name.erase(0, name.find_first_not_of('-'));
  std::ranges::replace(name, '_', '-');
  if (moves(name, value, from)) return;
  if (const std::string advice = section_ == "apiServer" ? advice_on(name) : ""; !advice.empty()) {
    draft_.ask("it is left out: " + advice, "", from);
  } else if (section_ == "apiServer" && name == "authorization-mode") {
    from.leave("Slipway authorizes by Node and RBAC");
  } else if (is_ours(section_, name)) {
    from.leave(kOurs);
  } else if (!is_known(draft_, section_, name)) {
    from.leave(gone(draft_, "such flag"));
  } else if (section_ == "kubeProxy" && name != "v") {
    from.leave("kube-proxy ignores flags beside its configuration file; use kubeProxy.config");
  } else if (name.ends_with("able-admission-plugins") || name == "admission-control") {
    admission_plugins(name == "admission-control" ? "enable-admission-plugins" : name, value, from);
  } else if (value.starts_with('/') && !draft_.node_files.contains(value) && !contains(name, "cgroup") &&
             !contains(name, "paths") && !name.starts_with("volume")) {
    draft_.ask(
        "it is left out, since it names a path on the old nodes; add the file to a group's `files`, and the flag again",
        "", from);
  } else {
    set(name, value, from);
  }
}

bool Component::moves(const std::string& name, const std::string& value, const Field& from) {
  if (const std::string field = field_for(section_, name); !field.empty()) {
    draft_.put(field, field.ends_with("Prefix") ? Json(value) : typed_scalar(value), from);
  } else if (name == "feature-gates") {
    for (const std::string& gate : words(join(split(value, ','), " ")))
      set_feature_gate(draft_, split(split(gate, '=').front(), ':').back(), split(gate, '=').back(), from);
  } else if (name == "service-cluster-ip-range" || name == "cluster-cidr") {
    set_ranges(draft_, name == "cluster-cidr" ? "podCIDRs" : "serviceCIDRs", split(value, ','), from);
  } else if (name == "proxy-mode") {
    set_proxy_mode(draft_, from, value);
  } else if (name == "oidc-required-claim") {
    draft_.put("/security/oidc/requiredClaims" + step(split(value, '=').front()), value.substr(value.find('=') + 1),
               from);
  } else if (name == "node-labels" && contains(value, "node-role.kubernetes.io/")) {
    Strings kept = split(value, ',');
    std::erase_if(kept, [](const std::string& label) { return contains(label, "node-role.kubernetes.io/"); });
    draft_.ask("a kubelet may not give itself a role; put those labels in its group's `labels`", "", from);
    if (!kept.empty()) set(name, join(kept, ","), from);
  } else if (name == "audit-policy-file" || name == "oidc-ca-file") {
    const std::string place = name == "oidc-ca-file" ? "/security/oidc/caFile" : "/security/audit/policyFile";
    if (draft_.node_files.contains(value)) {
      draft_.put(place, as_block(draft_.node_files.at(value)), from);
    } else {
      draft_.ask("copy this file from a controller, and name it as " + join(split(place.substr(1), '/'), "."), "",
                 from);
    }
  } else {
    return false;
  }
  return true;
}

void Component::admission_plugins(const std::string& name, const std::string& value, const Field& from) {
  const bool enables = name.starts_with("enable");
  const std::string place = place_ + "/extraArgs/" + name;
  // The flag replaces Slipway's own, which must stay in force.
  Strings plugins = words(join(split(dig_text(draft_.spec, place), ','), " "));
  if (enables && plugins.empty()) plugins = {"NodeRestriction"};
  for (const std::string& plugin : words(join(split(value, ','), " "))) {
    if (!is_known(draft_, "admissionPlugins", plugin)) {
      from.changed(gone(draft_, "admission plugin " + spec::printable(plugin)));
    } else if (enables && is_one_of(plugin, {"EventRateLimit", "ImagePolicyWebhook"})) {
      draft_.ask(plugin + " is left out, since it needs an admission config of its own", "", from);
    } else if (enables && plugin == "AlwaysPullImages") {
      draft_.ask(plugin + " is left out, since CoreDNS's image can be pulled only from an assets.imageRepository", "",
                 from);
    } else if (!enables && plugin == "PodSecurity") {
      draft_.put("/security/podSecurity", "privileged");
      from.changed("Pod Security is on, at the level that allows everything");
    } else if (!enables && plugin == "NodeRestriction") {
      from.changed("NodeRestriction stays on");
    } else if (!is_one_of(plugin, plugins)) {
      plugins.push_back(plugin);
    }
  }
  if (plugins.size() <= (enables ? 1 : 0)) return;
  if (!draft_.get(place).is_null()) draft_.at(place) = nullptr;
  draft_.put(place, join(plugins, ","), from);
}

void Component::set(const std::string& name, const std::string& value, const Field& from) {
  const std::string place = place_ + "/extraArgs" + step(name);
  const Json earlier = draft_.get(place);
  if (earlier.is_null()) return void(draft_.put(place, typed_scalar(value), from));
  if (earlier == typed_scalar(value)) return;
  if (!earlier.is_array()) draft_.at(place) = Json::array({earlier});
  draft_.append(place, typed_scalar(value), from);
}

void Component::flags(const Field& from) {
  if (from.is_map()) {
    for (const Field& entry : from.entries()) {
      for (const Field& value : entry.is_list() ? entry.items() : std::vector{entry})
        flag(entry.key(), value.text(), value);
    }
    return;
  }
  const std::vector<Field> items = from.items();
  for (size_t i = 0; i < items.size(); ++i) {
    const Field& item = items[i];
    if (item.is_map()) {
      flag(item["name"].text(), item["value"].text(), item);
      continue;
    }
    const std::string text(trim(item.text()));
    const size_t equals = text.find_first_of("= ");
    const bool takes_next =
        equals == std::string::npos && i + 1 < items.size() && !items[i + 1].peek().starts_with('-');
    if (!text.starts_with('-')) {
      item.leave("it is not a flag");
    } else {
      flag(text.substr(0, equals),
           takes_next                    ? items[++i].text()
           : equals == std::string::npos ? "true"
                                         : text.substr(equals + 1),
           item);
    }
  }
}

void Component::config(const Field& from) {
  static const Strings ours = words(
      "address authentication authorization bindAddress cgroupDriver cgroupRoot clusterCIDR clusterDNS "
      "containerRuntimeEndpoint healthzBindAddress healthzPort hostnameOverride imageServiceEndpoint kubeletCgroups "
      "podCIDR providerID registerNode resolvConf rotateCertificates serverTLSBootstrap staticPodPath systemCgroups "
      "tlsCertFile tlsPrivateKeyFile volumePluginDir");
  for (const Field& entry : from.entries()) {
    const std::string& key = entry.key();
    if (key == "featureGates") {
      for (const Field& gate : entry.entries()) set_feature_gate(draft_, gate.key(), gate.text(), gate);
      continue;
    }
    Json value = {{key, entry.json()}};
    if (key == "clientConnection" && entry["kubeconfig"]) {
      value[key].erase("kubeconfig");
      entry["kubeconfig"].leave(kOurs);
    }
    // In the others' configurations, a zero can be a choice.
    drop_unset(value, section_ == "kubeProxy" || key == "logging" || value[key] == "0s");
    if (key == "evictionHard" && value.empty() && entry.is_map())
      entry.leave("an empty map cannot turn the default thresholds off here; set each to 0%");
    if (key == "apiVersion" || key == "kind" || value.empty()) continue;
    if (key == "mode" && section_ == "kubeProxy") {
      set_proxy_mode(draft_, entry, entry.text());
    } else if (const std::string field = field_for(section_, key); !field.empty()) {
      draft_.put(field, value[key], entry);
    } else if (is_one_of(key, ours)) {
      entry.leave(kOurs);
    } else if (key == "ipvs" || key == "winkernel") {
      entry.leave("kube-proxy runs in its nftables or iptables mode");
    } else {
      draft_.put(place_ + "/config" + step(key), value[key], entry);
    }
  }
}

std::string flag_spelled(const std::string& section, std::string_view field) {
  const std::string wanted = lower(field);
  for (const Json& names : dig(names_table(), "/" + section)) {
    for (const std::string& name : words(names.get<std::string>())) {
      if (join(split(name, '-'), "") == wanted) return name;
    }
  }
  return "";
}

void set_feature_gate(Draft& draft, const std::string& name, const std::string& value, const Field& from) {
  const Json truth = kubernetes_scalar(lower(trim(value)));
  if (!truth.is_boolean()) from.refuse("a feature gate is true or false");
  if (!is_known(draft, "featureGates", name)) {
    from.leave(gone(draft, "feature gate " + spec::printable(name) + " to set"));
  } else if (draft.put("/kubernetes/featureGates" + step(name), truth, from)) {
    from.changed("every component gets the feature gates");
  }
}

void set_proxy_mode(Draft& draft, const Field& from, const std::string& mode) {
  from.take();
  if (mode.empty()) return;
  if (mode == "iptables" || mode == "nftables" || mode == "none")
    return void(draft.put("/network/serviceProxy", mode, from));
  from.changed("kube-proxy runs in its nftables mode");
}

void settle_oidc(Draft& draft) {
  const Json oidc = draft.get("/security/oidc");
  if (oidc.is_null()) return;
  // The flags' defaults are not Slipway's, and the names in role bindings must stay what they are.
  const std::string prefix = dig_text(oidc, "/usernamePrefix");
  const bool is_bare = prefix == "-" || (prefix.empty() && dig_text(oidc, "/usernameClaim") == "email");
  draft.at("/security/oidc/usernamePrefix") = is_bare          ? ""
                                              : prefix.empty() ? dig_text(oidc, "/issuerURL") + "#"
                                                               : prefix;
  if (!oidc.contains("groupsClaim"))
    draft.choose("the source takes no groups from tokens; Slipway takes the claim `groups`, as oidc:NAME",
                 "/security/oidc");
  if (oidc.contains("groupsClaim") && !oidc.contains("groupsPrefix")) draft.at("/security/oidc/groupsPrefix") = "";
}

}  // namespace slipway::importing
