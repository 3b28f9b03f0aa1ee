#include "base/address.h"
#include "base/encoding.h"
#include "base/text.h"
#include "base/time.h"
#include "base/version.h"
#include "support/errors.h"

namespace slipway {
namespace {

TEST(Address, prints_in_one_canonical_form) {
  EXPECT_EQ(IpAddress::parse("FD00:0:0::01")->str(), "fd00::1");
  EXPECT_EQ(Endpoint::parse("[::1]:53")->str(), "[::1]:53");
  for (const char* bad : {"::1:53", "[1.2.3.4]:53", "1.2.3.4:0", "1.2.3.4:65536", "1.2.3:53"}) {
    EXPECT_FALSE(Endpoint::parse(bad)) << bad;
  }
}

TEST(Address, addition_carries_across_bytes) {
  EXPECT_EQ(IpAddress::parse("10.0.255.250")->plus(10).str(), "10.1.0.4");
  EXPECT_EQ(IpAddress::parse("fd00::ffff")->plus(0x10001).str(), "fd00::2:0");
}

TEST(Cidr, ranges_overlap_only_within_a_family) {
  const auto overlap = [](const char* a, const char* b) { return Cidr::parse(a)->overlaps(*Cidr::parse(b)); };
  EXPECT_TRUE(overlap("10.96.0.0/12", "10.111.255.0/24"));
  EXPECT_TRUE(overlap("10.111.255.0/24", "10.96.0.0/12"));
  EXPECT_FALSE(overlap("10.96.0.0/12", "10.112.0.0/24"));
  EXPECT_FALSE(overlap("0.0.0.0/0", "::/0"));
}

TEST(Duration, reads_what_it_prints_and_refuses_what_would_overflow) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(format_duration(*parse_duration("2d1s500ms")), "48h1s500ms");
  for (const char* bad : {"", "5", "h", "-1s", "1.5h", "9223372036854775807d"})
    EXPECT_FALSE(parse_duration(bad)) << bad;
}

TEST(Version, is_found_inside_other_text_and_ordered_by_number) {
  EXPECT_EQ(Version::find("HAProxy 2 version 2.6.12-1+deb12u4"), (Version{2, 6, 12}));
  EXPECT_LT(*Version::parse("v1.9.0"), *Version::parse("1.10.0"));
  EXPECT_FALSE(Version::parse("1.34"));
}

TEST(Text, a_value_put_into_a_template_is_not_read_as_one) {
  EXPECT_EQ(expand("${a} ${b}", {{"a", "${b}"}, {"b", "x"}}), "${b} x");
  EXPECT_THAT([] { expand("${a}", {}); }, Fails(ErrorKind::failed, "${a}"));
}

TEST(Encoding, base64_keeps_every_length) {
  for (const std::string& bytes : Strings{"", "a", "ab", "abc", std::string(4, '\0')}) {
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
  }
}

}  // namespace
}  // namespace slipway
