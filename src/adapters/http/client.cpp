#include "adapters/http/client.h"

#include "adapters/os/socket.h"
#include "base/error.h"

namespace slipway::http {

Server server_at(const Endpoint& endpoint, const Credentials& credentials) {
  return {endpoint.address.str(), endpoint.port, TlsContext::client(credentials),
          [endpoint](const Deadline& deadline) { return os::connect_tcp(endpoint, deadline); }};
}

Stream Client::take_connection(const Deadline& deadline) {
  for (std::scoped_lock lock(mutex_); !idle_.empty();) {
    Stream stream = std::move(idle_.back());
    idle_.pop_back();
    if (!stream.is_stale()) return stream;
  }
  const Deadline soon(std::min<Duration>(deadline.remaining(), 30s), deadline.stop());
  Stream stream(server_.connect(soon));
  if (server_.tls) stream.start_client_tls(*server_.tls, server_.host, soon);
  return stream;
}

Response Client::send(const Request& request, const Deadline& deadline, const BodySink& sink, Duration patience) {
  std::string host = contains(server_.host, ":") ? "[" + server_.host + "]" : server_.host;
  if (server_.port != (server_.tls ? 443 : 80)) host += fmt::format(":{}", server_.port);
  Stream stream = take_connection(deadline);
  try {
    write_request(stream, host, request, deadline);
    Response response = read_response(stream, deadline, sink, patience);
    std::scoped_lock lock(mutex_);
    if (response.keep_alive && idle_.size() < 8) idle_.push_back(std::move(stream));
    return response;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable || request.method == "GET") throw;
    throw Error(ErrorKind::outcome_unknown, "{}", error.what()).because(error.cause());
  }
}

}  // namespace slipway::http
