// Addresses, credentials and signatures. Nothing here makes a request.
#include "adapters/store/s3/settings.h"

#include "support/errors.h"

namespace slipway::store::s3 {
namespace {

using testing::EndsWith;

Environment variables(const StringMap& values) {
  return [values](const char* name) { return values.contains(name) ? values.at(name) : ""; };
}

std::string url_of(const std::string& address, const StringMap& values = {}) {
  const http::Url url = bucket_url(parse_address(address, variables(values)));
  return url.origin() + url.target;
}

// From "Signature Calculations for the Authorization Header" in the Amazon S3 API Reference.
TEST(Signing, it_matches_the_examples_that_aws_publishes) {
  const auto signed_as = [](const Call& call) {
    const Credentials example{"AKIAIOSFODNN7EXAMPLE", Secret("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY")};
    return sign(call, "examplebucket.s3.amazonaws.com", "us-east-1", example, WallClock::from_time_t(1369353600))
        .headers.at("authorization");
  };
  EXPECT_EQ(signed_as({.path = "/test.txt", .headers = {{"range", "bytes=0-9"}}}),
            "AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request,"
            "SignedHeaders=host;range;x-amz-content-sha256;x-amz-date,"
            "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
  EXPECT_THAT(
      signed_as({.method = "PUT",
                 .path = "/test$file.text",
                 .headers = {{"date", "Fri, 24 May 2013 00:00:00 GMT"}, {"x-amz-storage-class", "REDUCED_REDUNDANCY"}},
                 .body = "Welcome to Amazon S3."}),
      EndsWith("98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd"));
  EXPECT_THAT(signed_as({.path = "/", .query = {{"lifecycle", ""}}}),
              EndsWith("fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"));
  EXPECT_THAT(signed_as({.path = "/", .query = {{"max-keys", "2"}, {"prefix", "J"}}}),
              EndsWith("34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

TEST(Signing, a_session_token_is_sent_and_signed) {
  const http::Request request = sign({.path = "/"}, "host", "region", {"id", Secret("key"), Secret("token")}, {});
  EXPECT_EQ(request.headers.at("x-amz-security-token"), "token");
  EXPECT_THAT(request.headers.at("authorization"), testing::HasSubstr("x-amz-date;x-amz-security-token,"));
}

TEST(Addresses, aws_is_reached_by_the_buckets_host_name_and_other_servers_by_path) {
  EXPECT_EQ(url_of("s3://team/a?region=eu-west-1"), "https://team.s3.eu-west-1.amazonaws.com/");
  EXPECT_EQ(url_of("s3://a.team?region=eu-west-1"), "https://s3.eu-west-1.amazonaws.com/a.team/");
  EXPECT_EQ(url_of("s3://team?region=cn-north-1"), "https://team.s3.cn-north-1.amazonaws.com.cn/");
  EXPECT_EQ(url_of("s3://team?region=r&endpoint=http%3A%2F%2F[::1]:9000/s3/"), "http://[::1]:9000/s3/team/");
}

TEST(Addresses, the_address_outranks_the_variables_and_the_particular_outranks_the_general) {
  StringMap values = {{"AWS_DEFAULT_REGION", "c"}, {"AWS_ENDPOINT_URL", "https://c"}};
  EXPECT_EQ(parse_address("s3://team", variables(values)), (BucketAddress{"team", "", "c", "https://c"}));
  values.insert({{"AWS_REGION", "b"}, {"AWS_ENDPOINT_URL_S3", "https://b"}});
  EXPECT_EQ(parse_address("S3://team//x/y/", variables(values)), (BucketAddress{"team", "x/y/", "b", "https://b"}));
  const Location full(parse_address("s3://team/x?endpoint=https://a&region=a", variables(values)));
  EXPECT_EQ(full.in_full(), "s3://team/x?region=a&endpoint=https://a");
  EXPECT_EQ(full.str(), "s3://team/x");
}

TEST(Addresses, a_bad_one_is_refused_without_being_quoted) {
  const StringMap problems = {{"s3://team/x", "has no region"},
                              {"s3:/team", "does not begin"},
                              {"s3://", "name of a bucket"},
                              {"s3://id:hunter2@team", "may not hold credentials"},
                              {"s3://team/../x?region=r", "prefix"},
                              {"s3://team?secret=hunter2", "parameter"},
                              {"s3://team?region=", "empty region"},
                              {"s3://team?region=a&region=b", "more than one"},
                              {"s3://team?region=example.com/", "has a region that"},
                              {"s3://team?region=r&endpoint=host:9000", "endpoint"},
                              {"s3://team?region=r&endpoint=https://id:hunter2@host", "endpoint"}};
  for (const auto& entry : problems) {
    const auto parse = [&] { parse_address(entry.first, variables({})); };
    EXPECT_THAT(parse, Fails(ErrorKind::invalid, entry.second)) << entry.first;
    EXPECT_THAT(parse, testing::ThrowsMessage<Error>(testing::Not(testing::HasSubstr("hunter2")))) << entry.first;
  }
}

TEST(FindingCredentials, they_come_from_the_variables_or_else_from_a_profile) {
  const os::TempDir folder;
  StringMap values = {{"AWS_SHARED_CREDENTIALS_FILE", folder.path() / "credentials"}};
  const auto find = [&] { return find_credentials(variables(values)); };
  EXPECT_THAT(find, Fails(ErrorKind::denied, "has no profile default"));

  os::write_file(folder.path() / "credentials",
                 "[default]\r\naws_access_key_id=a\r\naws_secret_access_key = b+/= # old\r\n#aws_access_key_id=z\r\n"
                 "[ work ]\nAWS_ACCESS_KEY_ID = c\naws_secret_access_key = d\naws_session_token = e==\n"
                 "[role]\nrole_arn = x\n");
  EXPECT_TRUE(find().key_id == "a" && find().key.reveal() == "b+/=" && find().session_token.reveal().empty());
  values["AWS_PROFILE"] = "work";
  EXPECT_TRUE(find().key_id == "c" && find().session_token.reveal() == "e==");
  values["AWS_PROFILE"] = "role";
  EXPECT_THAT(find, Fails(ErrorKind::denied, "has no keys in profile role"));

  values["AWS_ACCESS_KEY_ID"] = "f";
  EXPECT_THAT(find, Fails(ErrorKind::invalid, "only one of"));
  values.insert({{"AWS_SECRET_ACCESS_KEY", "g\n"}, {"AWS_SESSION_TOKEN", "h"}});
  EXPECT_TRUE(find().key_id == "f" && find().key.reveal() == "g" && find().session_token.reveal() == "h");
}

}  // namespace
}  // namespace slipway::store::s3
