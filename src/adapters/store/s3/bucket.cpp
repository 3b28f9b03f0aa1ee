#include "adapters/store/s3/bucket.h"

#include <set>

#include "adapters/os/process.h"
#include "adapters/store/s3/replies.h"
#include "base/encoding.h"

namespace slipway::store::s3 {
namespace {

constexpr int kMostTries = 7;
constexpr Duration kFirstPause = 100ms;
constexpr Duration kLongestSilence = 15s;
// No try begins after this.
constexpr Duration kLongestRetrying = 40s;
constexpr Duration kLongestTransfer = 5min;
constexpr int kMostPages = 10'000;
constexpr const char* kProbe = "conditional-write-probe";

http::Server server_for(const http::Url& url, const http::Outbound& outbound) {
  http::Server server{url.host, url.port, std::nullopt,
                      [url, outbound](const Deadline&) { return http::connect_to(url, outbound, kLongestSilence); }};
  if (!url.tls) return server;
  const std::string bundle = os::environment("AWS_CA_BUNDLE");
  server.tls = bundle.empty() ? http::TlsContext::public_client(outbound.trusted) : with_context("AWS_CA_BUNDLE", [&] {
    const std::string trusted = os::read_file(bundle);
    if (!contains(trusted, "-----BEGIN CERTIFICATE"))
      throw Error(ErrorKind::invalid, "{} holds no certificate in PEM form", bundle);
    return http::TlsContext::client({trusted});
  });
  return server;
}

// As http::Client writes it.
std::string host_header(const http::Url& url) {
  const std::string host = contains(url.host, ":") ? "[" + url.host + "]" : url.host;
  return url.port == (url.tls ? 443 : 80) ? host : fmt::format("{}:{}", host, url.port);
}

// Between a half and the whole of a time that doubles.
Duration pause_after(int attempt) {
  const Duration longest = kFirstPause * (1 << (attempt - 1));
  return longest / 2 + longest * static_cast<unsigned char>(random_bytes(1).front()) / 512;
}

// Any other 404 is from a missing bucket or from something that is not S3, and says nothing of the object.
bool is_missing_key(const http::Response& response) {
  return response.status == 404 && element(response.body, "Code") == "NoSuchKey";
}

}  // namespace

Bucket::Bucket(BucketAddress address, const http::Outbound& outbound)
    : Bucket(std::move(address), find_credentials(os::environment), outbound) {}

Bucket::Bucket(BucketAddress address, Credentials credentials, const http::Outbound& outbound)
    : address_(std::move(address)),
      url_(bucket_url(address_)),
      credentials_(std::move(credentials)),
      client_(server_for(url_, outbound)) {}

std::string Bucket::where(const std::string& key) const {
  return fmt::format("s3://{}/{}{}", address_.bucket, address_.prefix, key);
}

Call Bucket::call_for(const std::string& method, const std::string& key) const {
  return {method, url_.target + address_.prefix + key};
}

http::Response Bucket::send(const Call& call, const std::string& action) {
  const Deadline retrying(kLongestRetrying);
  bool may_have_acted = false;
  for (int attempt = 1;; ++attempt) {
    const auto is_last = [&] { return attempt == kMostTries || retrying.passed(); };
    try {
      http::Response response =
          client_.send(sign(call, host_header(url_), address_.region, credentials_, WallClock::now()), kLongestTransfer,
                       {}, kLongestSilence);
      // A lead too small to tell from the header's rounding is none.
      if (const auto lead = clock_lead(response)) lead_ = std::chrono::abs(*lead) > 2s ? *lead : 0s;
      if (!is_transient(response) || is_last()) return response;
    } catch (const Error& error) {
      may_have_acted = may_have_acted || error.kind() == ErrorKind::outcome_unknown;
      const bool untrusted = error.cause() == Cause::unknown_ca;
      const bool may_pass = error.kind() == ErrorKind::unavailable || error.kind() == ErrorKind::outcome_unknown;
      if (untrusted || !may_pass || is_last()) {
        throw Error(may_have_acted ? ErrorKind::outcome_unknown : error.kind(), "cannot {} at {}: {}", action,
                    url_.origin(), error.what())
            .next(untrusted ? "if the server has a private CA, set AWS_CA_BUNDLE to a file that holds it"
                            : "check the bucket's endpoint and region, and the network; then run the command again");
      }
    }
    sleep_for(pause_after(attempt));
  }
}

std::optional<Object> Bucket::get(const std::string& key) {
  const std::string action = "read " + where(key);
  http::Response response = send(call_for("GET", key), action);
  if (is_missing_key(response)) return std::nullopt;
  if (response.status != 200 || header(response, "etag").empty())
    throw refusal(response, action, address_, credentials_);
  return Object{std::move(response.body), header(response, "etag")};
}

void Bucket::put(const std::string& key, const std::string& content) {
  const std::string action = "write " + where(key);
  Call call = call_for("PUT", key);
  call.body = content;
  const http::Response response = send(call, action);
  if (!response.ok()) throw refusal(response, action, address_, credentials_);
}

std::optional<std::string> Bucket::put_if(const std::string& key, const std::string& content, const std::string& etag) {
  const std::string action = "write " + where(key);
  Call call = call_for("PUT", key);
  call.body = content;
  call.headers[etag.empty() ? "if-none-match" : "if-match"] = etag.empty() ? "*" : etag;
  const http::Response response = send(call, action);
  if (response.status == 412 || is_missing_key(response)) return std::nullopt;
  if (response.status == 501) throw lacks_conditional_writes(address_);
  if (!response.ok() || header(response, "etag").empty()) throw refusal(response, action, address_, credentials_);
  return header(response, "etag");
}

void Bucket::remove(const std::string& key) {
  const std::string action = "delete " + where(key);
  const http::Response response = send(call_for("DELETE", key), action);
  if (!response.ok() && !is_missing_key(response)) throw refusal(response, action, address_, credentials_);
}

void Bucket::each_page(const std::string& prefix, bool only_folders,
                       const std::function<void(const std::string&)>& take) {
  const std::string action = "list " + where(prefix);
  const std::string whole = address_.prefix + prefix;
  Call call{.path = url_.target,
            .query = {{"list-type", "2"}, {"prefix", whole}, {"max-keys", std::to_string(page_size)}}};
  if (call.path != "/") call.path.pop_back();
  if (only_folders) call.query["delimiter"] = "/";

  for (int page = 0; page < kMostPages; ++page) {
    const http::Response response = send(call, action);
    if (!response.ok() || !contains(response.body, "</ListBucketResult>"))
      throw refusal(response, action, address_, credentials_);
    take(response.body);
    if (element(response.body, "IsTruncated") != "true") return;
    const std::string token = element(response.body, "NextContinuationToken");
    if (token.empty() || std::exchange(call.query["continuation-token"], token) == token) break;
  }
  throw Error(ErrorKind::failed, "cannot {}: the server's pages do not come to an end", action)
      .next("use a server that has ListObjectsV2");
}

Strings Bucket::list(const std::string& prefix, bool only_folders) {
  const std::string whole = address_.prefix + prefix;
  const size_t slash = only_folders ? 1 : 0;
  std::set<std::string> names;
  each_page(prefix, only_folders, [&](const std::string& page) {
    // The prefix that was asked for comes back too.
    for (const std::string& key : elements(page, only_folders ? "Prefix" : "Key")) {
      if (key.starts_with(whole) && key.size() > whole.size() + slash && key.ends_with('/') == only_folders)
        names.insert(key.substr(whole.size(), key.size() - whole.size() - slash));
    }
  });
  return {names.begin(), names.end()};
}

StringMap Bucket::etags(const std::string& prefix) {
  StringMap found;
  each_page(prefix, false, [&](const std::string& page) {
    const Strings keys = elements(page, "Key");
    const Strings tags = elements(page, "ETag");
    const Strings bytes = elements(page, "Size");
    if (tags.size() != keys.size() || bytes.size() != keys.size())
      throw Error(ErrorKind::failed, "the listing of {} lacks ETags or sizes", where(prefix));
    for (size_t i = 0; i < keys.size(); ++i) {
      if (bytes[i] != "0" && keys[i].starts_with(address_.prefix))
        found[keys[i].substr(address_.prefix.size())] = tags[i];
    }
  });
  return found;
}

void Bucket::check_conditional_writes() {
  const auto is_written_if = [&](const std::string& etag) {
    return put_if(kProbe, "Slipway checks with this that the server honours conditional writes.\n", etag).has_value();
  };
  // The first may be what makes the object.
  const bool is_new = is_written_if("");
  if ((is_new && is_written_if("")) || is_written_if("\"" + std::string(32, '0') + "\""))
    throw lacks_conditional_writes(address_);
}

}  // namespace slipway::store::s3
