#include "adapters/store/s3/settings.h"

#include <algorithm>

#include "adapters/os/user.h"
#include "base/error.h"

namespace slipway::store::s3 {
namespace {

[[noreturn]] void refuse(const std::string& what, std::string_view problem) {
  throw Error(ErrorKind::invalid, "{}'s address {}", what, problem)
      .next("write it as 's3://BUCKET/PREFIX?region=REGION', and add '&endpoint=URL' for a server other than AWS");
}

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || punctuation.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

StringMap parse_query(std::string_view text, const std::string& what) {
  StringMap query;
  for (const std::string& pair : split(text, '&')) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    const std::string name = pair.substr(0, equals);
    if (!is_one_of(name, {"region", "endpoint"})) refuse(what, "has a parameter other than region and endpoint");
    if (equals == std::string::npos || equals + 1 == pair.size()) refuse(what, "has an empty " + name);
    if (!query.emplace(name, http::unescape(pair.substr(equals + 1))).second) refuse(what, "has more than one " + name);
  }
  return query;
}

std::string checked_endpoint(std::string text, const std::string& what) {
  try {
    if (http::parse_url(text).credentials.empty() && text.find_first_of("?#&'%") == std::string::npos) {
      while (text.ends_with('/')) text.pop_back();
      return text;
    }
  } catch (const Error&) {
    // The same advice serves.
  }
  throw Error(ErrorKind::invalid, "{}'s endpoint is not an http or https URL without a user or a query", what)
      .next("write endpoint=, AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL as https://HOST or https://HOST:PORT");
}

// Nothing if the file has no such section.
std::optional<StringMap> read_profile(std::string_view text, const std::string& profile) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::optional<StringMap> values;
  bool inside = false;
  for (const std::string& raw : split(text, '\n')) {
    const std::string_view line = trim(raw);
    if (line.starts_with('[')) {
      inside = trim(line.substr(1, line.find(']') - 1)) == profile;
      if (inside && !values) values.emplace();
    } else if (const size_t equals = line.find('='); inside && equals != std::string_view::npos) {
      // No credential has a space in it, so what follows one is a comment.
      const Strings value = words(line.substr(equals + 1));
      (*values)[lower(trim(line.substr(0, equals)))] = value.empty() ? "" : value.front();
    }
  }
  return values;
}

}  // namespace

BucketAddress parse_address(std::string_view text, const Environment& environment, const std::string& what) {
  if (!lower(text).starts_with("s3://")) refuse(what, "does not begin with s3://");
  text.remove_prefix(5);
  const size_t mark = std::min(text.find('?'), text.size());
  StringMap query = parse_query(text.substr(std::min(mark + 1, text.size())), what);
  const Strings segments = split(text.substr(0, mark), '/');
  if (contains(text.substr(0, mark), "@")) refuse(what, "may not hold credentials");
  if (segments.empty() || !is_made_of(segments.front(), ".-_") || segments.front().starts_with('.'))
    refuse(what, "has no valid name of a bucket");

  BucketAddress address{.bucket = segments.front()};
  for (size_t i = 1; i < segments.size(); ++i) {
    if (segments[i].empty()) continue;
    if (!is_made_of(segments[i], ".-_=") || is_one_of(segments[i], {".", ".."}))
      refuse(what, "has a prefix that is not folders named with letters, digits and . - _ =");
    address.prefix += segments[i] + "/";
  }
  const auto setting = [&](const char* parameter, const char* first, const char* second) {
    const std::string value = query.contains(parameter) ? query[parameter] : environment(first);
    return std::string(trim(value.empty() ? environment(second) : value));
  };
  address.region = setting("region", "AWS_REGION", "AWS_DEFAULT_REGION");
  if (address.region.empty()) {
    throw Error(ErrorKind::invalid, "the store {} has no region", Location(address).str())
        .next("add '?region=REGION' to it, or set AWS_REGION; servers that have no regions mostly take us-east-1");
  }
  if (!is_made_of(address.region, "-_")) refuse(what, "has a region that is not letters, digits and hyphens");
  const std::string endpoint = setting("endpoint", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
  if (!endpoint.empty()) address.endpoint = checked_endpoint(endpoint, what);
  return address;
}

http::Url bucket_url(const BucketAddress& address) {
  if (!address.endpoint.empty()) return http::parse_url(fmt::format("{}/{}/", address.endpoint, address.bucket));
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", address.region, address.region.starts_with("cn-") ? ".cn" : "");
  // AWS's certificate covers only one label before its own name.
  return http::parse_url(is_dns_label(address.bucket) ? fmt::format("https://{}.{}/", address.bucket, host)
                                                      : fmt::format("https://{}/{}/", host, address.bucket));
}

Credentials find_credentials(const Environment& environment) {
  const auto variable = [&](const char* name) { return std::string(trim(environment(name))); };
  const std::string id = variable("AWS_ACCESS_KEY_ID");
  const std::string key = variable("AWS_SECRET_ACCESS_KEY");
  if (id.empty() != key.empty()) {
    throw Error(ErrorKind::invalid, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set")
        .next("set both, or neither");
  }
  if (!id.empty())
    return {id, Secret(key), Secret(variable("AWS_SESSION_TOKEN")), "the credentials in AWS_ACCESS_KEY_ID"};

  const std::string profile = variable("AWS_PROFILE").empty() ? "default" : variable("AWS_PROFILE");
  os::Path file = environment("AWS_SHARED_CREDENTIALS_FILE");
  if (file.empty()) file = os::invoking_home() / ".aws/credentials";
  auto values = read_profile(os::read_file_if_present(file).value_or(""), profile);
  if (!values || (*values)["aws_access_key_id"].empty() || (*values)["aws_secret_access_key"].empty()) {
    throw Error(ErrorKind::denied, "no credentials for S3: AWS_ACCESS_KEY_ID is not set, and {} has no {}profile {}",
                file.native(), values ? "keys in " : "", profile)
        .next(
            "set it and AWS_SECRET_ACCESS_KEY, which `aws configure export-credentials --format env` prints for a role "
            "or a single sign-on; sudo passes them on only with --preserve-env");
  }
  return {(*values)["aws_access_key_id"], Secret((*values)["aws_secret_access_key"]),
          Secret((*values)["aws_session_token"]),
          fmt::format("the credentials of profile {} in {}", profile, file.native())};
}

}  // namespace slipway::store::s3
