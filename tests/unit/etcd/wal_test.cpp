#include "adapters/etcd/wal.h"

#include <boost/crc.hpp>

#include "support/errors.h"

namespace slipway::etcd {
namespace {

using testing::HasSubstr;

// Two segments, of a log whose earlier segments have been purged.
class Wal : public testing::Test {
 protected:
  Wal() {
    frame(2, "purged");
    for (std::string* segment : {&first, &last}) {
      *segment = frame(4, "");
      *segment += frame(1, "metadata");
      *segment += frame(2, std::string(2000, 'e'));
    }
    last += std::string(4096, '\0');
  }

  std::string damage() const {
    os::write_file(folder_.path() / "1.wal", first);
    os::write_file(folder_.path() / "2.wal", last);
    return wal_damage(folder_.path());
  }

  std::string first;
  std::string last;

 private:
  static std::string varint(uint64_t value) {
    std::string bytes;
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    return bytes + static_cast<char>(value);
  }

  std::string frame(int type, const std::string& data) {
    crc_.process_bytes(data.data(), data.size());
    std::string record = varint(0x08) + varint(type) + varint(0x10) + varint(crc_.checksum());
    if (!data.empty()) record += varint(0x1A) + varint(data.size()) + data;
    const uint64_t padding = (8 - record.size() % 8) % 8;
    const uint64_t length = record.size() | (padding == 0 ? 0 : (0x80 | padding) << 56);
    return std::string(reinterpret_cast<const char*>(&length), 8) + record + std::string(padding, '\0');
  }

  os::TempDir folder_;
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc_;
};

TEST_F(Wal, a_whole_log_has_no_damage) { EXPECT_EQ(damage(), ""); }

TEST_F(Wal, one_changed_byte_is_found) {
  last[700] = 'x';
  EXPECT_THAT(damage(), HasSubstr("2.wal is damaged"));
}

TEST_F(Wal, a_torn_write_is_no_damage_at_the_end_and_is_damage_anywhere_else) {
  last.replace(512, 512, 512, '\0');
  EXPECT_EQ(damage(), "");
  first.replace(512, 512, 512, '\0');
  EXPECT_THAT(damage(), HasSubstr("1.wal is damaged"));
}

TEST_F(Wal, a_segment_that_is_cut_short_or_empty_is_damaged) {
  for (const size_t size : {1000, 0}) {
    last.resize(size);
    EXPECT_THAT(damage(), HasSubstr("2.wal is damaged"));
  }
}

}  // namespace
}  // namespace slipway::etcd
