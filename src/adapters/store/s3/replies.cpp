#include "adapters/store/s3/replies.h"

#include <ctime>

namespace slipway::store::s3 {
namespace {

// AWS allows 15 minutes, and some other servers 5.
constexpr Duration kMostSkew = 5min;

std::string unescape_xml(std::string_view text) {
  static const StringMap entities = {{"&amp;", "&"},  {"&lt;", "<"},   {"&gt;", ">"}, {"&quot;", "\""},
                                     {"&apos;", "'"}, {"&#34;", "\""}, {"&#39;", "'"}};
  std::string plain;
  while (!text.empty()) {
    const auto found = text.front() == '&' ? entities.find(std::string(text.substr(0, text.substr(0, 6).find(';') + 1)))
                                           : entities.end();
    plain += found == entities.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == entities.end() ? 1 : found->first.size());
  }
  return plain;
}

// A server's longer texts may quote the request, with its session token, so only names such as codes are shown.
std::string as_name(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; });
  return text.substr(0, 60);
}

}  // namespace

Strings elements(std::string_view xml, std::string_view name) {
  const std::string open = fmt::format("<{}>", name);
  const std::string close = fmt::format("</{}>", name);
  Strings found;
  for (size_t at = xml.find(open); at != std::string_view::npos; at = xml.find(open, at)) {
    at += open.size();
    found.push_back(unescape_xml(xml.substr(at, xml.find(close, at) - at)));
  }
  return found;
}

std::string element(std::string_view xml, std::string_view name) {
  const Strings found = elements(xml, name);
  return found.empty() ? "" : found.front();
}

std::string header(const http::Response& response, const std::string& name) {
  return response.headers.contains(name) ? response.headers.at(name) : "";
}

std::optional<Duration> clock_lead(const http::Response& response) {
  std::tm time{};
  if (::strptime(header(response, "date").c_str(), "%a, %d %b %Y %H:%M:%S GMT", &time) == nullptr) return std::nullopt;
  // The header is rounded down to a second.
  return std::chrono::duration_cast<Duration>(WallClock::from_time_t(::timegm(&time)) + 500ms - WallClock::now());
}

bool is_transient(const http::Response& response) {
  if (response.ok() || response.status == 501) return false;
  return response.status >= 500 || response.status == 429 || response.status == 408 ||
         is_one_of(element(response.body, "Code"),
                   {"RequestTimeout", "ConditionalRequestConflict", "OperationAborted"});
}

Error refusal(const http::Response& response, const std::string& action, const BucketAddress& address,
              const Credentials& credentials) {
  const std::string code = as_name(element(response.body, "Code"));
  const std::string answer = fmt::format("HTTP {}{}{}", response.status, code.empty() ? "" : " ", code);
  const std::string server = address.endpoint.empty() ? "AWS" : address.endpoint;
  std::string region = as_name(header(response, "x-amz-bucket-region"));
  if (region.empty()) region = as_name(element(response.body, "Region"));
  const Duration lead = clock_lead(response).value_or(0s);

  if (is_transient(response)) {
    return Error(ErrorKind::unavailable, "cannot {}: {} keeps answering {}", action, server, answer)
        .next("run the command again when it has recovered");
  }
  if (code == "NoSuchBucket") {
    return Error(ErrorKind::invalid, "{} has no bucket {}", server, address.bucket)
        .next("check the name and the endpoint; Slipway does not make buckets");
  }
  if (!region.empty() && region != address.region) {
    return Error(ErrorKind::invalid, "bucket {} is in region {}, not {}", address.bucket, region, address.region)
        .next(fmt::format("give the store '?region={}'", region));
  }
  if (is_one_of(code, {"PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException",
                       "InvalidRegion"})) {
    return Error(ErrorKind::invalid, "{} does not take region {} for bucket {} ({})", server, address.region,
                 address.bucket, answer)
        .next("give the store the bucket's own, with '?region=REGION'");
  }
  if (code == "RequestTimeTooSkewed" || (response.status == 403 && std::chrono::abs(lead) > kMostSkew)) {
    return Error(ErrorKind::denied, "{} refuses the request's time: this host's clock is {} {} its own", server,
                 format_duration(std::chrono::round<std::chrono::minutes>(std::chrono::abs(lead))),
                 lead > 0s ? "behind" : "ahead of")
        .next("set the clock that is wrong, for example with `timedatectl set-ntp true`");
  }
  if (is_one_of(code, {"ExpiredToken", "TokenRefreshRequired"}))
    return Error(ErrorKind::denied, "{} have expired", credentials.origin)
        .next("renew them, and run the command again");
  if (is_one_of(code, {"InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken"})) {
    return Error(ErrorKind::denied, "{} does not accept {} ({})", server, credentials.origin, answer)
        .next("check the key's id, its secret and any session token, and that they are for this server");
  }
  if (response.status == 403 || response.status == 401) {
    return Error(ErrorKind::denied, "{} may not {} ({})", credentials.origin, action, answer)
        .next("they need s3:ListBucket and s3:GetObject, and to change anything s3:PutObject and s3:DeleteObject");
  }
  return Error(ErrorKind::failed, "cannot {}: {} answered {}", action, server, answer)
      .next("check that the endpoint is the server's S3 API, and not its console or a bucket's own address");
}

Error lacks_conditional_writes(const BucketAddress& address) {
  return Error(ErrorKind::invalid, "the server of {} does not honour conditional writes, so it cannot hold a lock",
               Location(address).str())
      .next("use one that obeys If-None-Match and If-Match on PUT; a newer release of it may");
}

}  // namespace slipway::store::s3
