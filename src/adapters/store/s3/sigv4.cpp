#include "adapters/store/s3/sigv4.h"

#include "adapters/pki/cipher.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::store::s3 {
namespace {

std::string canonical_path(const std::string& path) {
  Strings segments = split(path, '/');
  for (std::string& segment : segments) segment = url_escape(segment);
  return join(segments, "/");
}

std::string canonical_query(const StringMap& query) {
  StringMap escaped;
  for (const auto& [name, value] : query) escaped[url_escape(name)] = url_escape(value);
  Strings pairs;
  for (const auto& [name, value] : escaped) pairs.push_back(name + "=" + value);
  return join(pairs, "&");
}

}  // namespace

http::Request sign(const Call& call, const std::string& host, const std::string& region, const Credentials& credentials,
                   WallClock::time_point now) {
  const std::string time = compact_timestamp(now);
  const std::string payload = sha256_hex(call.body);
  StringMap headers = call.headers;
  headers["host"] = host;
  headers["x-amz-date"] = time;
  headers["x-amz-content-sha256"] = payload;
  if (!credentials.session_token.reveal().empty()) headers["x-amz-security-token"] = credentials.session_token.reveal();

  Strings names;
  std::string lines;
  for (const auto& [name, value] : headers) {
    names.push_back(name);
    lines += name + ":" + join(words(value), " ") + "\n";
  }
  const std::string path = canonical_path(call.path);
  const std::string query = canonical_query(call.query);
  const std::string canonical = join({call.method, path, query, lines, join(names, ";"), payload}, "\n");

  const Strings scope = {time.substr(0, 8), region, "s3", "aws4_request"};
  std::string key = "AWS4" + credentials.key.reveal();
  for (const std::string& part : scope) key = pki::hmac_sha256(key, part);
  const std::string signature =
      pki::hmac_sha256(key, join({"AWS4-HMAC-SHA256", time, join(scope, "/"), sha256_hex(canonical)}, "\n"));

  headers.erase("host");
  headers["authorization"] = fmt::format("AWS4-HMAC-SHA256 Credential={}/{},SignedHeaders={},Signature={}",
                                         credentials.key_id, join(scope, "/"), join(names, ";"), to_hex(signature));
  return {.method = call.method,
          .target = query.empty() ? path : path + "?" + query,
          .body = call.body,
          .headers = std::move(headers)};
}

}  // namespace slipway::store::s3
