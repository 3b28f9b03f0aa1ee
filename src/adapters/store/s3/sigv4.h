// AWS Signature Version 4, as S3 takes it: in a header, with the payload's hash.
#pragma once

#include "adapters/http/message.h"
#include "base/secret.h"
#include "base/time.h"

namespace slipway::store::s3 {

struct Credentials {
  std::string key_id;
  Secret key;
  Secret session_token;
  std::string origin;  // for messages: "the credentials in AWS_ACCESS_KEY_ID"
};

// Nothing here is escaped.
struct Call {
  std::string method = "GET";
  std::string path;
  StringMap query;
  StringMap headers;  // by name in lower case
  std::string body;
};

// `host` is what the Host header will be.
http::Request sign(const Call& call, const std::string& host, const std::string& region, const Credentials& credentials,
                   WallClock::time_point now);

}  // namespace slipway::store::s3
