#include "node/host/items.h"

#include <gtest/gtest.h>

namespace slipway::host {
namespace {

TEST(Block, comes_and_goes_and_leaves_the_rest_byte_for_byte) {
  for (const std::string own : {"", "127.0.0.1 localhost\n", "no final newline", "a\r\n\n# b\n"}) {
    const std::string once = with_block(own, "one\n");
    EXPECT_EQ(block_in(once), "one\n");
    EXPECT_EQ(with_block(once, "two\n"), with_block(own, "two\n"));
    EXPECT_EQ(with_block(once, ""), own);
  }
}

TEST(Block, is_found_after_someone_has_written_above_it) {
  EXPECT_EQ(with_block("above\n" + with_block("below\n", "ours\n"), ""), "above\nbelow\n");
}

}  // namespace
}  // namespace slipway::host
