#include <gmock/gmock.h>

#include "adapters/roster/messages.h"
#include "base/error.h"

namespace slipway::roster {
namespace {

const Token kToken{"id", Secret("secret"), "node", Role::controller, "authority\n", {IpAddress::loopback()}};

TEST(Token, reads_the_same_however_it_was_pasted_or_saved) {
  const std::string text = kToken.str();
  std::string wide = "\xff\xfe";
  for (const char c : text + "\r\n") wide += {c, '\0'};
  for (const std::string& form :
       {text, "\xef\xbb\xbf " + text + "\r\n", text.substr(0, 40) + "\n  " + text.substr(40), wide})
    EXPECT_EQ(Token::parse(form).str(), text);
}

TEST(Token, damage_is_named_and_the_text_is_not_repeated) {
  const std::string text = kToken.str();
  for (const std::string& form :
       {text.substr(0, text.size() - 1), text.substr(0, 30) + text.substr(34), text.substr(1)}) {
    EXPECT_THAT([&] { Token::parse(form); },
                testing::ThrowsMessage<Error>(
                    testing::AllOf(testing::HasSubstr("token"), testing::Not(testing::HasSubstr(text.substr(12, 8))))));
  }
}

}  // namespace
}  // namespace slipway::roster
