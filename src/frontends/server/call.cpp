#include "frontends/server/call.h"

#include <algorithm>

#include "base/error.h"
#include "core/spec/findings.h"

namespace slipway::server {
namespace {

constexpr size_t kLongestText = size_t{1} << 20;

const Json& field_of(const Json& body, const std::string& field) { return dig(body, "/" + field); }

std::optional<bool> as_flag(const std::string& text) {
  if (is_one_of(lower(text), {"true", "1", "yes"})) return true;
  return is_one_of(lower(text), {"false", "0", "no"}) ? std::optional(false) : std::nullopt;
}

bool is_uuid(const std::string& text) {
  return text.size() == 36 && text.find_first_not_of("0123456789abcdef-") == std::string::npos;
}

}  // namespace

Json Call::json() const {
  // An object's keys are found by a search, so a great many would take minutes.
  constexpr size_t kMostKeys = 20'000;
  size_t keys = 0;
  bool in_text = false;
  for (size_t i = 0; i < request.body.size(); ++i) {
    const char c = request.body[i];
    if (c == '\\') ++i;
    if (c == '"') in_text = !in_text;
    if (c == ':' && !in_text && ++keys > kMostKeys)
      throw http::Refusal(413, fmt::format("a request's body has at most {} fields", kMostKeys));
  }
  return with_context("the body", [&] { return parse_json(request.body); });
}

Json Call::body(std::string_view fields) const {
  Json parsed = trim(request.body).empty() ? Json::object() : json();
  if (!parsed.is_object()) throw Error(ErrorKind::invalid, "the body is not a JSON object");
  const Strings known = words(fields);
  for (const auto& [name, value] : parsed.items()) {
    if (!is_one_of(name, known))
      throw Error(ErrorKind::invalid, "unknown field {}; {}", spec::in_quotes(name),
                  known.empty() ? "remove it" : spec::suggest(name, known));
  }
  return parsed;
}

std::string Call::asked(const std::string& name, const std::string& otherwise) const {
  return query.contains(name) && !query.at(name).empty() ? query.at(name) : otherwise;
}

int Call::asked_number(const std::string& name, int otherwise, int least, int most) const {
  const int64_t number = asked(name).empty() ? otherwise : parse_integer(asked(name)).value_or(least - 1);
  if (number < least || number > most)
    throw Error(ErrorKind::invalid, "{} is a whole number from {} to {}", name, least, most);
  return static_cast<int>(number);
}

bool Call::asked_flag(const std::string& name) const {
  if (const auto flag = as_flag(asked(name, "false"))) return *flag;
  throw Error(ErrorKind::invalid, "{} is true or false", name);
}

std::string Call::origin() const {
  if (!service.config.url.empty()) return service.config.url;
  const std::string host = request.headers.contains("host") ? lower(request.headers.at("host")) : "";
  const bool is_sound =
      !host.empty() && host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-:[]") == std::string::npos;
  return (service.config.certificate_file.empty() ? "http://" : "https://") + (is_sound ? host : "localhost");
}

EntryPtr Call::find_cluster(const std::string& typed) const {
  const auto by_id = [&]() -> EntryPtr {
    const auto all = service.fleet.all();
    const auto found = std::ranges::find(*all, lower(typed), [](const EntryPtr& entry) { return entry->tenancy.id; });
    return found != all->end() && caller.sees((*found)->tenancy.project) ? service.fleet.reload((*found)->key)
                                                                         : nullptr;
  };
  if (is_uuid(lower(typed))) {
    EntryPtr entry = by_id();
    // Another server may have made it just now.
    if (!entry) service.fleet.refresh(), entry = by_id();
    if (entry && entry->tenancy.id == lower(typed)) return entry;
  }
  const std::string project = caller.is_operator() ? asked("project", caller.project) : caller.project;
  for (const std::string& name : {typed, lower(trim(typed))}) {
    EntryPtr entry = service.fleet.reload(key_for(project, name));
    if (entry && entry->tenancy.project == project) return entry;
  }
  throw http::Refusal(404, fmt::format("there is no cluster {}", spec::in_quotes(typed)));
}

std::vector<EntryPtr> Call::clusters() const {
  const std::string project = caller.is_operator() ? asked("project") : caller.project;
  std::vector<EntryPtr> found;
  const auto all = service.fleet.all();
  std::ranges::copy_if(*all, std::back_inserter(found),
                       [&](const EntryPtr& entry) { return project.empty() || entry->tenancy.project == project; });
  return found;
}

std::string text_in(const Json& body, const std::string& field, const std::string& otherwise) {
  const Json& value = field_of(body, field);
  if (value.is_null()) return otherwise;
  if (!value.is_string() || value.get_ref<const std::string&>().size() > kLongestText)
    throw Error(ErrorKind::invalid, "{} is text of at most 1 MiB", field);
  return value.get<std::string>();
}

std::optional<int> number_in(const Json& body, const std::string& field, int least) {
  const Json& value = field_of(body, field);
  if (value.is_null()) return std::nullopt;
  const int64_t number =
      parse_integer(trim(value.is_string() ? value.get<std::string>() : compact(value))).value_or(-1);
  if (number < least || number > 1'000'000)
    throw Error(ErrorKind::invalid, "{} is a whole number from {} to 1000000", field, least);
  return static_cast<int>(number);
}

bool flag_in(const Json& body, const std::string& field, bool otherwise) {
  const Json& value = field_of(body, field);
  if (const auto flag =
          value.is_null() ? otherwise : as_flag(value.is_string() ? value.get<std::string>() : compact(value)))
    return *flag;
  throw Error(ErrorKind::invalid, "{} is true or false", field);
}

Strings texts_in(const Json& body, const std::string& field) {
  const Json& list = field_of(body, field);
  if (list.is_null()) return {};
  if (!list.is_array() || !std::ranges::all_of(list, [](const Json& item) { return item.is_string(); }))
    throw Error(ErrorKind::invalid, "{} is a list of texts", field);
  return list.get<Strings>();
}

Duration duration_in(const Json& body, const std::string& field, Duration otherwise, Duration longest) {
  const auto value = field_of(body, field).is_null() ? otherwise : parse_duration(trim(text_in(body, field)));
  if (value && *value >= 1s && *value <= longest) return *value;
  throw Error(ErrorKind::invalid, "{} is a duration from 1s to {}, such as 90m", field, format_duration(longest));
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

http::Response reply(const Json& value, int status) { return {status, compact(value) + "\n"}; }

void require_created(const Entry& entry) {
  if (!entry.damage.empty()) throw Error(ErrorKind::conflict, "cluster {}: {}", entry.tenancy.name, entry.damage);
  if (!entry.cluster || !entry.cluster->created)
    throw Error(ErrorKind::conflict, "cluster {} has not been ready yet", entry.tenancy.name);
}

Visit::Visit(const Call& call, const Entry& entry) : workspace(call.service.root, entry.key, progress) {
  if (!entry.cluster) require_created(entry);
  if (workspace.cluster().id != entry.cluster->id) throw http::Refusal(404, "the cluster no longer exists");
}

std::string credentials_for(const Call& call, Duration lifetime,
                            const std::function<std::string(const app::Grant&)>& issue) {
  const Caller& caller = call.caller;
  // Kubernetes gives rights to some such names, and no revocation would take those away.
  if (caller.user.starts_with("system:"))
    throw Error(ErrorKind::denied, "a caller whose name begins with \"system:\" gets no credentials");
  if (caller.until) lifetime = std::min(lifetime, std::chrono::floor<Duration>(*caller.until - WallClock::now()));
  if (lifetime < 1s) throw http::Refusal(401, "the token has expired");
  std::string credentials =
      issue({.user = caller.user, .lifetime = lifetime, .by = caller.str(), .token = caller.token});
  // The gate remembers a token for a moment, and a revocation may have looked for its kubeconfigs already.
  if (!caller.token.empty() && !call.service.documents.read("tokens/" + caller.token))
    throw http::Refusal(401, "the token is not valid");
  return credentials;
}

}  // namespace slipway::server
