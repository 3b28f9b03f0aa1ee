// The only file that includes Beast, which is slow to compile. It does the parsing; the I/O is Stream's.
#include "adapters/http/message.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "adapters/os/files.h"
#include "base/error.h"
#include "base/version.h"

namespace slipway::http {
namespace {

namespace beast = boost::beast;

constexpr size_t kLargestResponse = size_t{256} << 20;

template <bool IsRequest>
class Parser : public beast::http::basic_parser<IsRequest> {
 public:
  Parser(size_t limit, BodySink sink) : limit_(limit), sink_(std::move(sink)) {
    this->body_limit(UINT64_MAX);
    this->header_limit(64 << 10);
    this->eager(true);
  }

  // Reads one whole message. False if the stream ended before it began.
  bool read(Stream& stream, const Deadline& deadline, Duration patience, std::string buffer = {}) {
    bool is_fresh = !buffer.empty();
    while (!this->is_done()) {
      beast::error_code error;
      if (deadline.passed()) throw Error(ErrorKind::unavailable, "no answer in time");
      if (!std::exchange(is_fresh, false) &&
          !stream.read_into(buffer, Deadline(std::min(patience, deadline.remaining()), deadline.stop()))) {
        if (!this->got_some()) return false;
        this->put_eof(error);
        if (error) throw Error(ErrorKind::unavailable, "the connection closed in the middle of a message");
      }
      while (!error && !buffer.empty() && !this->is_done()) {
        buffer.erase(0, this->put(boost::asio::buffer(buffer), error));
      }
      // Beast puts no bound on a chunk's own head, nor on trailers.
      if (error == beast::http::error::header_limit || (error && buffer.size() > (128 << 10)))
        throw Error(ErrorKind::denied, "its headers are over 64 KiB");
      if (after_head && this->is_header_done()) std::exchange(after_head, {})();
      if (error && error != beast::http::error::need_more) {
        throw Error(ErrorKind::failed, "malformed HTTP: {}", error.message());
      }
    }
    return true;
  }

  Request request;
  Response response;
  std::function<void()> after_head;

 private:
  using View = beast::string_view;
  using Code = beast::error_code;

  void on_request_impl(beast::http::verb, View method, View target, int, Code&) override {
    request.method = std::string(method);
    request.target = std::string(target);
  }
  void on_response_impl(int status, View, int, Code&) override { response.status = status; }
  void on_field_impl(beast::http::field name, View text, View value, Code&) override {
    (IsRequest ? request.headers : response.headers)[lower({text.data(), text.size()})] = std::string(value);
    if (name == beast::http::field::location) response.location = std::string(value);
  }
  size_t on_body_impl(View piece, Code&) override {
    std::string& body = IsRequest ? request.body : response.body;
    if (sink_ && response.ok()) {
      sink_({piece.data(), piece.size()});
    } else if (body.append(piece.data(), piece.size()).size() > limit_) {
      throw Error(ErrorKind::invalid, "an HTTP body is over {} bytes", limit_);
    }
    return piece.size();
  }
  size_t on_chunk_body_impl(uint64_t, View piece, Code& code) override { return on_body_impl(piece, code); }
  void on_header_impl(Code&) override {
    if (IsRequest && this->content_length().value_or(0) > limit_)
      throw Error(ErrorKind::invalid, "an HTTP body is over {} bytes", limit_);
  }
  void on_body_init_impl(const boost::optional<uint64_t>& length, Code&) override {
    if (IsRequest && length) request.body.reserve(*length);
  }
  void on_chunk_header_impl(uint64_t, View, Code&) override {}
  void on_finish_impl(Code&) override {}

