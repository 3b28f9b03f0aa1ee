#include "store/proxy.h"

#include "adapters/http/url.h"
#include "adapters/os/socket.h"
#include "base/error.h"

namespace slipway::store {
namespace {

bool is_whole(const std::string& message) {
  const size_t end = message.find("\r\n\r\n");
  if (end == std::string::npos) return false;
  if (message.find("Transfer-Encoding: chunked") < end) return message.ends_with("\r\n0\r\n\r\n");
  const std::string_view field = "Content-Length: ";
  const size_t at = message.find(field);
  return at > end || message.size() >= end + 4 + std::stoul(message.substr(at + field.size(), 12));
}

}  // namespace

FaultyProxy::FaultyProxy(BucketAddress real, std::optional<http::TlsContext> tls)
    : real_(std::move(real)),
      tls_(std::move(tls)),
      listener_(os::listen_tcp({IpAddress::loopback(), 0})),
      acceptor_([this](const std::stop_token& stop) {
        std::vector<std::jthread> connections;
        while (os::wait_readable({listener_.get()}, {5min, stop})) {
          if (os::Fd socket = os::accept_connection(listener_))
            connections.emplace_back(&FaultyProxy::answer, this, std::move(socket));
        }
      }) {}

BucketAddress FaultyProxy::address() const {
  BucketAddress address = real_;
  address.endpoint = fmt::format("http{}://127.0.0.1:{}", tls_ ? "s" : "", os::local_port(listener_));
  return address;
}

void FaultyProxy::handle(Handler handler) {
  const std::scoped_lock lock(mutex_);
  handler_ = std::move(handler);
}

std::string FaultyProxy::forward(const std::string& request) const {
  const Deadline deadline(30s);
  http::Stream server(os::connect_tcp({IpAddress::loopback(), http::parse_url(real_.endpoint).port}, deadline));
  server.write(std::string(request).insert(request.find("\r\n"), "\r\nConnection: close"), deadline);
  std::string answer;
  // SeaweedFS now and then leaves the connection open after an answer that says it will close.
  while (!is_whole(answer) && server.read_into(answer, deadline)) continue;
  return answer;
}

void FaultyProxy::answer(os::Fd socket) {
  const Deadline deadline(30s);
  try {
    http::Stream client(std::move(socket));
    if (tls_) client.start_server_tls(*tls_, deadline);
    std::string request;
    while (!is_whole(request)) {
      if (!client.read_into(request, deadline)) return;
    }
    std::unique_lock lock(mutex_);
    const Handler handler = handler_;
    lock.unlock();
    client.write(handler ? handler(request) : forward(request), deadline);
  } catch (const Error&) {
    // The client sees a closed connection, and the test judges what it makes of that.
  }
}

std::string reply(int status, const std::string& body, const std::string& headers) {
  return fmt::format("HTTP/1.1 {} Status\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(),
                     headers, body);
}

}  // namespace slipway::store
