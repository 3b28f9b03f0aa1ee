// Whom an apiserver believes, beyond its certificates: an OpenID Connect issuer, and webhooks.
#include "base/encoding.h"
#include "base/json.h"
#include "core/model/layout.h"
#include "core/render/draft.h"
#include "core/render/template.h"

namespace slipway::render {
namespace {

FreeForm issuer(const OidcSpec& oidc) {
  Json rules = Json::array();
  for (const auto& [claim, value] : oidc.required_claims) rules.push_back({{"claim", claim}, {"requiredValue", value}});
  const Json values = {{"url", oidc.issuer_url},
                       {"audience", oidc.client_id},
                       {"authority", oidc.ca_file ? oidc.ca_file->content : ""},
                       {"userClaim", oidc.username_claim},
                       {"userPrefix", oidc.username_prefix},
                       {"groupsClaim", oidc.groups_claim},
                       {"groupsPrefix", oidc.groups_prefix},
                       {"claimRules", rules}};
  return {compact(fill("node/authentication-oidc.yaml", values).at(0))};
}

std::string webhook_file(ComponentDraft& api, const std::string& name, const WebhookSpec& webhook) {
  if (webhook.cluster_ca) {
    const Json values = {{"server", webhook.url}, {"authority", ""}};
    const Json cluster = {{"server", webhook.url},
                          {"certificate-authority", layout::authority(authority::kKubernetes)}};
    const Json overlay = {{"clusters", Json::array({{{"name", "default"}, {"cluster", cluster}}})}};
    return api.file(name + "-webhook.kubeconfig", config_text("webhook.yaml", values, {{compact(overlay)}}));
  }
  const Json values = {{"server", webhook.url},
                       {"authority", to_base64(webhook.ca_file ? webhook.ca_file->content : "")}};
  return api.file(name + "-webhook.kubeconfig", config_text("webhook.yaml", values));
}

}  // namespace

void add_identity(const Spec& spec, ComponentDraft& apiserver) {
  const SecuritySpec& security = spec.security;
  std::vector<FreeForm> issuers;
  if (!security.oidc.issuer_url.empty()) issuers.push_back(issuer(security.oidc));
  apiserver
      .flag("authentication-config",
            apiserver.file("authentication.yaml", config_text("authentication.yaml", {}, issuers)))
      .flag("enable-bootstrap-token-auth", "true")
      .flag("authorization-mode", "Node,RBAC");
  if (const WebhookSpec& webhook = security.authentication_webhook; !webhook.url.empty()) {
    apiserver.flag("authentication-token-webhook-config-file", webhook_file(apiserver, "authentication", webhook))
        .flag("authentication-token-webhook-version", webhook.version)
        .flag("authentication-token-webhook-cache-ttl", format_duration(webhook.cache_ttl));
  }
  // It comes last, so that the cluster's own parts work while it is down.
  if (const WebhookSpec& webhook = security.authorization_webhook; !webhook.url.empty()) {
    apiserver.flag("authorization-mode", "Node,RBAC,Webhook")
        .flag("authorization-webhook-config-file", webhook_file(apiserver, "authorization", webhook))
        .flag("authorization-webhook-version", webhook.version)
        .flag("authorization-webhook-cache-authorized-ttl", format_duration(webhook.cache_ttl))
        .flag("authorization-webhook-cache-unauthorized-ttl",
              format_duration(std::min<Duration>(webhook.cache_ttl, 30s)));
  }
  trust_authorities(spec, apiserver);
}

}  // namespace slipway::render
