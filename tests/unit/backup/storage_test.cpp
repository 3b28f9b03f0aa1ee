#include "adapters/backup/storage.h"

#include <gmock/gmock.h>

#include "adapters/backup/archive.h"
#include "adapters/os/process.h"
#include "adapters/pki/age.h"
#include "base/encoding.h"
#include "core/codec/codec.h"

namespace slipway::backup {
namespace {

using testing::UnorderedElementsAreArray;

class Retention : public testing::Test {
 protected:
  BackupEntry put(BackupEntry entry) {
    entry.file = file_name("demo", entry);
    os::write_file(folder.path() / entry.file, "bytes");
    return entry;
  }

  static BackupEntry at(const std::string& hour) {
    return {
        .cluster_id = "id", .time = "20260101T" + hour + "0000Z", .node = "control-1", .kind = backup_kind::kScheduled};
  }

  os::TempDir folder;
  std::unique_ptr<BackupStorage> storage = folder_storage(folder.path());
};

TEST_F(Retention, drops_only_the_oldest_of_the_same_cluster_era_and_kind) {
  Strings kept = {"notes.txt", "half.age.part"};
  for (const std::string& name : kept) os::write_file(folder.path() / name, "");
  std::vector<BackupEntry> others(3, at("00"));
  others[0].cluster_id = "other";
  others[1].era = 7;
  others[2].kind = backup_kind::kManual;
  for (const BackupEntry& other : others) kept.push_back(put(other).file);
  put(at("01"));
  put(at("02"));
  kept.push_back(put(at("03")).file);
  const BackupEntry newest = put(at("04"));
  kept.push_back(newest.file);
  prune(*storage, newest, {2});
  EXPECT_THAT(os::list_directory(folder.path()), UnorderedElementsAreArray(kept));
}

TEST_F(Retention, keeps_the_one_just_made_though_the_clock_has_gone_back) {
  put(at("22"));
  put(at("23"));
  const BackupEntry newest = put(at("01"));
  prune(*storage, newest, {1});
  EXPECT_EQ(os::list_directory(folder.path()), Strings{newest.file});
}

TEST(Archive, opens_whole_here_and_with_age_zstd_and_tar) {
  const os::TempDir folder;
  const Secret key = pki::new_age_key();
  const std::string data = random_bytes(300'000);
  os::write_file(folder.path() / "snapshot", data);
  os::write_file(folder.path() / "key", key.reveal());
  const os::Path file = folder.path() / "backup.age";
  write_archive(file, pki::age_recipient(key), {}, {.node = "control-1"}, encode_stored(StoreCopy{{.id = "abc"}}),
                folder.path() / "snapshot");

  const Contents contents =
      open_archive([&](const pki::Sink& sink) { os::read_chunks(file, sink); }, key, folder.path());
  EXPECT_EQ(contents.manifest.node, "control-1");
  EXPECT_EQ(contents.state.cluster.id, "abc");
  EXPECT_TRUE(os::read_file(contents.snapshot) == data);
  const os::Command by_hand{.argv = {"sh", "-c", "age -d -i key backup.age | zstd -d | tar t"},
                            .directory = folder.path()};
  EXPECT_EQ(words(os::run_checked(by_hand, 1min)), (Strings{"manifest.json", "state.json", "etcd.db"}));
}

}  // namespace
}  // namespace slipway::backup
