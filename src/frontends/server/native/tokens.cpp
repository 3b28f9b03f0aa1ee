// /api/v1/tokens: a project's admins look after its static tokens.
#include <algorithm>

#include "base/error.h"
#include "frontends/server/call.h"

namespace slipway::server {
namespace {

http::Response list(Call& call) {
  Json tokens = Json::array();
  for (const auto& [id, token] : list_tokens(call.service.documents)) {
    if (call.caller.sees(token.project)) tokens.push_back(token_json(id, token));
  }
  return reply({{"tokens", tokens}});
}

http::Response create(Call& call) {
  const Json body = call.body("name role project ttl");
  const std::string project = text_in(body, "project", call.caller.project);
  if (!call.caller.sees(project)) throw Error(ErrorKind::denied, "a token can be made only for your own project");
  const auto rank = std::ranges::find(rank_names(), text_in(body, "role", "member"));
  if (rank == rank_names().end()) throw Error(ErrorKind::invalid, "role is one of {}", join(rank_names(), ", "));
  const Duration lifetime = duration_in(body, "ttl", kTokenLifetime, 24h * 3650);
  const NewToken made = create_token(call.service.documents, project, static_cast<Rank>(rank - rank_names().begin()),
                                     text_in(body, "name"), lifetime);
  Json token = token_json(made.id, made.token);
  token["token"] = made.text.reveal();
  return reply(token, 201);
}

http::Response revoke(Call& call) {
  const std::string& id = call.parts.at("token");
  const auto token = is_dns_label(id) ? call.service.documents.get<Token>("tokens/" + id) : std::nullopt;
  if (!token || !call.caller.sees(token->project)) throw http::Refusal(404, "there is no such token");
  revoke_token(call.service.root, id);
  return no_content();
}

}  // namespace

Routes token_routes() {
  return {{"GET", "/api/v1/tokens", Need::admin, list},
          {"POST", "/api/v1/tokens", Need::admin, create},
          {"DELETE", "/api/v1/tokens/{token}", Need::admin, revoke}};
}

}  // namespace slipway::server
