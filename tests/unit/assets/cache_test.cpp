#include <sys/stat.h>

#include "assets/support.h"
#include "base/encoding.h"
#include "base/parallel.h"

namespace slipway::assets {
namespace {

class CacheTest : public AssetsTest {
 protected:
  Cache open() const { return Cache(folder_.path() / "cache"); }
  std::string add(const std::string& content) const {
    return open().add([&](const Sink& sink) { sink(content); });
  }
};

TEST_F(CacheTest, stores_a_blob_that_anyone_may_run_whatever_the_umask) {
  const mode_t previous = ::umask(077);
  const std::string sha256 = add("content");
  ::umask(previous);
  EXPECT_EQ(sha256, sha256_hex("content"));
  const os::Path path = open().verified(sha256);
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0555));
  EXPECT_EQ(std::filesystem::status(path.parent_path()).permissions(), std::filesystem::perms(0755));
}

TEST_F(CacheTest, refuses_a_blob_that_is_missing_or_damaged) {
  EXPECT_THAT(failure(ErrorKind::failed, [&] { open().verified(sha256_hex("content")); }), HasSubstr("is missing"));
  damage(add("content"));
  EXPECT_THAT(failure(ErrorKind::failed, [&] { open().verified(sha256_hex("content")); }), HasSubstr("is damaged"));
  EXPECT_THAT(failure(ErrorKind::invalid, [&] { open().verified("../name"); }), HasSubstr("not a SHA-256"));
}

TEST_F(CacheTest, hashes_a_blob_once_a_run) {
  const std::string sha256 = add("content");
  const Cache cache = open();
  cache.verified(sha256);
  damage(sha256);
  EXPECT_NO_THROW(cache.verified(sha256));
}

TEST_F(CacheTest, keeps_a_good_blob_and_replaces_a_damaged_one_without_writing_through_its_links) {
  const std::string sha256 = add("content");
  std::filesystem::create_hard_link(blob(sha256), folder_.path() / "good");
  add("content");
  EXPECT_TRUE(std::filesystem::equivalent(blob(sha256), folder_.path() / "good"));

  damage(sha256);
  std::filesystem::create_hard_link(blob(sha256), folder_.path() / "bad");
  add("content");
  EXPECT_EQ(os::read_file(blob(sha256)), "content");
  EXPECT_EQ(os::read_file(folder_.path() / "bad"), "damaged");
}

TEST_F(CacheTest, takes_the_same_blob_from_several_writers_at_once) {
  const std::string content(1 << 20, 'x');
  parallel_for(8, [&](size_t) { open().verified(add(content)); });
  EXPECT_THAT(os::list_directory(folder_.path() / "cache/sha256"), ElementsAre(sha256_hex(content)));
  EXPECT_THAT(os::list_directory(folder_.path() / "cache/tmp"), IsEmpty());
}

TEST_F(CacheTest, clears_what_a_killed_run_left_but_not_a_live_runs_work) {
  const os::Path tmp = folder_.path() / "cache/tmp";
  os::write_file(tmp / "live/download", "half");
  os::write_file(tmp / "old/download", "half");
  std::filesystem::last_write_time(tmp / "old", std::filesystem::file_time_type::clock::now() - 25h);
  add("content");
  EXPECT_THAT(os::list_directory(tmp), ElementsAre("live"));
}

TEST_F(CacheTest, lives_where_the_environment_says) {
  const ScopedVariable chosen("SLIPWAY_CACHE", "/somewhere");
  EXPECT_EQ(default_cache_directory(), "/somewhere");
}

}  // namespace
}  // namespace slipway::assets
