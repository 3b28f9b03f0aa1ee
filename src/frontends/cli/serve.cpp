// serve, and access project and token.
#include "frontends/server/serve.h"

#include <algorithm>

#include "app/files/spec_files.h"
#include "app/state/state_input.h"
#include "base/error.h"
#include "base/log.h"
#include "core/spec/names.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"
#include "frontends/server/access.h"

namespace slipway::cli {
namespace {

constexpr size_t kShortestToken = 16;

Secret admin_token(const std::string& file) {
  if (file.empty()) throw Error(ErrorKind::invalid, "--admin-token-file is empty");
  const std::string text(trim(app::read_secret_value("the admin token", file).reveal()));
  if (text.size() < kShortestToken || text.size() > 1024 ||
      !std::ranges::all_of(text, [](char c) { return c > ' ' && c < 127; })) {
    throw Error(ErrorKind::invalid, "{} must hold one word of {} to 1024 ASCII characters", file, kShortestToken)
        .next("`openssl rand -hex 32` makes one");
  }
  return Secret(text);
}

int serve(const Arguments& arguments) {
  server::Config config = server::load_config(
      arguments.has("config") ? std::optional(app::read_source(arguments.text("config"))) : std::nullopt);
  config.listen = arguments.text("listen", config.listen);
  const store::Location root = store_root(arguments);
  const auto token =
      arguments.has("admin-token-file") ? std::optional(admin_token(arguments.text("admin-token-file"))) : std::nullopt;
  server::serve(config, root, token, [&](const std::string& url) {
    print_result(arguments, {{"url", url}}, fmt::format("Serving {} at {}\n", root.str(), url));
  });
  return 0;
}

std::string project_in(const Arguments& arguments, const std::string& key) {
  return spec::canonical_name("project name", arguments.text(key, kOperatorProject));
}

int create_project(const Arguments& arguments) {
  const std::string name = project_in(arguments, "NAME");
  server::create_project(*store::open_documents(store_root(arguments)), name);
  print_result(arguments, {{"name", name}},
               fmt::format("Made project {0}. `slipway access token create --project {0}` lets someone in.\n", name));
  return 0;
}

int list_projects(const Arguments& arguments) {
  const Strings names = server::project_names(*store::open_documents(store_root(arguments)));
  Json list = Json::array();
  for (const std::string& name : names) list.push_back({{"name", name}});
  print_result(arguments, list, join(names, "\n") + "\n");
  return 0;
}

int remove_project(const Arguments& arguments) {
  const std::string name = project_in(arguments, "NAME");
  confirm(arguments, fmt::format("Remove project {}, and revoke its tokens?", name));
  server::remove_project(*store::open_documents(store_root(arguments)), name);
  print_result(arguments, {{"name", name}}, fmt::format("Removed project {}.\n", name));
  return 0;
}

int create_token(const Arguments& arguments) {
  const Strings& ranks = server::rank_names();
  const auto rank =
      static_cast<server::Rank>(std::ranges::find(ranks, arguments.text("role", "member")) - ranks.begin());
  const auto documents = store::open_documents(store_root(arguments));
  if (!arguments.has("project") && server::project_names(*documents).size() > 1) {
    throw Error(ErrorKind::invalid, "the store has several projects, so the token needs --project")
        .next("--project operator makes one that sees every project");
  }
  const server::NewToken made = server::create_token(*documents, project_in(arguments, "project"), rank,
                                                     std::string(trim(arguments.text("name"))),
                                                     arguments.duration("ttl", server::kTokenLifetime));
  Json result = server::token_json(made.id, made.token);
  result["token"] = made.text.reveal();
  print_note(
      fmt::format("Token {} has the role {} in project {}. Only its hash is stored, so it cannot be shown again.\n",
                  made.id, dig_text(result, "/role"), made.token.project));
  keep_output_private();
  print_result(arguments, result, made.text.reveal() + "\n");
  return 0;
}

int list_tokens(const Arguments& arguments) {
  Json list = Json::array();
  std::vector<Strings> rows = {{"ID", "NAME", "PROJECT", "ROLE", "EXPIRES"}};
  for (const auto& [id, token] : server::list_tokens(*store::open_documents(store_root(arguments)))) {
    if (arguments.has("project") && token.project != project_in(arguments, "project")) continue;
    list.push_back(server::token_json(id, token));
    rows.push_back({id, token.name, token.project, dig_text(list.back(), "/role"),
                    token.expires.empty() ? "never" : token.expires});
  }
  print_result(arguments, list, list.empty() ? "" : table(rows));
  return 0;
}

int revoke_token(const Arguments& arguments) {
  const std::string id = lower(trim(arguments.text("ID")));
  const auto documents = store::open_documents(store_root(arguments));
  if (!is_dns_label(id) || !documents->read("tokens/" + id))
    throw Error(ErrorKind::invalid, "the store has no token with that id")
        .next("`slipway access token list` shows them");
  server::revoke_token(store_root(arguments), id);
  print_result(arguments, {{"id", id}}, fmt::format("Revoked token {}.\n", id));
  return 0;
}

}  // namespace

std::vector<Command> serve_commands() {
  const Option name = {"NAME", "The project", Takes::text, true};
  return {{"serve",
           "Offer the store's clusters by API and console, and heal and scale them",
           {{"--listen", "ADDRESS:PORT; any but loopback needs TLS (default: 127.0.0.1:9511)"},
            {"--config", "The server's settings", Takes::file},
            {"--admin-token-file", "A file with a token that makes its bearer the operator's admin", Takes::file}},
           serve},
          operate_command(),
          {"access", "Say who may use the server"},
          {"access project", "Make, list and remove projects"},
          {"access project create", "Make a project", {name}, create_project},
          {"access project list", "List the projects", {}, list_projects},
          {"access project remove", "Remove a project that has no clusters, and its tokens", {name}, remove_project},
          {"access token", "Make, list and revoke tokens"},
          {"access token create",
           "Print a new token",
           {{"--project", "Its project (default, while it is the only one: operator, which sees every project)"},
            {.names = "--role", .help = "What it may do (default: member)", .choices = server::rank_names()},
            {"--name", "Whose it is, for the history"},
            {"--ttl", "How long it is good for (default: 90d)"}},
           create_token},
          {"access token list", "List the tokens", {{"--project", "Only this project's"}}, list_tokens},
          {"access token revoke",
           "Revoke a token, and the kubeconfigs that it got",
           {{"ID", "As the list shows it", Takes::text, true}},
           revoke_token}};
}

}  // namespace slipway::cli
