// From a request to its handler, and from an error to a reply.
#include <algorithm>

#include "adapters/http/url.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/log.h"
#include "frontends/server/call.h"
#include "frontends/server/coe/common.h"

namespace slipway::server {
namespace {

const Routes& routes() {
  static const Routes all = [] {
    Routes list;
    for (const auto add :
         {server_routes, cluster_routes, inside_routes, operation_routes, token_routes, coe::root_routes,
          coe::template_routes, coe::cluster_routes, coe::group_routes, coe::certificate_routes, coe::quota_routes})
      std::ranges::copy(add(), std::back_inserter(list));
    return list;
  }();
  return all;
}

Strings segments(std::string_view path) {
  Strings parts = split(path, '/');
  std::erase(parts, "");
  return parts;
}

std::optional<StringMap> match(const Route& route, const Strings& given) {
  const Strings wanted = segments(route.pattern);
  if (wanted.size() != given.size()) return std::nullopt;
  StringMap parts;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].starts_with('{')) {
      parts[wanted[i].substr(1, wanted[i].size() - 2)] = http::unescape(given[i]);
    } else if (wanted[i] != given[i]) {
      return std::nullopt;
    }
  }
  return parts;
}

StringMap query_of(std::string text) {
  std::ranges::replace(text, '+', ' ');
  StringMap query;
  for (const std::string& pair : split(text, '&')) {
    const size_t equals = std::min(pair.find('='), pair.size());
    query[http::unescape(pair.substr(0, equals))] = http::unescape(pair.substr(std::min(equals + 1, pair.size())));
  }
  return query;
}

void authorize(const Caller& caller, Need need) {
  const Rank rank = need == Need::member                                  ? Rank::member
                    : need == Need::admin || need == Need::operator_admin ? Rank::admin
                                                                          : Rank::reader;
  if (need >= Need::operator_reader && !caller.is_operator())
    throw http::Refusal(403, "this is for the server's operator");
  if (caller.rank < rank) throw http::Refusal(403, "this needs the role " + rank_names().at(static_cast<size_t>(rank)));
}

int status_for(ErrorKind kind) {
  if (kind == ErrorKind::invalid) return 400;
  if (kind == ErrorKind::denied) return 403;
  if (kind == ErrorKind::conflict || kind == ErrorKind::locked) return 409;
  return kind == ErrorKind::failed ? 500 : 503;
}

// Magnum's clients read `errors`.
http::Response failure(int status, const std::string& message, const std::string& next, bool for_magnum) {
  const std::string whole = message + (next.empty() ? "" : "; " + next);
  const Json error = {{"request_id", ""}, {"code", status < 500 ? "client" : "server"},
                      {"status", status}, {"title", whole},
                      {"detail", whole},  {"links", Json::array()}};
  http::Response response =
      reply(for_magnum ? Json{{"errors", Json::array({error})}} : Json{{"error", message}, {"next", next}}, status);
  if (status == 401) response.headers["WWW-Authenticate"] = "Bearer";
  if (status == 503) response.headers["Retry-After"] = "5";
  return response;
}

http::Response dispatch(Call& call, Gate& gate, bool for_magnum) {
  if (for_magnum) coe::settle_version(call);
  const Strings given = segments(call.path);
  Strings allowed;
  for (const Route& route : routes()) {
    auto parts = match(route, given);
    if (!parts) continue;
    if (!is_one_of(route.method, allowed)) allowed.emplace_back(route.method);
    if (call.request.method != route.method) continue;
    call.parts = std::move(*parts);
    if (route.need != Need::nobody) authorize(call.caller = gate.identify(call.request), route.need);
    coe::require_version(call, route.since, "this");
    return route.answer(call);
  }
  if (allowed.empty()) throw http::Refusal(404, "there is no such route");
  http::Response response = failure(405, "this route takes " + join(allowed, ", "), "", for_magnum);
  response.headers["Allow"] = join(allowed, ", ");
  return response;
}

}  // namespace

http::Response answer(Service& service, Gate& gate, const http::Request& request) {
  const size_t mark = std::min(request.target.find('?'), request.target.size());
  Call call{service, request, request.target.substr(0, mark),
            query_of(request.target.substr(std::min(mark + 1, request.target.size())))};
  const bool for_magnum = (call.path + "/").starts_with("/v1/");
  http::Response response;
  try {
    response = dispatch(call, gate, for_magnum);
  } catch (const http::Refusal& refused) {
    response = failure(refused.status, refused.what(), "", for_magnum);
  } catch (const Error& error) {
    response = failure(status_for(error.kind()), for_tenants(error), error.next_step(), for_magnum);
    if (response.status == 500) log("{} {}: {}", request.method, url_escape(call.path), error.what());
  } catch (const std::exception& error) {
    log("{} {}: {}", request.method, url_escape(call.path), error.what());
    response = failure(500, "the server has failed; its log says why", "", for_magnum);
  }
  if (for_magnum) coe::add_version_headers(call, response);
  response.headers.insert({{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
  ++service.answers.at(response.status / 100);
  return response;
}

// It is not known which API was meant, so it has both forms.
http::Response refusal(const http::Refusal& refused) {
  http::Response response = failure(refused.status, refused.what(), "", true);
  Json both = {{"error", refused.what()}, {"next", ""}};
  both.update(parse_json(response.body));
  response.body = compact(both) + "\n";
  return response;
}

}  // namespace slipway::server
