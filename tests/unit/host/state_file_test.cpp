#include "node/host/state_file.h"

#include "support/errors.h"

namespace slipway::host {
namespace {

class StateFile : public testing::Test {
 protected:
  StateFile() { write_state(file, encode_stored(eras)); }

  const os::TempDir folder;
  const os::Path file = folder.path() / "era.json";
  const StringMap eras = {{"data", "7"}};
};

TEST_F(StateFile, one_that_is_damaged_or_missing_is_written_again_from_its_copy) {
  os::write_file(file, "");
  EXPECT_EQ(read_state<StringMap>(file), eras);
  os::remove_tree(file);
  EXPECT_EQ(read_state<StringMap>(file), eras);
  EXPECT_EQ(os::read_file(file), encode_stored(eras));
}

TEST_F(StateFile, the_copy_follows_what_a_release_without_copies_wrote) {
  const StringMap later = {{"data", "8"}};
  os::write_file(file, encode_stored(later));
  EXPECT_EQ(read_state<StringMap>(file), later);
  os::write_file(file, "{");
  EXPECT_EQ(read_state<StringMap>(file), later);
}

TEST_F(StateFile, one_that_was_removed_on_purpose_stays_away) {
  remove_state(file);
  EXPECT_EQ(read_state<StringMap>(file), std::nullopt);
}

TEST_F(StateFile, a_newer_format_is_refused_and_not_replaced) {
  os::write_file(file, R"({"format": 2, "content": {}})");
  EXPECT_THAT([&] { read_state<StringMap>(file); }, Fails(ErrorKind::invalid, "format 2"));
}

}  // namespace
}  // namespace slipway::host
