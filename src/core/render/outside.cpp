#include "core/render/outside.h"

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "base/toml.h"
#include "core/model/layout.h"
#include "core/render/draft.h"

namespace slipway::render {
namespace {

// A kubelet looks under its home folder, after /var/lib/kubelet/config.json, which is left to the operator.
std::string kubelet_home() { return layout::config_file("kubelet-home"); }
std::string credentials_file() { return kubelet_home() + "/.docker/config.json"; }

std::string toml_text(const std::string& text) { return compact(Json(text)); }

std::string hosts_toml(const Registry& registry, const std::string& folder) {
  const std::string trust = registry.ca_file ? "ca = " + toml_text(folder + "/ca.crt") + "\n" : "";
  std::string text = (registry.plain_http ? "server = " + toml_text("http://" + registry.host) + "\n" : "") + trust;
  for (const std::string& mirror : registry.mirrors) {
    text += fmt::format("\n[host.{}]\ncapabilities = [\"pull\", \"resolve\"]\n{}{}", toml_text(mirror), trust,
                        contains(mirror, "/v2/") ? "override_path = true\n" : "");
  }
  return text;
}

// Secrets are not in a config, so a file of their stamps is what restarts the component that reads them.
void restart_with(const Draft& draft, ComponentDraft& component, const std::string& file, const Strings& secrets) {
  std::string stamps;
  for (const std::string& name : secrets) {
    const auto stamp = draft.cluster.secret_stamps.find(name);
    stamps += name + " " + (stamp == draft.cluster.secret_stamps.end() ? "" : stamp->second) + "\n";
  }
  component.file(file, stamps);
}

}  // namespace

Secret proxy_url(const HttpProxySpec& proxy, const Secret& secret) {
  if (proxy.secret.empty()) return Secret(proxy.url);
  std::string server = proxy.url.substr(proxy.url.find("//") + 2);
  std::string user;
  std::string password = secret.reveal();
  if (const size_t at = server.rfind('@'); at != std::string::npos) {
    user = server.substr(0, at);
    server.erase(0, at + 1);
  } else if (const size_t colon = password.find(':'); colon != std::string::npos) {
    user = url_escape(password.substr(0, colon));
    password.erase(0, colon + 1);
  } else {
    throw Error(ErrorKind::invalid, "the secret {} is not USER:PASSWORD, and httpProxy.url names no user", proxy.secret)
        .next("set it again, or write the URL as http://USER@HOST:PORT");
  }
  return Secret(fmt::format("http://{}:{}@{}", user, url_escape(password), server));
}

Strings no_proxy(const Spec& spec, const Traits& traits) {
  Strings entries = {"localhost", "127.0.0.0/8", "::1", ".svc", "." + spec.dns.domain};
  for (const Strings& more : {as_strings(spec.network.pod_cidrs), as_strings(spec.network.service_cidrs),
                              as_strings(spec.provider.ssh.node_cidrs), as_strings(traits.subnets),
                              Strings{endpoint_host(spec.api)}, spec.http_proxy.no_proxy}) {
    for (const std::string& entry : more) {
      if (!entry.empty() && !is_one_of(entry, entries)) entries.push_back(entry);
    }
  }
  for (const Cidr& shared : spec.api.virtual_ip.addresses) entries.push_back(shared.address.str());
  return entries;
}

std::vector<SecretFile> outside_secrets(const Spec& spec, const std::function<Secret(const std::string&)>& secret) {
  std::vector<SecretFile> files;
  if (const HttpProxySpec& proxy = spec.http_proxy; !proxy.url.empty()) {
    const Secret url = proxy_url(proxy, proxy.secret.empty() ? Secret() : secret(proxy.secret));
    files.push_back(
        {layout::kProxyEnvironment, Secret(fmt::format("HTTP_PROXY={0}\nHTTPS_PROXY={0}\n", url.reveal()))});
  }
  Json logins;
  for (const Registry& registry : spec.registries) {
    if (registry.secret.empty()) continue;
    const Secret login = secret(registry.secret);
    if (!contains(login.reveal(), ":")) {
      throw Error(ErrorKind::invalid, "the secret {}, for the registry {}, is not USER:PASSWORD", registry.secret,
                  registry.host)
          .next("`slipway secret set " + registry.secret + "` replaces it");
    }
    // The only name under which a kubelet offers credentials for an image that names no registry.
    const std::string host = registry.host == "docker.io" ? "https://index.docker.io/v1/" : registry.host;
    for (const std::string& name : {registry.host, host}) logins["auths"][name]["auth"] = to_base64(login.reveal());
  }
  if (!logins.is_null()) files.push_back({credentials_file(), Secret(compact(logins))});
  return files;
}

SecretFile backup_credentials(const BackupSpec& backup, const Secret& secret) {
  const Strings parts = split(trim(secret.reveal()), ':');
  if (parts.size() < 2 || parts[0].empty() || parts[1].empty()) {
    throw Error(ErrorKind::invalid, "the secret {}, for the backups' bucket, is not KEY_ID:SECRET_KEY", backup.secret)
        .next("`slipway secret set " + backup.secret + "` replaces it");
  }
  return {layout::kBackupCredentials, secret};
}

bool is_outside_secret(const std::string& path) {
  return path == layout::kProxyEnvironment || path == credentials_file() || path == layout::kBackupCredentials;
}

void trust_authorities(const Spec& spec, ComponentDraft& component) {
  if (spec.trusted_cas.empty()) return;
  component.file("trusted/authorities.pem", trusted_authorities(spec));
  // Go reads these folders as well as the host's bundle.
  component.variable("SSL_CERT_DIR", layout::config_file("trusted") + ":/etc/ssl/certs:/etc/pki/tls/certs");
}

std::string reach_registries(Draft& draft, ComponentDraft& containerd, const std::string& config) {
  const Spec& spec = draft.spec;
  trust_authorities(spec, containerd);
  if (!spec.http_proxy.url.empty()) {
    containerd.variable("NO_PROXY", join(no_proxy(spec, draft.config.node.traits), ","));
    containerd.variables_from(layout::kProxyEnvironment);
    containerd.file("proxy.url", spec.http_proxy.url + "\n");
    if (!spec.http_proxy.secret.empty()) restart_with(draft, containerd, "proxy.stamp", {spec.http_proxy.secret});
  }
  if (spec.registries.empty()) return config;
  // containerd reads these at each pull.
  const std::string root = layout::config_file("registries");
  for (const Registry& registry : spec.registries) {
    const std::string folder = root + "/" + registry.host;
    draft.config.files.push_back({folder + "/hosts.toml", hosts_toml(registry, folder)});
    if (registry.ca_file) draft.config.files.push_back({folder + "/ca.crt", registry.ca_file->content});
  }
  return merge_toml(config, "[plugins.\"io.containerd.grpc.v1.cri\".registry]\nconfig_path = " + toml_text(root));
}

void offer_credentials(const Draft& draft, ComponentDraft& kubelet) {
  Strings secrets;
  std::string hosts;
  for (const Registry& registry : draft.spec.registries) {
    if (registry.secret.empty()) continue;
    secrets.push_back(registry.secret);
    hosts += registry.host + "\n";
  }
  if (secrets.empty()) return;
  kubelet.variable("HOME", kubelet_home());
  kubelet.file("registries.hosts", hosts);
  restart_with(draft, kubelet, "registries.stamp", secrets);
}

}  // namespace slipway::render
