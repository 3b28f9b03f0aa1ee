// One request, with all that its handler needs.
#pragma once

#include "app/access/kubeconfig.h"
#include "app/workspace/workspace.h"
#include "frontends/server/access.h"
#include "frontends/server/runner.h"
#include "frontends/server/silence.h"

namespace slipway::server {

struct Service {
  const Config& config;
  const store::Location& root;
  store::Documents& documents;
  Fleet& fleet;
  Runner& runner;
  std::stop_token stop;
  std::function<Strings()> problems;
  std::array<std::atomic<int64_t>, 6> answers{};  // by the first digit of their status
  std::mutex admitting;                           // from counting a project's clusters until the new one is among them
  const std::string started = timestamp();
};

struct Call {
  Service& service;
  const http::Request& request;
  std::string path;
  StringMap query;
  StringMap parts;  // of the path, by their names in its pattern
  Caller caller;
  int minor = 0;  // of Magnum's API

  Json json() const;
  // An object. Throws for a field that is not among `fields`.
  Json body(std::string_view fields) const;
  std::string asked(const std::string& name, const std::string& otherwise = "") const;
  int asked_number(const std::string& name, int otherwise, int least, int most) const;
  bool asked_flag(const std::string& name) const;
  // Where clients reach this server.
  std::string origin() const;

  // By its id, or by its name in the caller's project, and as the store has it now. Another project's is not found.
  EntryPtr find_cluster(const std::string& typed) const;
  EntryPtr cluster() const { return find_cluster(parts.at("cluster")); }
  // Those that the caller sees, by name.
  std::vector<EntryPtr> clusters() const;
};

// Each takes a field that is absent or null for `otherwise`, and throws for one of another type.
std::string text_in(const Json& body, const std::string& field, const std::string& otherwise = "");
// These two also take their values as text.
std::optional<int> number_in(const Json& body, const std::string& field, int least = 0);
bool flag_in(const Json& body, const std::string& field, bool otherwise = false);
Strings texts_in(const Json& body, const std::string& field);
Duration duration_in(const Json& body, const std::string& field, Duration otherwise, Duration longest);

Json or_null(const std::string& text);
http::Response reply(const Json& value, int status = 200);
inline http::Response no_content() { return {.status = 204}; }

// Throws unless it has been ready once.
void require_created(const Entry& entry);

// A cluster that has a record, for as long as a request needs it.
struct Visit {
  Visit(const Call& call, const Entry& entry);
  Silence progress;
  app::Workspace workspace;
};

// Has `issue` make an administrator's credentials in the caller's name, which end with the caller's token at the
// latest.
std::string credentials_for(const Call& call, Duration lifetime,
                            const std::function<std::string(const app::Grant&)>& issue);

enum class Need { nobody, reader, member, admin, operator_reader, operator_admin };

struct Route {
  const char* method;
  const char* pattern;  // a part such as {cluster} takes any one
  Need need;
  http::Response (*answer)(Call&);
  int since = 0;  // the first minor of Magnum's API that has it
};
using Routes = std::vector<Route>;

// By the file that holds them.
Routes server_routes();
Routes cluster_routes();
Routes inside_routes();
Routes operation_routes();
Routes token_routes();
namespace coe {
Routes root_routes();
Routes template_routes();
Routes cluster_routes();
Routes group_routes();
Routes certificate_routes();
Routes quota_routes();
}  // namespace coe

// Never throws.
http::Response answer(Service& service, Gate& gate, const http::Request& request);
http::Response refusal(const http::Refusal& refused);

}  // namespace slipway::server
