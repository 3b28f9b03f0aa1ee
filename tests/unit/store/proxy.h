// A proxy on loopback that stands before the S3 server, and misbehaves as a test tells it to.
#pragma once

#include <mutex>
#include <thread>

#include "adapters/http/tls.h"
#include "adapters/store/location.h"

namespace slipway::store {

class FaultyProxy {
 public:
  // From a request's bytes to a reply's. An empty reply closes the connection.
  using Handler = std::function<std::string(const std::string& request)>;

  explicit FaultyProxy(BucketAddress real, std::optional<http::TlsContext> tls = std::nullopt);

  // The same store, by way of the proxy.
  BucketAddress address() const;
  // What the real server answers.
  std::string forward(const std::string& request) const;
  // Until then, it forwards everything.
  void handle(Handler handler);

 private:
  void answer(os::Fd socket);

  const BucketAddress real_;
  const std::optional<http::TlsContext> tls_;
  const os::Fd listener_;
  std::mutex mutex_;
  Handler handler_;
  std::jthread acceptor_;
};

// `headers` are whole lines.
std::string reply(int status, const std::string& body, const std::string& headers = "");
inline std::string s3_error(int status, const std::string& code, const std::string& headers = "") {
  return reply(status, "<Error><Code>" + code + "</Code></Error>", headers);
}

}  // namespace slipway::store