  size_t limit_;
  BodySink sink_;
};

}  // namespace

void write_request(Stream& stream, const std::string& host, const Request& request, const Deadline& deadline) {
  if ((request.target + host).find_first_of(" \r\n") != std::string::npos) {
    throw Error(ErrorKind::invalid, "a URL holds a space or a line break");
  }
  std::string head = fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: slipway/{}\r\n", request.method,
                                 request.target, host, slipway_version());
  for (const auto& [name, value] : request.headers) {
    if ((name + value).find_first_of("\r\n") != std::string::npos)
      throw Error(ErrorKind::invalid, "an HTTP header holds a line break");
    head += fmt::format("{}: {}\r\n", name, value);
  }
  if (request.method != "GET") {
    head += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", request.content_type, request.body.size());
  }
  head += "\r\n";
  // A small body shares the head's packet, and a large one is not copied.
  const bool is_small = request.body.size() < (64 << 10);
  stream.write(is_small ? head + request.body : head, deadline);
  if (!is_small) stream.write(request.body, deadline);
}

Response file_response(const std::string& path) {
  return {.source = [path](const BodySink& sink) { os::read_chunks(path, sink); },
          .size = os::size_of(path),
          .content_type = "application/octet-stream"};
}

void write_response(Stream& stream, const Response& response, const Deadline& deadline) {
  const beast::string_view reason = beast::http::obsolete_reason(beast::http::int_to_status(response.status));
  const bool in_chunks = response.size < 0;
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, std::string_view(reason.data(), reason.size()));
  if (response.status != 204) {
    head += fmt::format("Content-Type: {}\r\n", response.content_type);
    head += in_chunks
                ? "Transfer-Encoding: chunked\r\n"
                : fmt::format("Content-Length: {}\r\n", response.source ? response.size : std::ssize(response.body));
  }
  for (const auto& [name, value] : response.headers) {
    if (value.find_first_of("\r\n") == std::string::npos) head += fmt::format("{}: {}\r\n", name, value);
  }
  stream.write(head + (response.keep_alive ? "\r\n" : "Connection: close\r\n\r\n") + response.body, deadline);
  if (!response.source) return;
  // However large it is, each piece has a time of its own.
  response.source([&](std::string_view piece) {
    if (!in_chunks) return stream.write(piece, {30s, deadline.stop()});
    if (!piece.empty()) stream.write(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece), {30s, deadline.stop()});
  });
  if (in_chunks) stream.write("0\r\n\r\n", {30s, deadline.stop()});
}

std::optional<Request> read_request(Stream& stream, size_t limit, const Deadline& deadline) {
  Parser<true> parser(limit, {});
  if (!parser.read(stream, deadline, kEndless)) return std::nullopt;
  return std::move(parser.request);
}

std::optional<Request> read_request(Stream& stream, const Limits& limits, const std::stop_token& stop) {
  std::string first;
  if (!stream.read_into(first, {limits.idle, stop})) return std::nullopt;
  const Deadline deadline(limits.request, stop);
  Parser<true> parser(limits.body, {});
  parser.after_head = [&] {
    const StringMap& headers = parser.request.headers;
    if (!parser.is_done() && headers.contains("expect")) stream.write("HTTP/1.1 100 Continue\r\n\r\n", deadline);
  };
  try {
    parser.read(stream, deadline, kEndless, std::move(first));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::invalid)
      throw Refusal(413, fmt::format("a request's body takes at most {} bytes", limits.body));
    if (error.kind() == ErrorKind::denied) throw Refusal(431, "a request's headers take at most 64 KiB");
    if (error.kind() == ErrorKind::failed) throw Refusal(400, error.what());
    if (deadline.passed() && !stop.stop_requested())
      throw Refusal(408, "a request must arrive whole within " + format_duration(limits.request));
    throw;
  }
  parser.request.keep_alive = parser.keep_alive();
  return std::move(parser.request);
}

Response read_response(Stream& stream, const Deadline& deadline, const BodySink& sink, Duration patience) {
  Parser<false> parser(kLargestResponse, sink);
  if (!parser.read(stream, deadline, patience)) throw Error(ErrorKind::unavailable, "the connection was closed");
  parser.response.keep_alive = parser.keep_alive();
  return std::move(parser.response);
}

}  // namespace slipway::http
