#include "adapters/http/download.h"

#include "adapters/os/process.h"
#include "assets/support.h"
#include "base/encoding.h"

namespace slipway::assets {
namespace {

class DownloadTest : public testing::Test {
 protected:
  std::string get(const std::string& url, const http::DownloadLimits& limits = {.limit = 100, .attempts = 2}) const {
    const auto sha256 = http::download(url, folder_.path() / "file", {}, limits);
    if (!sha256) return "absent";
    EXPECT_EQ(sha256, os::sha256_of_file(folder_.path() / "file"));
    return os::read_file(folder_.path() / "file");
  }
  static std::string redirect(const std::string& location) { return WebServer::response(302, "moved", location); }

  os::TempDir folder_;
  WebServer server_;
};

TEST_F(DownloadTest, follows_absolute_and_relative_redirects) {
  WebServer storage;
  server_.reply("/a", {redirect("/dir/b")});
  server_.reply("/dir/b", {redirect("c")});
  server_.reply("/dir/c", {redirect(storage.url("/d?signature=1"))});
  storage.serve("/d?signature=1", "content");
  EXPECT_EQ(get(server_.url("/a")), "content");
}

TEST_F(DownloadTest, gives_up_on_a_redirect_loop) {
  server_.reply("/a", {redirect("/a")});
  EXPECT_THAT(failure(ErrorKind::failed, [&] { get(server_.url("/a")); }), HasSubstr("redirects more than"));
}

TEST_F(DownloadTest, checks_the_certificate_and_never_goes_from_https_down_to_http) {
  const os::Path certificate = folder_.path() / "certificate.pem";
  const os::Path key = folder_.path() / "key.pem";
  os::run_checked({.argv = {"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
                            "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate}},
                  30s);
  WebServer secure(
      http::TlsContext::server({.certificate = os::read_file(certificate), .key = Secret(os::read_file(key))}));
  secure.serve("/file", "content");
  secure.reply("/down", {redirect(server_.url("/file"))});
  EXPECT_THAT(failure(ErrorKind::unavailable, [&] { get(secure.url("/file")); }), HasSubstr("not trusted"));

  const ScopedVariable trusted("SSL_CERT_FILE", certificate);
  EXPECT_EQ(get(secure.url("/file")), "content");
  EXPECT_THAT(failure(ErrorKind::denied, [&] { get(secure.url("/down")); }), HasSubstr("from https down to"));
  EXPECT_THAT(server_.requests(), IsEmpty());
}

TEST_F(DownloadTest, starts_again_after_a_truncated_body_or_a_busy_server) {
  const std::string whole = WebServer::response(200, "content");
  server_.reply("/cut", {whole.substr(0, whole.size() - 3), whole});
  server_.reply("/busy", {WebServer::response(503), whole});
  EXPECT_EQ(get(server_.url("/cut")), "content");
  EXPECT_EQ(get(server_.url("/busy")), "content");
}

TEST_F(DownloadTest, stops_trying_when_every_answer_is_truncated) {
  server_.reply("/cut", {"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\nshort"});
  EXPECT_THAT(failure(ErrorKind::unavailable, [&] { get(server_.url("/cut")); }),
              AllOf(HasSubstr("closed in the middle"), HasSubstr("2 attempts")));
  EXPECT_EQ(server_.requests().size(), 2);
}

TEST_F(DownloadTest, asks_only_once_for_a_file_that_is_absent_or_too_large) {
  server_.serve("/large", std::string(101, 'x'));
  EXPECT_EQ(get(server_.url("/absent")), "absent");
  EXPECT_THAT(failure(ErrorKind::invalid, [&] { get(server_.url("/large")); }), HasSubstr("limit of 100 bytes"));
  EXPECT_EQ(server_.requests().size(), 2);
}

TEST_F(DownloadTest, sends_a_password_only_to_the_server_that_it_is_for) {
  WebServer storage;
  server_.reply("/a", {redirect("/b")});
  server_.reply("/b", {redirect(storage.url("/c"))});
  storage.reply("/c", {WebServer::response(403)});
  EXPECT_THAT(failure(ErrorKind::denied, [&] { get(server_.url("/a", "me:se%2Fcret")); }), Not(HasSubstr("cret")));
  const auto authorized = HasSubstr("Authorization: Basic " + to_base64("me:se/cret"));
  EXPECT_THAT(server_.requests(), ElementsAre(authorized, authorized));
  EXPECT_THAT(storage.requests(), ElementsAre(Not(HasSubstr("Authorization"))));
}

TEST_F(DownloadTest, looks_up_a_name_in_the_hosts_file) {
  server_.serve("/file", "content");
  std::string url = server_.url("/file");
  EXPECT_EQ(get(url.replace(url.find("127.0.0.1"), 9, "localhost")), "content");
}

TEST_F(DownloadTest, refuses_what_is_not_an_http_url) {
  for (const char* url : {"ftp://127.0.0.1/a", "http://", "http://127.0.0.1:0/", "http://127.0.0.1/a b", "plain"}) {
    EXPECT_THAT(failure(ErrorKind::invalid, [&] { get(url); }), HasSubstr("not a valid http")) << url;
  }
}

TEST(PrintableUrl, hides_passwords_tokens_and_queries) {
  EXPECT_EQ(http::printable("https://me:secret@host/a"), "https://me:***@host/a");
  EXPECT_EQ(http::printable("https://me:se/c@ret@host/a"), "https://me:***@host/a");
  EXPECT_EQ(http::printable("https://token@host/a"), "https://***@host/a");
  EXPECT_EQ(http::printable("https://host/a?signature=1"), "https://host/a?***");
  EXPECT_EQ(http::printable("https://host/a@1"), "https://host/a@1");
  EXPECT_EQ(http::printable("https://host:8443/a"), "https://host:8443/a");
  EXPECT_EQ(http::printable("packages"), "packages");
}

}  // namespace
}  // namespace slipway::assets
