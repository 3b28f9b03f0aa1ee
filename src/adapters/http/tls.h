// TLS settings, and a blocking byte stream that has TLS or not.
#pragma once

#include <memory>
#include <string>

#include "adapters/os/fd.h"
#include "base/secret.h"
#include "base/text.h"

struct ssl_ctx_st;
struct ssl_st;

namespace slipway::http {

// PEM texts.
struct Credentials {
  std::string trusted;  // CA certificates; a client with none trusts the host's
  std::string certificate;
  Secret key;
  bool operator==(const Credentials&) const = default;
};

class TlsContext {
 public:
  static TlsContext client(const Credentials& credentials);
  // Trusts the host's CAs, and these.
  static TlsContext public_client(const std::string& also_trusted);
  // A client certificate is checked if one is sent. Whether one is needed is the handler's business.
  static TlsContext server(const Credentials& credentials);
  // Asks for no certificate, which a browser would ask its user for, and takes TLS 1.2 too.
  static TlsContext public_server(const Credentials& credentials);
  ssl_ctx_st* get() const { return context_.get(); }

 private:
  TlsContext(bool server, const Credentials& credentials);
  std::shared_ptr<ssl_ctx_st> context_;
};

// Failures are Errors of kind `unavailable`, or `cancelled`.
class Stream {
 public:
  explicit Stream(os::Fd socket);
  // The server's certificate must be for `host`, a name or an address.
  void start_client_tls(const TlsContext& context, const std::string& host, const Deadline& deadline);
  void start_server_tls(const TlsContext& context, const Deadline& deadline);

  // Adds what arrives next to `buffer`. False at the end of the stream.
  bool read_into(std::string& buffer, const Deadline& deadline);
  void write(std::string_view bytes, const Deadline& deadline);
  // For a stream at rest: whether the other side has since closed it.
  bool is_stale() const;
  // The organizations in the peer's verified certificate.
  Strings peer_groups() const;

 private:
  // Repeats an OpenSSL call until it completes. Returns its result, or 0 at the end of the stream.
  template <typename Call>
  int drive(const Deadline& deadline, Call call);

  os::Fd socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
};

}  // namespace slipway::http
