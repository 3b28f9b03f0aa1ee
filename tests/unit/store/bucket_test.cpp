// A bucket that is reached, or not, and what the user is told.
#include "adapters/store/s3/bucket.h"

#include "adapters/pki/certificates.h"
#include "adapters/pki/keys.h"
#include "adapters/store/s3/replies.h"
#include "store/proxy.h"
#include "store/support.h"

namespace slipway::store {
namespace {

class Reaching : public testing::Test {
 protected:
  void lock() const { ClusterStore(Location(address), "demo").lock("apply"); }

  BucketAddress address = new_bucket_address();
};

TEST_F(Reaching, a_missing_bucket_is_named_and_not_made) {
  address.bucket = "mistyped";
  EXPECT_THAT([&] { lock(); }, Fails(ErrorKind::invalid, "has no bucket mistyped"));
  EXPECT_THAT([&] { cluster_names(Location(address)); }, Fails(ErrorKind::invalid, "has no bucket mistyped"));
}

// It is early because it mostly waits, and so must the first test that writes to a new server.
TEST_F(Reaching, retries_end) {
  std::atomic<int> count = 0;
  FaultyProxy proxy(address);
  proxy.handle([&](const std::string&) { return ++count, s3_error(503, "SlowDown"); });
  EXPECT_THAT([&] { cluster_names(Location(proxy.address())); },
              Fails(ErrorKind::unavailable, "keeps answering HTTP 503 SlowDown"));
  EXPECT_EQ(count, 7);
}

TEST_F(Reaching, bad_credentials_are_told_from_too_few_rights) {
  fill(Location(address));
  const Variable secret("AWS_SECRET_ACCESS_KEY", "reader-secret");
  EXPECT_THAT([&] { lock(); }, Fails(ErrorKind::denied, "does not accept the credentials in AWS_ACCESS_KEY_ID"));
  {
    const Variable id("AWS_ACCESS_KEY_ID", "nobody");
    EXPECT_THAT([&] { lock(); }, Fails(ErrorKind::denied, "InvalidAccessKeyId"));
  }
  const Variable id("AWS_ACCESS_KEY_ID", "reader");
  EXPECT_TRUE(ClusterStore(Location(address), "demo").cluster());
  EXPECT_THAT([&] { lock(); }, Fails(ErrorKind::denied, "may not write s3://state/"));
}

// seaweedfs takes any region, so these answers are in the form that AWS gives them.
TEST_F(Reaching, a_wrong_region_is_answered_with_the_right_one) {
  FaultyProxy proxy(address);
  address = proxy.address();
  for (const std::string& answer :
       {s3_error(301, "PermanentRedirect", "x-amz-bucket-region: eu-west-1\r\n"),
        reply(400, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>")}) {
    proxy.handle([answer](const std::string&) { return answer; });
    EXPECT_THAT([&] { lock(); }, Fails(ErrorKind::invalid, "is in region eu-west-1, not us-east-1"));
  }
}

TEST_F(Reaching, a_clock_that_is_far_out_is_named) {
  const s3::Credentials credentials{"writer", Secret("writer-secret")};
  const http::Url url = s3::bucket_url(address);
  http::Client client(
      {url.host, url.port, std::nullopt, [&](const Deadline&) { return http::connect_to(url, {}, 10s); }});
  http::Response response = client.send(
      s3::sign({.path = "/state/a"}, url.authority, address.region, credentials, WallClock::now() - 1h), 30s);
  EXPECT_THAT(s3::refusal(response, "read", address, credentials).what(), testing::HasSubstr("request's time"));
  response.headers["date"] = "Mon, 01 Jan 2001 00:00:00 GMT";
  EXPECT_THAT(s3::refusal(response, "read", address, credentials).what(), testing::HasSubstr("ahead of its own"));
}

TEST_F(Reaching, a_private_authority_is_trusted_only_through_the_bundle) {
  const KeyPair authority = pki::new_authority("private");
  const Secret key = pki::new_key();
  const std::string certificate = pki::issue(
      authority, {.common_name = "s3", .server = true, .names = {"127.0.0.1"}, .lifetime = 1h}, pki::public_key(key));
  const FaultyProxy proxy(address, http::TlsContext::server({authority.certificate, certificate, key}));
  address = proxy.address();
  EXPECT_THAT([&] { lock(); }, Fails(ErrorKind::unavailable, "not trusted"));

  const os::TempDir folder;
  const os::Path file = folder.path() / "bundle.pem";
  const Variable bundle("AWS_CA_BUNDLE", file.c_str());
  os::write_file(file, "nonsense");
  EXPECT_THAT([&] { lock(); }, Fails(ErrorKind::invalid, "AWS_CA_BUNDLE"));
  os::write_file(file, authority.certificate);
  EXPECT_NO_THROW(lock());
}

TEST_F(Reaching, a_lost_or_damaged_object_is_an_error_and_never_an_absent_cluster) {
  fill(Location(address));
  s3::Bucket bucket(address);
  ClusterStore store(Location(address), "demo");
  for (const std::string& key : bucket.keys("clusters/demo/secrets/")) bucket.remove("clusters/demo/secrets/" + key);
  EXPECT_THAT([&] { store.keys(); }, Fails(ErrorKind::failed, "is missing, though head.json names it"));

  for (const char* content : {"{}", R"({"epoch": "1", "file:../../a.json": "1"})"}) {
    bucket.put("clusters/demo/head.json", fmt::format(R"({{"format": 1, "content": {}}})", content));
    EXPECT_THAT([&] { lock(); }, Fails(ErrorKind::failed, "head.json is damaged"));
  }
  bucket.remove("clusters/demo/head.json");
  EXPECT_THAT([&] { lock(); }, Fails(ErrorKind::failed, "head.json is missing"));
}

}  // namespace
}  // namespace slipway::store
