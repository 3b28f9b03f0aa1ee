// HTTP/1.1 messages, and reading and writing them on a stream.
#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "adapters/http/tls.h"

namespace slipway::http {

struct Request {
  std::string method = "GET";
  std::string target;
  std::string body;
  std::string content_type = "application/json";
  // From a client: any beyond Host, User-Agent and those that describe the body. On a server: all, in lower case.
  StringMap headers;
  Strings peer_groups;  // on a server: from the client's certificate
  bool keep_alive = true;
};

// Takes a successful response's body piece by piece, in place of Response::body.
using BodySink = std::function<void(std::string_view)>;

struct Response {
  int status = 200;
  std::string body;
  std::string location;
  bool keep_alive = true;
  StringMap headers;  // on a client: by name in lower case; on a server: any beyond those that describe the body
  // On a server: what gives `size` bytes to send in place of `body`; or any number, if that is negative.
  std::function<void(const BodySink&)> source;
  int64_t size = 0;
  std::string content_type = "application/json";
  bool ok() const { return status >= 200 && status < 300; }
};

// A patience that never runs out before a deadline does.
constexpr Duration kEndless = 24h * 3650;

Response file_response(const std::string& path);

void write_request(Stream& stream, const std::string& host, const Request& request, const Deadline& deadline);
void write_response(Stream& stream, const Response& response, const Deadline& deadline);

// Nothing if the stream ends before a request begins. `limit` bounds the body, given who is asking.
std::optional<Request> read_request(Stream& stream, size_t limit, const Deadline& deadline);
// For a caller who is to be told why.
struct Refusal : std::runtime_error {
  Refusal(int code, const std::string& message) : std::runtime_error(message), status(code) {}
  int status;
};
struct Limits {
  size_t body = size_t{2} << 20;
  Duration idle = 30s;     // until a request begins
  Duration request = 10s;  // from then until it is whole
};
// Throws a Refusal for one that is too large, too slow or malformed.
std::optional<Request> read_request(Stream& stream, const Limits& limits, const std::stop_token& stop);

// With a sink, `patience` bounds each silence as well.
Response read_response(Stream& stream, const Deadline& deadline, const BodySink& sink, Duration patience);

}  // namespace slipway::http
