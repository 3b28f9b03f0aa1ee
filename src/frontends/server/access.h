// Projects, their tokens, and telling who is asking.
#pragma once

#include <mutex>

#include "adapters/http/client.h"
#include "adapters/store/documents.h"
#include "frontends/server/config.h"
#include "frontends/server/records.h"

namespace slipway::server {

struct Caller {
  std::string user;
  std::string project;
  Rank rank = Rank::reader;
  std::string token;                           // its id, if it is one of the store's
  std::optional<WallClock::time_point> until;  // when any credentials that it gets must end

  std::string str() const { return user + " of " + project; }
  bool is_operator() const { return project == kOperatorProject; }
  bool sees(const std::string& other) const { return is_operator() || project == other; }
};

// The operator's is always there.
Strings project_names(store::Documents& documents);
void create_project(store::Documents& documents, const std::string& name);
// With its tokens. Throws if it has clusters.
void remove_project(store::Documents& documents, const std::string& name);

constexpr Duration kTokenLifetime = 24h * 90;

struct NewToken {
  std::string id;
  Token token;
  Secret text;  // it is never seen again
};
NewToken create_token(store::Documents& documents, const std::string& project, Rank rank, const std::string& name,
                      Duration lifetime);
// With the kubeconfigs that it got. Throws an Error of kind `unavailable` if one of those still works.
void revoke_token(const store::Location& root, const std::string& id);
// By id.
std::map<std::string, Token> list_tokens(store::Documents& documents);
Json token_json(const std::string& id, const Token& token);

// Any thread may call it.
class Gate {
 public:
  Gate(const Config& config, store::Documents& documents, const std::optional<Secret>& admin_token);

  // Throws a Refusal unless the request has a token that is good.
  Caller identify(const http::Request& request);

 private:
  std::optional<Caller> from_store(const std::string& text);
  std::optional<Caller> from_keystone(const std::string& text);

  const Config& config_;
  store::Documents& documents_;
  const std::string admin_hash_;
  std::unique_ptr<http::Client> keystone_;
  std::mutex mutex_;
  std::map<std::string, std::pair<Caller, Deadline>> known_;  // by hash
};

}  // namespace slipway::server
