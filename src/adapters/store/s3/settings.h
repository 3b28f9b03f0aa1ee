// Which bucket, at which server, with whose credentials. Nothing is guessed, and no metadata service is asked.
#pragma once

#include "adapters/http/url.h"
#include "adapters/store/location.h"
#include "adapters/store/s3/sigv4.h"

namespace slipway::store::s3 {

// Gives a variable's value, or "".
using Environment = std::function<std::string(const char*)>;

// s3://BUCKET/PREFIX?region=R&endpoint=URL. Errors do not quote it, in case it holds a password.
BucketAddress parse_address(std::string_view text, const Environment& environment,
                            const std::string& what = "the store");

// Its target ends in a slash, and an object's key follows that.
http::Url bucket_url(const BucketAddress& address);

// From the variables, or else from a profile of the shared credentials file.
Credentials find_credentials(const Environment& environment);

}  // namespace slipway::store::s3
