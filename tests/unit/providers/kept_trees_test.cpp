#include "providers/local/kept_trees.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <map>

namespace slipway::local {
namespace {

namespace fs = std::filesystem;

std::string key(char digit = 'a') {
  std::string digest(64, digit);
  return digest;
}

class Kept : public testing::Test {
 protected:
  Kept() {
    os::write_file(source / "layer/program", "code", 0755);
    os::update_link(source / "link", "layer");
    trees.keep(key(), source);
  }

  os::TempDir folder;
  os::Path source = folder.path() / "source";
  os::Path cache = folder.path() / "cache";
  os::Path kept = cache / key() / "tree";
  os::Path taken = folder.path() / "cluster/taken";
  KeptTrees trees{cache};
};

TEST_F(Kept, ATreeOutlivesItsSourceAndIsLinked) {
  os::remove_tree(source);
  EXPECT_FALSE(trees.take(key('b'), taken));
  ASSERT_TRUE(trees.take(key(), taken));
  EXPECT_EQ(os::read_file(taken / "link/program"), "code");
  EXPECT_TRUE(fs::equivalent(taken / "layer/program", kept / "layer/program"));
}

TEST_F(Kept, NoChangedTreeIsTakenAndNothingOfItIsLeft) {
  const std::map<std::string, std::function<void()>> changes = {
      {"content", [&] { os::write_file(kept / "layer/program", "edoc", 0755); }},
      {"mode", [&] { ::chmod((kept / "layer").c_str(), 0777); }},
      {"name", [&] { fs::rename(kept / "layer/program", kept / "layer/other"); }},
      {"link", [&] { os::update_link(kept / "link", "/"); }},
      {"added", [&] { os::write_file(kept / "more", ""); }},
      {"removed", [&] { os::remove_tree(kept / "layer/program"); }},
      {"no tree", [&] { os::remove_tree(kept); }},
      {"torn seal", [&] { os::write_file(cache / key() / "seal", ""); }}};
  for (const auto& [name, change] : changes) {
    change();
    EXPECT_FALSE(trees.take(key(), taken)) << name;
    EXPECT_EQ(os::list_directory(taken.parent_path()), Strings{}) << name;
    trees.keep(key(), source);
    EXPECT_TRUE(trees.take(key(), taken)) << name;
    os::remove_tree(taken);
  }
}

TEST_F(Kept, TheOneUsedLongestAgoMakesRoomAndWhatIsNotOursStays) {
  for (const char digit : {'b', 'c', 'd'}) trees.keep(key(digit), source);
  os::write_file(cache / "notes", "");
  auto time = fs::file_time_type::clock::now() - 10h;
  fs::last_write_time(cache / "notes", time);
  for (const char digit : {'a', 'b', 'c', 'd'}) fs::last_write_time(cache / key(digit), time += 1h);
  ASSERT_TRUE(trees.take(key(), taken));
  trees.keep(key('e'), source);
  EXPECT_EQ(os::list_directory(cache), (Strings{key(), key('c'), key('d'), key('e'), "notes"}));
}

TEST_F(Kept, ACacheThatCannotBeWrittenIsNoError) {
  const KeptTrees blocked(source / "layer/program/cache");
  blocked.keep(key(), source);
  EXPECT_FALSE(blocked.take(key(), taken));
}

}  // namespace
}  // namespace slipway::local
