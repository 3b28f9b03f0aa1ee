#include "core/spec/outside_fields.h"

#include <filesystem>
#include "base/error.h"
#include "core/model/layout.h"
#include "core/spec/findings.h"
#include "core/spec/names.h"
#include "core/spec/types.h"

namespace slipway::spec {
namespace {

std::string proxy_url(const std::string& typed) {
  const std::string scheme = "http://";
  if (!typed.starts_with(scheme))
    throw Error(ErrorKind::invalid, "{} is not a proxy's URL; write http://HOST:PORT, which carries https too",
                in_quotes(typed));
  const std::string server = typed.substr(scheme.size(), typed.find_last_not_of('/') + 1 - scheme.size());
  const size_t at = server.rfind('@');
  const std::string user = at == std::string::npos ? "" : server.substr(0, at + 1);
  if (user.find_first_of(": \t\n") != std::string::npos) {
    throw Error(ErrorKind::invalid,
                "this URL holds a password; store it with `slipway secret set`, and name that under credentials");
  }
  return scheme + user + canonical_host_and_port(server.substr(user.size()));
}

Binding proxy_exception(std::string& value) {
  return checked_text(value, "text", [](const std::string& typed) {
    std::string entry = lower(trim(typed));
    if (entry == "*" || Cidr::parse(entry) || IpAddress::parse(entry)) return entry;
    if (entry.starts_with("*.")) entry.erase(0, 1);
    return entry.starts_with('.') ? "." + canonical_host_and_port(entry.substr(1)) : canonical_host_and_port(entry);
  });
}

// The bucket's address is read in full where it is used. This is enough to catch a slip before anything is applied.
std::string backup_location(const std::string& typed) {
  std::string text(trim(typed));
  if (text.starts_with('/')) {
    text = std::filesystem::path(text + "/").lexically_normal().parent_path();
    for (const std::string& own : {layout::kEtcdData, layout::kScratch, layout::kSnapshots, layout::kAssets,
                                   layout::kConfig, layout::kLogs, layout::kKubeletRoot, std::string("/run")}) {
      if ((text + "/").starts_with(own + "/"))
        throw Error(ErrorKind::invalid, "backups would not last in {}; choose a folder outside it", own);
    }
    return text;
  }
  if (contains(split(text, '?').front(), "@"))
    throw Error(ErrorKind::invalid, "this URL holds credentials; store them with `slipway secret set`, and name that");
  if (!text.starts_with("s3://") || text.size() == 5 || !std::isalnum(static_cast<unsigned char>(text[5]))) {
    throw Error(ErrorKind::invalid,
                "{} is neither a folder on the controllers, such as /srv/backups, nor s3://BUCKET/PREFIX",
                in_quotes(typed));
  }
  return text;
}

// Written out only when it is true.
Binding flag(bool& value) {
  Binding binding = boolean(value);
  binding.is_set = [&value] { return value; };
  return binding;
}

Binding word(std::string& value) {
  return checked_text(value, "text", [](const std::string& typed) {
    if (trim(typed).empty()) throw Error(ErrorKind::invalid, "it has no value; write one");
    return typed;
  });
}

}  // namespace

Binding credentials(std::string& secret) {
  const auto name = [](const std::string& typed) { return canonical_name("secret name", typed); };
  return keyed_by(secret, Section().add("secret", checked_text(secret, "name", name),
                                        "The name that `slipway secret set` was given.", kRequired));
}

Binding image_repository(std::string& value) {
  return checked_text(value, "host[:port][/path]", [](const std::string& typed) {
    const std::string whole(trim(typed));
    Strings parts = split(whole.substr(0, whole.find_last_not_of('/') + 1), '/');
    bool valid = parts.front().find_first_of(".:") != std::string::npos || parts.front() == "localhost";
    for (size_t i = 1; i < parts.size(); ++i)
      valid = valid && !parts[i].empty() &&
              parts[i].find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos;
    if (!valid) {
      throw Error(
          ErrorKind::invalid,
          "{} is not a repository; write one such as registry.example.com:5000/k8s, in lower case and with no scheme",
          in_quotes(typed));
    }
    parts.front() = canonical_host_and_port(parts.front());
    return join(parts, "/");
  });
}

Binding registry(Registry& spec) {
  return Section()
      .add("host", host_and_port(spec.host), "The registry, as images' names have it.", kRequired)
      .add("mirrors", list(spec.mirrors, plain_url), "Tried in turn, before the registry itself.")
      .add("caFile", certificates_file(spec.ca_file), "PEM certificates to trust for it and its mirrors.")
      .add("plainHTTP", boolean(spec.plain_http), "The registry itself has no TLS.")
      .add("credentials", credentials(spec.secret), "A secret that holds USER:PASSWORD, for it and its mirrors.");
}

Binding http_proxy(HttpProxySpec& spec) {
  return keyed_by(spec.url, Section()
                                .add("url", checked_text(spec.url, "URL", proxy_url),
                                     "http://HOST:PORT, or http://USER@HOST:PORT.", kRequired)
                                .add("noProxy", list(spec.no_proxy, proxy_exception),
                                     "Further hosts, domains and ranges to reach directly.")
                                .add("credentials", credentials(spec.secret),
                                     "A secret that holds the password of the URL's user, or else USER:PASSWORD.")
                                .add("nodesOnly", flag(spec.nodes_only), "Slipway's own downloads do not use it."));
}

Binding backup(BackupSpec& spec) {
  Binding every = duration(spec.every, 10s, 24h * 366);
  every.type += ", or never";
  every.pattern = "^never$|" + every.pattern;
  every.get = [&spec] { return spec.every == 0s ? "never" : format_duration(spec.every); };
  every.set = [&spec, set = every.set](const std::string& typed) {
    if (lower(trim(typed)) != "never") return set(typed);
    spec.every = 0s;
  };
  return Section()
      .add("every", std::move(every), "The time between scheduled backups.")
      .add("keep", integer(spec.keep, 1, 100'000),
           "How many of the newest scheduled backups stay. So does the last of each of seven earlier days.")
      .add("to", checked_text(spec.to, "path or URL", backup_location),
           "A folder on each controller, or `s3://BUCKET/PREFIX?region=REGION&endpoint=URL`.")
      .add("credentials", credentials(spec.secret), "For a bucket: a secret that holds KEY_ID:SECRET_KEY.");
}

Binding oidc(OidcSpec& spec) {
  return keyed_by(spec.issuer_url,
                  Section()
                      .add("issuerURL", https_url(spec.issuer_url), "Exactly as its tokens' `iss` has it.", kRequired)
                      .add("clientID", word(spec.client_id), "The audience that a token must have.", kRequired)
                      .add("caFile", certificates_file(spec.ca_file),
                           "PEM certificates to trust for it, in place of the usual ones.")
                      .add("usernameClaim", word(spec.username_claim), "The claim that names the user.")
                      .add("usernamePrefix", harmless_text(spec.username_prefix), "Goes before each user's name.")
                      .add("groupsClaim", word(spec.groups_claim), "The claim that lists the user's groups.")
                      .add("groupsPrefix", harmless_text(spec.groups_prefix), "Goes before each group's name.")
                      .add("requiredClaims",
                           map(
                               spec.required_claims, [](const std::string&) {}, text),
                           "Claims that must have these values."));
}

Binding webhook(WebhookSpec& spec) {
  return keyed_by(spec.url,
                  Section()
                      .add("url", https_url(spec.url), "Where the apiservers send their reviews.", kRequired)
                      .add("caFile", certificates_file(spec.ca_file),
                           "PEM certificates to trust for it, in place of the usual ones.")
                      .add("clusterCA", flag(spec.cluster_ca), "In place of `caFile`: trust the cluster's own CA.")
                      .add("reviewVersion", choice(spec.version, {"v1", "v1beta1"}), "The version of the reviews.")
                      .add("cacheTTL", duration(spec.cache_ttl, 0s, 24h), "How long an answer is remembered."));
}

}  // namespace slipway::spec
