#include "core/spec/named_file.h"

#include <algorithm>
#include "base/error.h"
#include "core/spec/decode.h"
#include "core/spec/document.h"
#include "core/spec/free_form.h"

namespace slipway::spec {
namespace {

std::string name_of(const std::string& path) { return is_in_place(path) ? "the text" : path; }

std::string bytes_of(const std::string& path, const ReadFile& read_file) {
  if (is_in_place(path)) return path;
  try {
    return read_file(path);
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "{}; a relative path starts at the folder of this file", error.what());
  }
}

}  // namespace

// ".." is left for the system to resolve, since only it knows the symbolic links.
std::string absolute_path(const std::string& typed, const std::string& directory) {
  if (typed.empty() || typed.starts_with("~/") || contains(typed, "://") || contains(typed, "\n")) {
    throw Error(ErrorKind::invalid, "{} is not a plain path; write an absolute one, or one relative to this file",
                in_quotes(typed));
  }
  std::string path;
  for (const std::string& part : split(typed.starts_with('/') ? typed : directory + "/" + typed, '/')) {
    if (!part.empty() && part != ".") path += "/" + part;
  }
  return path.empty() ? "/" : path;
}

NamedFile read_tree(const std::string& path, const ReadFile& digest_of) { return {path, bytes_of(path, digest_of)}; }

NamedFile read_certificates(const std::string& path, const ReadFile& read_file) {
  const std::string begin = "-----BEGIN CERTIFICATE-----";
  const std::string end = "-----END CERTIFICATE-----";
  const auto refuse = [&](std::string_view problem) {
    return Error(ErrorKind::invalid, "{} {}", name_of(path), problem);
  };
  std::string text;
  try {
    text = decode(bytes_of(path, read_file), 0);
  } catch (const Finding&) {
    throw refuse("is not a PEM file of at most 1 MiB; `openssl x509 -inform der` converts a binary certificate");
  }
  if (contains(text, "PRIVATE KEY-----")) throw refuse("holds a private key; name a file of certificates alone");
  std::string certificates;
  for (size_t at = text.find(begin); at != std::string::npos; at = text.find(begin, at + 1)) {
    const size_t last = text.find(end, at);
    const std::string body = join(words(text.substr(at + begin.size(), last - at - begin.size())), "");
    const bool is_base64 = std::ranges::all_of(body, [](unsigned char c) {
      return std::isalnum(c) != 0 || contains("+/=", std::string(1, static_cast<char>(c)));
    });
    if (last == std::string::npos || !body.starts_with("MI") || body.size() % 4 != 0 || !is_base64)
      throw refuse("holds a certificate that is cut short or damaged; copy it again");
    certificates += begin + "\n";
    for (size_t i = 0; i < body.size(); i += 64) certificates += body.substr(i, 64) + "\n";
    certificates += end + "\n";
  }
  if (certificates.empty()) throw refuse("holds no PEM certificate; name a file with BEGIN CERTIFICATE in it");
  return {path, certificates};
}

NamedFile read_yaml_file(const std::string& path, const std::string& kind, const ReadFile& read_file) {
  const std::string bytes = bytes_of(path, read_file);
  Findings findings({name_of(path)});
  const NodePtr root = read_document(bytes, 0, findings);
  if (const Strings lines = findings.lines(); !lines.empty()) throw Error(ErrorKind::invalid, "{}", lines.front());
  if (root->text_of("kind") != kind) {
    throw Error(ErrorKind::invalid, "{} is not of kind {}; name a file that has \"kind: {}\"", name_of(path), kind,
                kind);
  }
  return {path, decode(bytes, 0)};
}

std::string read_free_form_file(const std::string& path, const std::string& kind, const ReadFile& read_file) {
  Findings findings({path});
  std::string json =
      free_form_json(*read_document(read_yaml_file(path, kind, read_file).content, 0, findings), kind, findings);
  if (const Strings lines = findings.lines(); !lines.empty()) throw Error(ErrorKind::invalid, "{}", lines.front());
  return json;
}

}  // namespace slipway::spec
