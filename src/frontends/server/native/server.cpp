// What concerns the server itself: its health, its metrics, its API's description and its console.
#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/yaml.h"
#include "core/data/embedded.h"
#include "frontends/server/coe/common.h"
#include "frontends/server/native/views.h"

namespace slipway::server {
namespace {

http::Response console_file(const std::string& name) {
  static const StringMap types = {
      {"html", "text/html"}, {"css", "text/css"}, {"js", "text/javascript"}, {"svg", "image/svg+xml"}};
  if (!is_one_of(name, embedded_names("web/console/"))) throw http::Refusal(404, "the console has no such file");
  return {.body = std::string(embedded("web/console/" + name)),
          .headers = {{"Content-Security-Policy",
                       "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
                       "base-uri 'none'; "
                       "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
                      {"Referrer-Policy", "no-referrer"}},
          .content_type = types.at(split(name, '.').back()) + "; charset=utf-8"};
}

// OpenStack's clients look here for the versions.
http::Response root(Call& call) {
  const StringMap& headers = call.request.headers;
  return headers.contains("accept") && contains(headers.at("accept"), "text/html") ? console_file("index.html")
                                                                                   : coe::versions(call);
}

// Anyone may ask, so it names the work that fails and not the cause.
http::Response health(Call& call) {
  Strings failing;
  for (const std::string& problem : call.service.problems()) failing.push_back(split(problem, ':').front());
  return reply({{"healthy", failing.empty()}, {"failing", failing}}, failing.empty() ? 200 : 503);
}

http::Response metrics(Call& call) {
  std::string text;
  const auto family = [&](std::string_view name, std::string_view type, std::string_view help,
                          const std::map<std::string, int64_t>& values) {
    text += fmt::format("# HELP slipway_server_{0} {1}\n# TYPE slipway_server_{0} {2}\n", name, help, type);
    for (const auto& [labels, value] : values) text += fmt::format("slipway_server_{}{} {}\n", name, labels, value);
  };
  std::map<std::string, int64_t> clusters;
  std::map<std::string, int64_t> faulty;
  int64_t nodes = 0;
  int64_t held = 0;
  int64_t active = 0;
  for (const EntryPtr& entry : call.clusters()) {
    const Health seen = entry->health->get();
    ++clusters[fmt::format(R"({{state="{}",health="{}"}})", state_of(*entry), seen.state)];
    std::set<std::string_view> subjects;
    for (const care::Finding& finding : seen.verdict->findings) {
      if (finding.is_fault()) subjects.insert(care::subject_name(finding.subject));
    }
    for (const std::string_view subject : subjects) ++faulty[fmt::format(R"({{subject="{}"}})", subject)];
    nodes += entry->size();
    held += seen.holds.empty() ? 0 : 1;
    active += entry->tenancy.active() != nullptr ? 1 : 0;
  }
  std::map<std::string, int64_t> ended;
  for (const auto& [key, count] : call.service.runner.tally())
    ended[fmt::format(R"({{kind="{}",state="{}"}})", words(key)[0], words(key)[1])] = count;
  std::map<std::string, int64_t> answers;
  for (const int digit : {2, 4, 5}) answers[fmt::format(R"({{code="{}xx"}})", digit)] = call.service.answers.at(digit);
  family("clusters", "gauge", "Clusters in the store.", clusters);
  family("clusters_faulty", "gauge", "Clusters that have a fault, by its subject.", faulty);
  family("nodes", "gauge", "Nodes that they are to have.", {{"", nodes}});
  family("clusters_held", "gauge", "Clusters where some healing or scaling is held back.", {{"", held}});
  family("operations_active", "gauge", "Operations that are queued or running, on any server.", {{"", active}});
  family("operations_total", "counter", "Operations that this server has ended.", ended);
  family("requests_total", "counter", "Requests that this server has answered.", answers);
  return {.body = text, .content_type = "text/plain; version=0.0.4"};
}

http::Response description(Call&) {
  static const std::string text = pretty(parse_yaml(embedded("web/openapi.yaml")).at(0));
  return {200, text};
}

http::Response whoami(Call& call) {
  const Config& config = call.service.config;
  return reply({{"user", call.caller.user},
                {"project", call.caller.project},
                {"role", rank_names().at(static_cast<size_t>(call.caller.rank))},
                {"version", slipway_version()},
                {"provider", config.magnum.provider},
                {"kubernetes", dig_text(config.cluster, "/kubernetes/version")},
                {"pools", config.pools}});
}

}  // namespace

Routes server_routes() {
  return {{"GET", "/", Need::nobody, root},
          {"GET", "/console/{file}", Need::nobody, [](Call& call) { return console_file(call.parts.at("file")); }},
          {"GET", "/healthz", Need::nobody, health},
          {"GET", "/metrics", Need::operator_reader, metrics},
          {"GET", "/api/v1/openapi.json", Need::nobody, description},
          {"GET", "/api/v1/whoami", Need::reader, whoami}};
}

}  // namespace slipway::server
