// A small HTTPS server: a thread for each connection, up to a limit.
#pragma once

#include <functional>
#include <stop_token>

#include "adapters/http/message.h"

namespace slipway::http {

struct Service {
  // Asked for each connection, so that a renewed certificate takes effect.
  std::function<TlsContext()> tls;
  std::function<Response(const Request&)> handle;
};

// Serves until a stop is requested. Callers with no certificate get one small request a connection, and little time.
void serve(const os::Fd& listener, const Service& service, const std::stop_token& stop);

// One for people, who are told why they are turned away.
struct PublicService {
  std::function<std::optional<TlsContext>()> tls;
  std::function<Response(const Request&)> handle;
  std::function<Response(const Refusal&)> refuse;
  Limits limits;
  size_t connections = 0;
};

void serve(const os::Fd& listener, const PublicService& service, const std::stop_token& stop);

}  // namespace slipway::http
