#include "adapters/http/outbound.h"

#include <gmock/gmock.h>

#include <thread>

#include "adapters/http/download.h"
#include "adapters/http/tls.h"
#include "adapters/os/process.h"
#include "adapters/os/socket.h"
#include "base/encoding.h"

namespace slipway::http {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// A proxy that answers in the server's place, so the names in these tests are never looked up.
class Proxy : public testing::Test {
 protected:
  Proxy() { forget_variables(); }
  ~Proxy() override { forget_variables(); }
  static void forget_variables() {
    for (const char* name : {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"})
      ::unsetenv(name);
  }

  std::string url(const std::string& user = "") const {
    return fmt::format("http://{}127.0.0.1:{}", user, os::local_port(listener_));
  }

  // Returns the self-signed certificate that the far end of a tunnel will show.
  std::string serve_tls() {
    const os::Path key = folder_.path() / "key.pem";
    std::string certificate =
        os::run_checked({.argv = {"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                                  "-addext", "subjectAltName=DNS:files.test", "-keyout", key}},
                        30s);
    tls_ = TlsContext::server({.certificate = certificate, .key = Secret(os::read_file(key))});
    return certificate;
  }

  // The content, or the error's message.
  std::string get(const std::string& from, int status = 200) {
    const std::jthread server([&](const std::stop_token& stop) {
      try {
        if (os::wait_readable({listener_.get()}, {10s, stop})) answer(Stream(os::accept_connection(listener_)), status);
      } catch (const Error&) {
        // The client gave up, as some tests want it to.
      }
    });
    try {
      download(from, folder_.path() / "file", outbound_, {.limit = 100, .attempts = 1});
      return os::read_file(folder_.path() / "file");
    } catch (const Error& error) {
      return error.what();
    }
  }

  void answer(Stream stream, int status) {
    const auto hear = [&] {
      std::string& head = requests_.emplace_back();
      while (!contains(head, "\r\n\r\n") && stream.read_into(head, 10s)) continue;
      return head;
    };
    if (hear().starts_with("CONNECT") && status == 200) {
      stream.write("HTTP/1.0 200 Connection established\r\n\r\n", 10s);
      stream.start_server_tls(tls_.value(), 10s);
      hear();
    }
    stream.write(fmt::format("HTTP/1.1 {} Status\r\nContent-Length: 7\r\n\r\ncontent", status), 10s);
  }

  Outbound outbound_;
  os::TempDir folder_;
  os::Fd listener_ = os::listen_tcp({IpAddress::loopback(), 0});
  std::optional<TlsContext> tls_;
  Strings requests_;
};

TEST_F(Proxy, is_handed_a_plain_download_whole_with_its_password_decoded) {
  outbound_ = {Secret(url("me:p%40ss%3A@"))};
  EXPECT_EQ(get("http://files.test:8080/a?b"), "content");
  EXPECT_THAT(requests_, ElementsAre(AllOf(StartsWith("GET http://files.test:8080/a?b HTTP/1.1\r\n"),
                                           HasSubstr("Proxy-Authorization: Basic " + to_base64("me:p@ss:")))));
}

TEST_F(Proxy, tunnels_https_to_a_server_that_an_added_authority_vouches_for) {
  const std::string certificate = serve_tls();
  outbound_ = {Secret(url("me:pass@"))};
  EXPECT_THAT(get("https://files.test/a"), HasSubstr("not trusted"));
  requests_.clear();
  outbound_ = {Secret(url("me:pass@")), {}, certificate};
  EXPECT_EQ(get("https://files.test/a"), "content");
  EXPECT_THAT(requests_, ElementsAre(AllOf(StartsWith("CONNECT files.test:443 "), HasSubstr(to_base64("me:pass"))),
                                     AllOf(StartsWith("GET /a "), Not(HasSubstr("Authorization")))));
  // One cluster's authority is nothing to the next connection.
  outbound_.trusted.clear();
  EXPECT_THAT(get("https://files.test/a"), HasSubstr("not trusted"));
}

TEST_F(Proxy, is_named_in_its_refusals_and_its_password_is_not) {
  outbound_ = {Secret(url("me:hunter2@"))};
  for (const char* from : {"http://files.test/a", "https://files.test/a"}) {
    EXPECT_THAT(get(from, 407), AllOf(HasSubstr("the proxy 127.0.0.1:"), HasSubstr("refuses the user or password"),
                                      Not(HasSubstr("hunter2"))));
  }
  EXPECT_THAT(get("https://files.test/a", 403), HasSubstr("answers HTTP 403"));
  ::setenv("HTTPS_PROXY", "socks5://me:hunter2@127.0.0.1:1", 1);
  outbound_ = {};
  EXPECT_THAT(get("https://files.test/a"), AllOf(HasSubstr("HTTPS_PROXY is not"), Not(HasSubstr("hunter2"))));
}

TEST_F(Proxy, comes_from_the_environment_only_when_none_is_set) {
  ::setenv("https_proxy", "secure.test:3128", 1);
  ::setenv("NO_PROXY", "other.test, inside.test", 1);
  EXPECT_EQ(proxy_for(parse_url("https://files.test"), outbound_).value().authority, "secure.test:3128");
  EXPECT_FALSE(proxy_for(parse_url("http://files.test"), outbound_));
  EXPECT_FALSE(proxy_for(parse_url("https://inside.test"), outbound_));
  outbound_ = {Secret("http://own.test:1")};
  EXPECT_EQ(proxy_for(parse_url("https://inside.test"), outbound_).value().authority, "own.test:1");
}

TEST_F(Proxy, reaches_children_through_their_environment) {
  EXPECT_EQ(outbound_environment(outbound_, folder_.path()), StringMap{});
  outbound_ = {Secret("http://me:pass@own.test:1"), {".inside.test"}, "PEM\n"};
  StringMap environment = outbound_environment(outbound_, folder_.path());
  EXPECT_EQ(environment["http_proxy"], "http://me:pass@own.test:1");
  EXPECT_EQ(environment["HTTPS_PROXY"], "http://me:pass@own.test:1");
  EXPECT_THAT(environment["no_proxy"], StartsWith(".inside.test,localhost"));
  EXPECT_THAT(os::read_file(environment["SSL_CERT_FILE"]), testing::EndsWith("PEM\n"));
}

TEST(NoProxy, matches_as_go_does) {
  const Strings entries = {"Foo.test",     ".sub.test",   "*.star.test",    "port.test:8443", "192.0.2.0/24",
                           "198.51.100.7", "2001:db8::1", "203.0.113.1:80", "2.3.4",          ""};
  const auto direct = [&](const std::string& server) { return is_direct(parse_url("https://" + server), entries); };
  for (const char* server : {"foo.test", "a.FOO.test:1", "a.sub.test", "a.star.test", "port.test:8443", "192.0.2.9",
                             "198.51.100.7:5", "[2001:db8:0::1]", "203.0.113.1:80", "localhost", "127.0.0.2", "[::1]"})
    EXPECT_TRUE(direct(server)) << server;
  for (const char* server : {"xfoo.test", "sub.test", "star.test", "port.test", "192.0.3.9", "203.0.113.1", "1.2.3.4"})
    EXPECT_FALSE(direct(server)) << server;
  EXPECT_TRUE(is_direct(parse_url("http://any.test"), {"*"}));
}

}  // namespace
}  // namespace slipway::http
