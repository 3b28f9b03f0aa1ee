#include "adapters/http/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>

#include "adapters/http/outbound.h"
#include "adapters/os/socket.h"
#include "base/address.h"
#include "base/error.h"

namespace slipway::http {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

Bio reader(const std::string& text) { return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free}; }

Certificate next_certificate(const Bio& bio) {
  return {PEM_read_bio_X509(bio.get(), nullptr, nullptr, nullptr), X509_free};
}

void trust(SSL_CTX* context, const std::string& certificates) {
  const Bio authorities = reader(certificates);
  while (const Certificate authority = next_certificate(authorities)) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get());
  }
}

void trust_host_authorities(SSL_CTX* context) {
  for (const std::string& file : host_authority_files()) {
    if (SSL_CTX_load_verify_locations(context, file.c_str(), nullptr) == 1) break;
  }
}

}  // namespace

TlsContext TlsContext::client(const Credentials& credentials) { return {false, credentials}; }

TlsContext TlsContext::public_client(const std::string& also_trusted) {
  TlsContext context(false, {});
  trust(context.get(), also_trusted);
  return context;
}

TlsContext TlsContext::server(const Credentials& credentials) { return {true, credentials}; }

TlsContext TlsContext::public_server(const Credentials& credentials) {
  TlsContext context(true, credentials);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_NONE, nullptr);
  return context;
}

TlsContext::TlsContext(bool server, const Credentials& credentials)
    : context_(SSL_CTX_new(server ? TLS_server_method() : TLS_client_method()), SSL_CTX_free) {
  SSL_CTX_set_min_proto_version(get(), server ? TLS1_3_VERSION : TLS1_2_VERSION);
  SSL_CTX_set_verify(get(), SSL_VERIFY_PEER, nullptr);
  // HTTP frames its own messages, so a close without TLS's farewell hides nothing.
  SSL_CTX_set_options(get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(get(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_num_tickets(get(), 0);
  if (credentials.trusted.empty() && !server) trust_host_authorities(get());
  trust(get(), credentials.trusted);
  if (!credentials.certificate.empty()) {
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
        PEM_read_bio_PrivateKey(reader(credentials.key.reveal()).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
    const Bio chain = reader(credentials.certificate);
    const Certificate own = next_certificate(chain);
    if (!key || !own || SSL_CTX_use_cert_and_key(get(), own.get(), key.get(), nullptr, 1) != 1) {
      throw Error(ErrorKind::failed, "a TLS certificate and its key are damaged or do not match");
    }
    while (const Certificate link = next_certificate(chain)) SSL_CTX_add1_chain_cert(get(), link.get());
  }
  ERR_clear_error();
}

Stream::Stream(os::Fd socket) : socket_(std::move(socket)), tls_(nullptr, SSL_free) {}

template <typename Call>
int Stream::drive(const Deadline& deadline, Call call) {
  for (bool ready = true; ready;) {
    ERR_clear_error();
    const int result = call();
    const int problem = SSL_get_error(tls_.get(), result);
    if (result > 0) return result;
    if (problem == SSL_ERROR_ZERO_RETURN) return 0;
    if (problem == SSL_ERROR_WANT_READ) {
      ready = os::wait_readable({socket_.get()}, deadline);
    } else if (problem == SSL_ERROR_WANT_WRITE) {
      ready = os::wait_writable(socket_.get(), deadline);
    } else if (const long verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK) {
      const bool is_out_of_date = verdict == X509_V_ERR_CERT_HAS_EXPIRED;
      throw Error(ErrorKind::unavailable, "the peer's certificate is not trusted: {}",
                  X509_verify_cert_error_string(verdict))
          .because(is_out_of_date ? Cause::other : Cause::unknown_ca);
    } else {
      const unsigned long code = ERR_get_error();
      const char* reason = ERR_reason_error_string(code);
      throw Error(ErrorKind::unavailable, "the connection broke{}{}", reason ? ": " : "", reason ? reason : "")
          .because(ERR_GET_REASON(code) == SSL_R_TLSV1_ALERT_UNKNOWN_CA ? Cause::unknown_ca : Cause::other);
    }
  }
  if (deadline.stop().stop_requested()) throw Error(ErrorKind::cancelled, "stopped");
  throw Error(ErrorKind::unavailable, "no answer in time");
}

void Stream::start_client_tls(const TlsContext& context, const std::string& host, const Deadline& deadline) {
  tls_.reset(SSL_new(context.get()));
  SSL_set_fd(tls_.get(), socket_.get());
  if (IpAddress::parse(host)) {
    X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls_.get()), host.c_str());
  } else {
    SSL_set1_host(tls_.get(), host.c_str());
    SSL_set_tlsext_host_name(tls_.get(), host.c_str());
  }
  if (drive(deadline, [&] { return SSL_connect(tls_.get()); }) == 0) {
    throw Error(ErrorKind::unavailable, "the connection was closed");
  }
}

void Stream::start_server_tls(const TlsContext& context, const Deadline& deadline) {
  tls_.reset(SSL_new(context.get()));
  SSL_set_fd(tls_.get(), socket_.get());
  try {
    if (drive(deadline, [&] { return SSL_accept(tls_.get()); }) == 0)
      throw Error(ErrorKind::unavailable, "the connection was closed");
  } catch (const Error&) {
    // In TLS 1.3 a client sends its request before it hears that its certificate is refused. If the socket were closed
    // by then, it would learn only of a broken connection.
    if (SSL_get_verify_result(tls_.get()) != X509_V_OK) {
      while (!deadline.passed() && !os::receive(socket_, deadline).empty()) continue;
    }
    throw;
  }
}

bool Stream::read_into(std::string& buffer, const Deadline& deadline) {
  const size_t before = buffer.size();
  if (tls_) {
    std::array<char, 16384> record;
    buffer.append(record.data(), drive(deadline, [&] { return SSL_read(tls_.get(), record.data(), record.size()); }));
  } else {
    buffer += os::receive(socket_, deadline);
  }
  return buffer.size() > before;
}

void Stream::write(std::string_view bytes, const Deadline& deadline) {
  if (!tls_) return os::send_all(socket_, bytes, deadline);
  if (bytes.empty()) return;
  if (drive(deadline, [&] { return SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())); }) == 0) {
    throw Error(ErrorKind::unavailable, "the connection was closed");
  }
}

bool Stream::is_stale() const { return os::wait_readable({socket_.get()}, 0s); }

Strings Stream::peer_groups() const {
  Strings groups;
  const X509* peer = tls_ ? SSL_get0_peer_certificate(tls_.get()) : nullptr;
  if (peer == nullptr) return groups;
  const X509_NAME* subject = X509_get_subject_name(peer);
  for (int i = -1; (i = X509_NAME_get_index_by_NID(subject, NID_organizationName, i)) >= 0;) {
    const ASN1_STRING* value = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, i));
    groups.emplace_back(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)), ASN1_STRING_length(value));
  }
  return groups;
}

}  // namespace slipway::http
