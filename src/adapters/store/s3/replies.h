// Making sense of what an S3 server answers.
#pragma once

#include "adapters/store/location.h"
#include "adapters/store/s3/sigv4.h"
#include "base/error.h"

namespace slipway::store::s3 {

// The text of each element with that name. S3's XML is plain enough for this.
Strings elements(std::string_view xml, std::string_view name);
// That of the first, or "".
std::string element(std::string_view xml, std::string_view name);

std::string header(const http::Response& response, const std::string& name);
// How far the server's clock is ahead of this host's, to within a second or so. Nothing if it does not say.
std::optional<Duration> clock_lead(const http::Response& response);

// Whether the same request may do better later.
bool is_transient(const http::Response& response);
// The cause and the next step, for an answer that is no success. `action` is such as "read s3://bucket/key".
Error refusal(const http::Response& response, const std::string& action, const BucketAddress& address,
              const Credentials& credentials);
// For a server that says that it has no conditional writes, or shows it.
Error lacks_conditional_writes(const BucketAddress& address);

}  // namespace slipway::store::s3
