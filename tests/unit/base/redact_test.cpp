#include "base/redact.h"

#include <gmock/gmock.h>

#include "base/encoding.h"

namespace slipway {
namespace {

TEST(Redact, takes_out_a_known_secret_in_each_encoding) {
  EXPECT_EQ(redact("a p@ss w, p%40ss%20w and " + to_base64("p@ss w"), {"p@ss w"}), "a ***, *** and ***");
}

TEST(Redact, takes_out_what_has_the_shape_of_a_secret) {
  const StringMap cases = {{"pull https://me:pw@host/a?sig=1 failed", "pull https://***@host/a?*** failed"},
                           {"--db-password=hunter2 --v=2", "--db-password=*** --v=2"},
                           {R"({"Token": "a b", "n": 1})", R"({"Token": "***", "n": 1})"},
                           {"SECRET_KEY=a auth = \"b\"", "SECRET_KEY=*** auth = \"***\""},
                           {"Authorization: Bearer abc.def", "Authorization: Bearer ***"},
                           {"-----BEGIN PRIVATE KEY-----\nMIG\n-----END PRIVATE KEY-----\nrest",
                            "-----BEGIN PRIVATE KEY-----***-----END PRIVATE KEY-----\nrest"},
                           {"-----BEGIN EC PRIVATE KEY-----\ncut short", "-----BEGIN EC PRIVATE KEY-----***"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(redact(text, {}), expected);
}

TEST(Redact, leaves_the_rest_as_it_is) {
  const std::string text =
      "https://host/a@b: no such secret\n--enable-bootstrap-token-auth=true\ntoken: '', a: 'b'\ntoken";
  EXPECT_EQ(redact(text, {""}), text);
}

}  // namespace
}  // namespace slipway
