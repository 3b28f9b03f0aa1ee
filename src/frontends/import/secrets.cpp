#include "frontends/import/secrets.h"

#include <algorithm>

#include "base/json.h"

namespace slipway::importing {
namespace {

constexpr char kMarker = '\x01';
// A shorter one could be any word.
constexpr size_t kShortestKnown = 8;
constexpr size_t kMostKnown = 2000;

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// What stands where a secret could, but is a switch, a path or a reference.
bool is_harmless(std::string_view value) {
  static const Strings switches = words("true false null yes no on off none ~ {} []");
  if (value.empty() || is_one_of(lower(value.substr(0, 8)), switches)) return true;
  if (value.starts_with("${") || value.starts_with("$(") || value.starts_with("{{")) return true;
  // $VARIABLE, Argo CD's $some.key and Grafana's $__env{NAME}.
  if (value.starts_with("$__") ||
      (value.starts_with('$') && !contains(value.substr(1), "$") &&
       (contains(value, ".") || value.find_first_not_of("$ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string_view::npos)))
    return true;
  return std::ranges::any_of(std::array{"/etc/", "/var/", "/run/", "/srv/", "/opt/", "/tmp/", "/usr/"},
                             [&](const char* folder) { return value.starts_with(folder); });
}

// Where a URL's user and password begin and end, from `from` on.
std::pair<size_t, size_t> find_credentials(std::string_view text, size_t from = 0) {
  for (size_t at = text.find("://", from); at != std::string_view::npos; at = text.find("://", at + 3)) {
    const std::string_view rest = text.substr(at + 3, 1024);
    std::string_view authority = rest.substr(0, rest.find_first_of("/ \t\n\"'"));
    // A password with a slash in it shows as a port that is no number.
    if (const size_t colon = authority.rfind(':'); colon != std::string_view::npos && !contains(authority, "@") &&
                                                   !authority.ends_with(']') &&
                                                   !parse_integer(authority.substr(colon + 1)))
      authority = rest.substr(0, rest.find_first_of(" \t\n\"'"));
    const size_t end = authority.rfind('@');
    if (end == std::string_view::npos) continue;
    const std::string_view login = authority.substr(0, end);
    if (login != "git" && login != "***" && !is_harmless(login.substr(login.find(':') + 1)))
      return {at + 3, at + 3 + end};
  }
  return {0, 0};
}

// NAME=VALUE or NAME: VALUE, anywhere in a script, a config file or a URL.
bool assigns_secret(std::string_view text) {
  for (size_t sign = text.find_first_of(":="); sign != std::string_view::npos;
       sign = text.find_first_of(":=", sign + 1)) {
    std::string_view name = text.substr(0, sign).substr(sign - std::min<size_t>(sign, 64));
    name = name.substr(0, name.find_last_not_of("\"'\\ ") + 1);
    size_t start = name.size();
    while (start > 0 && (is_alphanumeric(name[start - 1]) || name[start - 1] == '_' || name[start - 1] == '-')) --start;
    if (!is_secret_name(name.substr(start))) continue;
    std::string_view value = text.substr(sign + 1, 256);
    value.remove_prefix(std::min(value.find_first_not_of("\"'\\ "), value.size()));
    // After a colon with no space comes the rest of a name, such as an image's tag.
    const bool is_name = text[sign] == ':' && sign + 1 < text.size() && !contains("\"'\\ ", text.substr(sign + 1, 1));
    if (!is_name && !is_harmless(value.substr(0, value.find_first_of("\"', \n")))) return true;
  }
  return false;
}

bool has_secret_shape(std::string_view text) {
  // The second is "PRIVATE KEY" in base64, at each of its three alignments.
  static const Strings signs = {"PRIVATE KEY-----", "UFJJVkFURSBLRVk", "BSSVZBVEUgS0VZ", "QUklWQVRFIEtFW",
                                "eyJhbGci",         "AGE-SECRET-KEY-", "ENC[AES",        "hooks.slack.com/services/"};
  if (text.starts_with("ref+") || std::ranges::any_of(signs, [&](const auto& sign) { return contains(text, sign); }))
    return true;
  for (size_t at = text.find("Bearer "); at != std::string_view::npos; at = text.find("Bearer ", at + 1)) {
    if (at + 7 < text.size() && is_alphanumeric(text[at + 7])) return true;
  }
  for (size_t at = text.find("AKIA"); at != std::string_view::npos; at = text.find("AKIA", at + 1)) {
    if (at + 21 < text.size() && text[at + 20] == ':') return true;  // AWS's KEY_ID:SECRET_KEY
  }
  return find_credentials(text).second != 0 || assigns_secret(text);
}

// A key under which every value is a secret, whatever its own name.
bool is_vault(const Json& parent, const std::string& key) {
  if (key == "data") return dig_text(parent, "/kind") == "Secret";
  return key == "stringData" || key == "secret" || key == "credentials";
}

bool names_a_secret(const std::string& key) {
  static const Strings pointers = words("name secretName key path defaultMode optional create enabled type namespace");
  return is_one_of(key, pointers);
}

}  // namespace

bool is_secret_name(std::string_view key) {
  static const Strings endings = words(
      "password passwords passwd passphrase secret token apikey accesskey secretkey privatekey encryptionkey "
      "signingkey licensekey routingkey servicekey sharedkey masterkey accountkey authkey clientkey keydata "
      "userkey secretkeybase slackapiurl credential credentials erlangcookie webhookurl authorization signature "
      "dockerconfigjson psk");
  static const Strings last_words = words("pass pw pwd auth sig");
  std::string letters = lower(key);
  const size_t separator = letters.find_last_of("_-.");
  if (is_one_of(letters.substr(separator + 1), last_words) && !contains(letters, "proxy_pass")) return true;
  std::erase_if(letters, [](char c) { return !is_alphanumeric(c); });
  const auto ends_in = [&](const char* list) {
    return std::ranges::any_of(words(list), [&](const std::string& ending) { return letters.ends_with(ending); });
  };
  // These name a Secret.
  if (contains(letters, "existing") || contains(letters, "pullsecret") ||
      ends_in("tlssecret certsecret configsecret fromsecret ioauthsecret"))
    return false;
  if (key.find("PASSWORD_") != std::string_view::npos && !ends_in("file path name length key enabled")) return true;
  return key.ends_with("Pass") || key.ends_with("Pwd") ||
         std::ranges::any_of(endings, [&](const std::string& ending) { return letters.ends_with(ending); });
}

std::string marker_for(const std::string& name) { return kMarker + name + kMarker; }

bool has_marker(std::string_view text) { return text.find(kMarker) != std::string_view::npos; }

Strings split_at_markers(std::string_view text) { return split(text, kMarker); }

void Secrets::add(const std::string& text) {
  const std::string_view secret = trim(text);
  // A key is known by its shape.
  if (secret.size() >= kShortestKnown && !has_marker(secret) && !secret.starts_with("-----BEGIN") &&
      known_.size() < kMostKnown)
    known_.emplace(secret);
}

bool Secrets::found_in(std::string_view text) const {
  return has_marker(text) || has_secret_shape(text) ||
         std::ranges::any_of(known_, [&](const std::string& secret) { return contains(text, secret); });
}

bool Secrets::found_in(const Json& value) const {
  bool found = false;
  Json copy = value;
  each_in(copy, [&](Json&, const Strings&) { found = true; });
  return found;
}

void Secrets::each_in(Json& value, const std::function<void(Json&, const Strings&)>& take) const {
  Strings keys;
  walk(value, keys, false, take);
}

void Secrets::walk(Json& value, Strings& keys, bool is_named,
                   const std::function<void(Json&, const Strings&)>& take) const {
  if (!value.is_structured()) {
    const std::string text = value.is_string() ? value.get<std::string>() : compact(value);
    if ((is_named && !is_harmless(text)) || found_in(std::string_view(text))) take(value, keys);
    return;
  }
  const bool is_variable = is_secret_name(dig_text(value, "/name"));
  bool follows_flag = false;
  for (const auto& [key, part] : value.items()) {
    const std::string text = value.is_array() && part.is_string() ? part.get<std::string>() : "";
    const bool is_argument =
        std::exchange(follows_flag, text.starts_with("--") && !contains(text, "=") && is_secret_name(text)) &&
        !text.starts_with('-');
    const bool is_hook = key == "api_url" && is_one_of("slack_configs", keys);
    keys.push_back(key);
    const bool named_here =
        part.is_object() ? is_vault(value, key) : is_secret_name(key) || (is_variable && key == "value");
    const bool in_data = keys.size() > 1 && is_one_of(keys[keys.size() - 2], {"data", "stringData"});
    walk(part, keys, named_here || is_argument || is_hook || (is_named && (in_data || !names_a_secret(key))), take);
    keys.pop_back();
  }
}

std::string Secrets::masked(std::string text) const {
  for (const std::string& secret : known_) {
    for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 3))
      text.replace(at, secret.size(), "***");
  }
  for (auto [begin, end] = find_credentials(text); end != 0; std::tie(begin, end) = find_credentials(text, begin))
    text.replace(begin, end - begin, "***");
  std::erase(text, kMarker);
  return text;
}

}  // namespace slipway::importing
