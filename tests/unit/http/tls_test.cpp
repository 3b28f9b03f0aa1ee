#include "adapters/http/tls.h"

#include <gmock/gmock.h>

#include <thread>

#include "adapters/os/process.h"
#include "adapters/os/socket.h"
#include "base/error.h"

namespace slipway::http {
namespace {

Credentials self_signed() {
  const os::TempDir folder;
  const os::Path key = folder.path() / "key.pem";
  const std::string certificate =
      os::run_checked({.argv = {"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                                "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key}},
                      30s);
  return {.certificate = certificate, .key = Secret(os::read_file(key))};
}

TEST(Tls, a_client_that_writes_late_still_hears_that_its_authority_is_unknown) {
  const Credentials own = self_signed();
  Credentials stranger = self_signed();
  stranger.trusted = own.certificate;
  const os::Fd listener = os::listen_tcp({IpAddress::loopback(), 0});
  const std::jthread server([&] {
    ASSERT_TRUE(os::wait_readable({listener.get()}, 10s));
    Stream stream(os::accept_connection(listener));
    EXPECT_THROW(stream.start_server_tls(TlsContext::server(own), 10s), Error);
  });
  Stream stream(os::connect_tcp({IpAddress::loopback(), os::local_port(listener)}, 10s));
  stream.start_client_tls(TlsContext::client(stranger), "127.0.0.1", 10s);
  ASSERT_TRUE(poll_until(10s, [&] { return stream.is_stale(); }));

  const auto ask = [&] {
    for (int part = 0; part < 100; ++part) stream.write("request", 10s);
    std::string answer;
    stream.read_into(answer, 10s);
  };
  EXPECT_THAT(ask, testing::ThrowsMessage<Error>(testing::HasSubstr("alert unknown ca")));
}

}  // namespace
}  // namespace slipway::http
