#include "core/render/corefile.h"

#include <algorithm>

#include "core/data/embedded.h"

namespace slipway::render {
namespace {

bool is_plugin(const std::string& word) {
  static const Strings plugins = words(
      "acl any auto autopath azure bind bufsize cache cancel chaos clouddns debug dns64 dnssec dnstap erratic errors "
      "etcd file forward geoip grpc header health hosts import k8s_external kubernetes loadbalance local log loop "
      "metadata minimal multisocket nsid pprof prometheus ready reload rewrite root route53 secondary sign template "
      "timeouts tls trace transfer tsig view whoami");
  return is_one_of(word, plugins);
}

struct Extra {
  std::string plugins;  // for our own server block
  std::string servers;
};

// People extend a Corefile in two ways: with a plugin's line, and with a server block for another zone.
Extra sort_extra(std::string_view text) {
  Extra extra;
  int depth = 0;
  bool in_plugin = false;
  for (const std::string& line : split(text, '\n')) {
    const Strings tokens = words(line.substr(0, line.find('#')));
    if (tokens.empty()) continue;
    if (depth == 0 && tokens[0] != "{") in_plugin = is_plugin(tokens[0]);
    (in_plugin ? extra.plugins : extra.servers) += (in_plugin ? "    " : "") + line + "\n";
    depth += static_cast<int>(std::ranges::count(tokens, "{") - std::ranges::count(tokens, "}"));
  }
  return extra;
}

}  // namespace

std::vector<Endpoint> dns_upstreams(const Spec& spec, const Site& site) {
  if (spec.dns.upstreams) return *spec.dns.upstreams;
  std::vector<Endpoint> upstreams;
  for (const IpAddress& resolver : site.resolvers) {
    const bool itself =
        resolver.is_loopback() || resolver.is_unspecified() || resolver == spec.network.dns_service_address();
    if (!itself && of_family(spec.network.pod_cidrs, resolver.family())) upstreams.push_back({resolver, 53});
  }
  return upstreams;
}

std::string corefile(const Spec& spec, const Site& site) {
  if (!spec.dns.corefile.empty()) return spec.dns.corefile;
  Extra extra = sort_extra(spec.dns.extra_corefile);
  const std::vector<Endpoint> upstreams = dns_upstreams(spec, site);
  if (!upstreams.empty()) extra.plugins += "    forward . " + join(as_strings(upstreams), " ") + "\n";
  const std::string text =
      expand(embedded("manifests/core/Corefile"),
             {{"domain", spec.dns.domain}, {"plugins", extra.plugins}, {"servers", extra.servers}});
  return std::string(trim(text)) + "\n";
}

bool uses_plugin(std::string_view corefile, std::string_view plugin) {
  return std::ranges::any_of(split(corefile, '\n'), [&](const std::string& line) {
    const Strings tokens = words(line);
    return !tokens.empty() && tokens[0] == plugin;
  });
}

}  // namespace slipway::render
