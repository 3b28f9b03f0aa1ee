#include "adapters/http/url.h"

#include "base/text.h"
#include "support/errors.h"

namespace slipway::http {
namespace {

using testing::FieldsAre;

TEST(Url, is_split_into_what_a_request_needs) {
  EXPECT_THAT(parse_url("HTTPS://files.test"), FieldsAre(true, "", "files.test", "files.test", 443, "/"));
  EXPECT_THAT(parse_url("http://files.test?a=1#b"), FieldsAre(false, "", "files.test", "files.test", 80, "/?a=1"));
  EXPECT_THAT(parse_url("http://me:a%2Fb@[fd00::1]:81/a%2Fb/../c?d=%2B+e"),
              FieldsAre(false, "me:a/b", "[fd00::1]:81", "fd00::1", 81, "/a%2Fb/../c?d=%2B+e"));
  EXPECT_EQ(parse_url("https://token@files.test/a@b").credentials, "token:");
}

TEST(Url, takes_a_host_whose_name_starts_like_an_address) {
  for (const std::string& host : Strings{"10.0.0.1", "10.0.0.1.nip.test", "1.2.3.4a", "3com.test", "my_host"})
    EXPECT_THAT(parse_url("http://" + host + ":81/a"), FieldsAre(false, "", host + ":81", host, 81, "/a"));
}

TEST(Url, takes_the_characters_that_people_and_servers_leave_unescaped) {
  EXPECT_EQ(parse_url("http://me@corp:p@ss^[%zz+:é%@proxy.test:3128").credentials, "me@corp:p@ss^[%zz+:é%");
  EXPECT_EQ(parse_url("http://files.test/é[1]/100%?a=b|c").target, "/%C3%A9%5B1%5D/100%25?a=b%7Cc");
}

TEST(Url, refuses_one_that_names_no_http_server_and_does_not_quote_it) {
  for (const char* text : {"", "files.test", "//files.test", "http:files.test", "http:///a", "s3://bucket/a",
                           "http://files.test:", "http://files.test:65536", "http://files.test:65616",
                           "http://[fd00::1", "http://me:sec/ret@files.test", "http://files.test/a\r\nHost: b"}) {
    EXPECT_THAT([&] { parse_url(text); }, Fails(ErrorKind::invalid, "it is not a valid http or https URL")) << text;
  }
}

TEST(Url, unescapes_only_whole_escapes) {
  EXPECT_EQ(unescape("a%20b+c%2fd%00"), std::string("a b+c/d\0", 8));
  EXPECT_EQ(unescape("100% %zz é %4"), "100% %zz é %4");
  EXPECT_EQ(unescape("%"), "%");
  EXPECT_EQ(unescape("%2541"), "%41");
}

}  // namespace
}  // namespace slipway::http
