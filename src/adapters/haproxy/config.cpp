#include "adapters/haproxy/config.h"

#include <fmt/core.h>

#include "core/data/embedded.h"

namespace slipway::haproxy {
namespace {

std::string milliseconds(Duration duration) { return fmt::format("{}ms", duration.count()); }

std::string server_lines(const Frontend& frontend, Pool pool) {
  Strings lines;
  for (const Endpoint& server : frontend.backends) {
    lines.push_back(fmt::format("  server {} {}", server_name(server), server_settings(frontend, pool, server)));
  }
  return join(lines, "\n");
}

}  // namespace

std::string backend_name(const Frontend& frontend, Pool pool) {
  return pool == Pool::checked ? frontend.name : frontend.name + ".any";
}

std::string server_name(const Endpoint& server) { return fmt::format("{}_{}", server.address.str(), server.port); }

std::string server_settings(const Frontend& frontend, Pool pool, const Endpoint& server) {
  std::string text = server.str();
  if (pool == Pool::any) return text;
  // HAProxy gives a check's TLS handshake no longer than `inter`, so two misses in a row take about 1.2 s from the
  // moment that a server freezes.
  const HealthCheck& check = frontend.check;
  const bool backup = frontend.preferred && server != *frontend.preferred;
  text += fmt::format(" check inter {0} downinter {0} fastinter 20ms fall 2 rise 2",
                      milliseconds(backup ? 4 * check.interval : check.interval));
  // Clients verify the server themselves. HAProxy could take a new authority only by closing every connection.
  if (!check.path.empty()) text += " check-ssl verify none";
  if (!check.certificate_file.empty()) text += " crt " + check.certificate_file;
  if (check.tls12) text += " force-tlsv12";
  if (backup) text += " backup";
  return text;
}

std::string config_text(const ProxyConfig& config, const Paths& paths) {
  std::string text =
      expand(embedded("manifests/node/haproxy.cfg"), {{"maxConnections", std::to_string(config.limits.max_connections)},
                                                      {"socket", paths.socket},
                                                      {"events", paths.events},
                                                      {"connectTimeout", milliseconds(config.limits.connect_timeout)},
                                                      {"idleTimeout", milliseconds(config.limits.idle_timeout)}});
  for (const Frontend& frontend : config.frontends) {
    const std::string& path = frontend.check.path;
    text += expand(
        embedded("manifests/node/haproxy-frontend.cfg"),
        {{"name", frontend.name},
         {"binds", "  bind " + join(frontend.binds, "\n  bind ")},
         {"check", path.empty() ? "" : expand(embedded("manifests/node/haproxy-https-check.cfg"), {{"path", path}})},
         {"checkedServers", server_lines(frontend, Pool::checked)},
         {"servers", server_lines(frontend, Pool::any)}});
  }
  return text;
}

}  // namespace slipway::haproxy
