// A blocking HTTP client for one server. It keeps idle connections, and may be used from several threads.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "adapters/http/message.h"
#include "base/address.h"

namespace slipway::http {

struct Server {
  std::string host;  // the name or address that its certificate must have
  int port = 0;
  std::optional<TlsContext> tls;
  std::function<os::Fd(const Deadline&)> connect;
};

// Reached directly, over TLS.
Server server_at(const Endpoint& endpoint, const Credentials& credentials);

class Client {
 public:
  explicit Client(Server server) : server_(std::move(server)) {}

  // Any status is a result. It throws `unavailable` if the request had no effect, and `outcome_unknown` if one that is
  // not a GET was sent and got no answer. What a sink throws passes through.
  Response send(const Request& request, const Deadline& deadline, const BodySink& sink = {},
                Duration patience = kEndless);

 private:
  Stream take_connection(const Deadline& deadline);

  Server server_;
  std::mutex mutex_;
  std::vector<Stream> idle_;
};

}  // namespace slipway::http
