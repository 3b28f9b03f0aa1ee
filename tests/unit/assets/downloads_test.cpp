#include "assets/mirror.h"
#include "base/encoding.h"

namespace slipway::assets {
namespace {

class Downloads : public MirrorTest {
 protected:
  Downloads() { spec_.node_groups = {{.name = "workers"}}; }
  GroupFile add(const std::string& name, const std::string& content, const std::string& member = "") {
    site_.serve("/" + name, content);
    return spec_.node_groups[0].files.emplace_back(GroupFile{
        .path = "/opt/" + name, .url = site_.url("/" + name), .sha256 = sha256_hex(content), .member = member});
  }
  WebServer site_;
};

TEST_F(Downloads, are_fetched_once_and_again_when_the_cache_loses_them) {
  const GroupFile plain = add("plain", "text");
  const GroupFile tool = add("tool", compressed("gzip", tar_of({{"./bin/tool", "program"}})), "bin/tool");
  const AssetSet set = run_resolve();
  EXPECT_EQ(set.downloads,
            (StringMap{{plain.download_key(), plain.sha256}, {tool.download_key(), sha256_hex("program")}}));
  EXPECT_EQ(run_resolve(), set);
  EXPECT_EQ(site_.requests().size(), 2);

  damage(sha256_hex("program"));
  os::remove_tree(blob(tool.sha256));
  run_restore(set);
  EXPECT_EQ(os::read_file(blob(sha256_hex("program"))), "program");
}

TEST_F(Downloads, follow_an_edit_that_changes_no_program) {
  add("old", "old");
  const AssetSet set = run_resolve();
  const Spec before = spec_;
  spec_.node_groups[0].files.clear();
  const GroupFile file = add("new", "new");
  Cache cache(folder_.path() / "cache");
  const AssetSet next = update(before, set, spec_, cache, {});
  EXPECT_EQ(next.downloads, (StringMap{{file.download_key(), file.sha256}}));
  EXPECT_EQ(next.programs, set.programs);
  EXPECT_EQ(os::read_file(blob(file.sha256)), "new");
}

TEST_F(Downloads, come_from_the_mirror_when_it_has_them) {
  server_.serve("/sha256/" + add("plain", "text").sha256, "text");
  EXPECT_EQ(run_resolve().downloads.size(), 1);
  EXPECT_THAT(site_.requests(), IsEmpty());
}

TEST_F(Downloads, are_refused_for_a_wrong_digest_or_member) {
  add("tool", tar_of({{"v1/bin/tool", "program"}}), "tool");
  site_.serve("/tool", "other");
  EXPECT_THAT(failure(ErrorKind::failed, [&] { run_resolve(); }),
              AllOf(HasSubstr("/opt/tool"), HasSubstr(sha256_hex("other"))));
  site_.serve("/tool", tar_of({{"v1/bin/tool", "program"}}));
  EXPECT_THAT(failure(ErrorKind::invalid, [&] { run_resolve(); }), HasSubstr("did you mean v1/bin/tool?"));
}

}  // namespace
}  // namespace slipway::assets
