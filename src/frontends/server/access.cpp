#include "frontends/server/access.h"

#include <algorithm>

#include "adapters/http/outbound.h"
#include "adapters/http/url.h"
#include "app/access/issued.h"
#include "base/encoding.h"
#include "base/error.h"
#include "frontends/server/silence.h"

namespace slipway::server {
namespace {

// How long a token that has been revoked may still work.
constexpr Duration kOwnMemory = 2s;
constexpr Duration kKeystoneMemory = 30s;
// Keystone does not say when it takes a role away, so its users' kubeconfigs are short-lived.
constexpr Duration kKeystoneGrant = 8h;
constexpr size_t kMostRemembered = 10'000;
constexpr size_t kMostTokens = 1000;
const std::string kPrefix = "slw_";

std::string token_in(const http::Request& request) {
  if (request.headers.contains("x-auth-token")) return std::string(trim(request.headers.at("x-auth-token")));
  const Strings parts =
      request.headers.contains("authorization") ? words(request.headers.at("authorization")) : Strings{};
  return parts.size() == 2 && lower(parts[0]) == "bearer" ? parts[1] : "";
}

}  // namespace

Strings project_names(store::Documents& documents) {
  Strings names = {kOperatorProject};
  for (const auto& [name, version] : documents.versions("projects")) names.push_back(name);
  return names;
}

void create_project(store::Documents& documents, const std::string& name) {
  documents.change<Project>("projects/" + name, [&](std::optional<Project>& project) {
    if (project || name == kOperatorProject) throw Error(ErrorKind::invalid, "project {} exists", name);
    project = Project{timestamp()};
  });
}

void remove_project(store::Documents& documents, const std::string& name) {
  if (name == kOperatorProject) throw Error(ErrorKind::invalid, "project {} is always there", name);
  if (!documents.read("projects/" + name)) throw Error(ErrorKind::invalid, "there is no project {}", name);
  const StringMap recorded = documents.cluster_versions();
  for (const auto& [key, version] : documents.versions("clusters")) {
    const auto tenancy = documents.get<Tenancy>("clusters/" + key);
    if (tenancy && tenancy->project == name && (recorded.contains(key) || tenancy->cluster_id.empty()))
      throw Error(ErrorKind::invalid, "project {} still has the cluster {}", name, tenancy->name)
          .next("delete its clusters first");
  }
  for (const auto& [id, token] : list_tokens(documents)) {
    if (token.project == name) documents.discard("tokens/" + id);
  }
  // A later project of that name is not to inherit them.
  for (const auto& [id, version] : documents.versions("templates")) {
    const auto found = documents.get<Template>("templates/" + id);
    if (found && dig_text(parse_json(found->fields), "/project_id") == name)
      throw Error(ErrorKind::invalid, "project {} has no tokens now, but still has the cluster template {}", name, id)
          .next("delete that first");
  }
  for (const auto& [id, version] : documents.versions("operations")) {
    if (const auto log = documents.get<OperationLog>("operations/" + id); log && log->project == name)
      documents.discard("operations/" + id);
  }
  documents.edit("projects/" + name, [](store::Documents::Text& text) { text.reset(); });
}

NewToken create_token(store::Documents& documents, const std::string& project, Rank rank, const std::string& name,
                      Duration lifetime) {
  if (name.size() > 100 || std::ranges::any_of(name, [](unsigned char c) { return std::iscntrl(c) != 0; }))
    throw Error(ErrorKind::invalid, "a token's name is one line of at most 100 bytes");
  if (!is_dns_label(project) || (project != kOperatorProject && !documents.read("projects/" + project)))
    throw Error(ErrorKind::invalid, "the store has no project {}", project)
        .next("`slipway access project create` makes one");
  if (std::ranges::count(list_tokens(documents), project, [](const auto& other) { return other.second.project; }) >=
      std::ptrdiff_t{kMostTokens})
    throw Error(ErrorKind::invalid, "a project has at most {} tokens", kMostTokens).next("revoke some");
  NewToken made{to_hex(random_bytes(6))};
  made.text = Secret(fmt::format("{}{}_{}", kPrefix, made.id, to_hex(random_bytes(32))));
  made.token = {sha256_hex(made.text.reveal()),           project,     rank,
                name.empty() ? "token-" + made.id : name, timestamp(), short_timestamp(WallClock::now() + lifetime)};
  documents.change<Token>("tokens/" + made.id, [&](std::optional<Token>& token) { token = made.token; });
  return made;
}

void revoke_token(const store::Location& root, const std::string& id) {
  Silence progress;
  const auto documents = store::open_documents(root);
  // Before, so that a crash loses none of them; and after, for any that it got meanwhile.
  app::record_end_of_token(*documents, id, progress);
  documents->discard("tokens/" + id);
  app::revoke_kubeconfigs_of_token(root, id, progress);
}

std::map<std::string, Token> list_tokens(store::Documents& documents) {
  std::map<std::string, Token> tokens;
  for (const auto& [id, version] : documents.versions("tokens")) {
    if (auto token = documents.get<Token>("tokens/" + id)) tokens[id] = std::move(*token);
  }
  return tokens;
}

Json token_json(const std::string& id, const Token& token) {
  return {{"id", id},
          {"name", token.name},
          {"project", token.project},
          {"role", rank_names().at(static_cast<size_t>(token.rank))},
          {"created", token.created},
          {"expires", token.expires.empty() ? Json() : Json(token.expires)}};
}

Gate::Gate(const Config& config, store::Documents& documents, const std::optional<Secret>& admin_token)
    : config_(config), documents_(documents), admin_hash_(admin_token ? sha256_hex(admin_token->reveal()) : "") {
  if (config.keystone_url.empty()) return;
  const http::Url url = http::parse_url(config.keystone_url);
  http::Server server{url.host, url.port, std::nullopt,
                      [url](const Deadline&) { return http::connect_to(url, {}, 10s); }};
  if (url.tls) server.tls = http::TlsContext::client({config.keystone_ca ? config.keystone_ca->content : ""});
  keystone_ = std::make_unique<http::Client>(std::move(server));
}

// Only hashes are compared, so the time that it takes tells nothing of a token.
std::optional<Caller> Gate::from_store(const std::string& text) {
  const Strings parts = split(text, '_');
  const auto token =
      parts.size() == 3 && is_dns_label(parts[1]) ? documents_.get<Token>("tokens/" + parts[1]) : std::nullopt;
  if (!token || token->hash != sha256_hex(text)) return std::nullopt;
  if (!token->expires.empty() && token->expires <= timestamp())
    throw http::Refusal(401, "the token expired at " + token->expires);
  return Caller{token->name, token->project, token->rank, parts[1], parse_timestamp(token->expires)};
}

// A token may validate itself, so the server needs no account there.
std::optional<Caller> Gate::from_keystone(const std::string& text) {
  http::Response response;
  try {
    response = keystone_->send({.target = http::parse_url(config_.keystone_url).target + "/auth/tokens?nocatalog",
                                .headers = {{"X-Auth-Token", text}, {"X-Subject-Token", text}}},
                               15s);
  } catch (const Error& error) {
    throw http::Refusal(503, fmt::format("Keystone cannot be asked about the token: {}", error.what()));
  }
  if (response.status >= 400 && response.status <= 404) return std::nullopt;
  if (!response.ok()) throw http::Refusal(503, fmt::format("Keystone answers with status {}", response.status));
  const Json token = dig(parse_json(response.body), "/token");
  const std::string project = dig_text(token, "/project/id");
  if (project.empty() || project == kOperatorProject) throw http::Refusal(403, "the token is not scoped to a project");
  std::optional<Rank> best;
  for (const Json& role : dig(token, "/roles")) {
    const std::string name = lower(dig_text(role, "/name"));
    const auto found = std::ranges::find(rank_names(), name == "_member_" ? "member" : name);
    if (found != rank_names().end())
      best = std::max(best.value_or(Rank::reader), static_cast<Rank>(found - rank_names().begin()));
  }
  if (!best) throw http::Refusal(403, "the token has none of the roles reader, member and admin");
  return Caller{dig_text(token, "/user/id"), project == config_.operator_project ? kOperatorProject : project, *best,
                "", WallClock::now() + kKeystoneGrant};
}

Caller Gate::identify(const http::Request& request) {
  const std::string text = token_in(request);
  if (text.empty())
    throw http::Refusal(401, "this needs a token, as Authorization: Bearer TOKEN or X-Auth-Token: TOKEN");
  const std::string hash = sha256_hex(text);
  if (hash == admin_hash_) return {"admin", kOperatorProject, Rank::admin};
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = known_.find(hash); found != known_.end() && !found->second.second.passed())
      return found->second.first;
  }
  const bool is_own = text.starts_with(kPrefix) || !keystone_;
  const std::optional<Caller> caller = is_own ? from_store(text) : from_keystone(text);
  if (!caller) throw http::Refusal(401, "the token is not valid");
  const std::scoped_lock lock(mutex_);
  if (known_.size() >= kMostRemembered) known_.clear();
  known_.insert_or_assign(hash, std::pair(*caller, Deadline(is_own ? kOwnMemory : kKeystoneMemory)));
  return *caller;
}

}  // namespace slipway::server
