// The real age is the judge of the format.
#include "adapters/pki/age.h"

#include <gmock/gmock.h>

#include "adapters/os/process.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::pki {
namespace {

constexpr size_t kChunk = 65536;

os::Pieces in_pieces(const std::string& bytes) {
  return [&](const Sink& sink) {
    for (size_t at = 0; at < bytes.size(); at += 7001) sink(std::string_view(bytes).substr(at, 7001));
  };
}

std::string sealed(const Secret& key, const std::string& plain) {
  std::string bytes;
  age_encrypt(age_recipient(key), in_pieces(plain), [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

std::string opened(const Secret& key, const std::string& bytes) {
  std::string plain;
  age_decrypt(key, in_pieces(bytes), [&](std::string_view piece) { plain += piece; });
  return plain;
}

bool is_refused(const Secret& key, const std::string& bytes) {
  try {
    return opened(key, bytes), false;
  } catch (const Error& error) {
    return error.kind() == ErrorKind::invalid;
  }
}

TEST(Age, both_open_with_an_ssh_key_what_was_also_sealed_to_it) {
  const os::TempDir folder;
  Strings lines;
  const Strings types = {"ed25519", "rsa", "ecdsa"};
  for (const std::string& type : types) {
    os::run_checked({{"ssh-keygen", "-q", "-t", type, "-N", "", "-f", folder.path() / type}}, 1min);
    lines.push_back(os::read_file(folder.path() / (type + ".pub")));
  }
  EXPECT_THAT(ssh_recipients(lines), testing::ElementsAre(lines[0], lines[1]));
  const Secret key = new_age_key();
  std::string bytes;
  age_encrypt(
      age_recipient(key), in_pieces("data"), [&](std::string_view piece) { bytes += piece; }, lines);
  EXPECT_EQ(opened(key, bytes), "data");
  for (const std::string& type : {types[0], types[1]}) {
    const Secret identity = ssh_identity(Secret(os::read_file(folder.path() / type)));
    EXPECT_EQ(opened(identity, bytes), "data");
    EXPECT_TRUE(is_refused(identity, sealed(key, "data")));
    EXPECT_EQ(os::run_checked({{"age", "--decrypt", "--identity", folder.path() / type}}, 1min, bytes), "data");
    EXPECT_EQ(opened(identity, os::run_checked({{"age", "-R", folder.path() / (type + ".pub")}}, 1min, "data")),
              "data");
  }
}

TEST(Age, each_opens_what_the_other_sealed_at_every_edge_of_a_chunk) {
  const os::TempDir folder;
  const os::Path key_file = folder.path() / "key";
  const os::Path file = folder.path() / "file";
  const Secret key = new_age_key();
  os::write_file(key_file, key.reveal() + "\n", 0600);
  EXPECT_EQ(trim(os::run_checked({{"age-keygen", "-y", key_file}}, 1min)), age_recipient(key));
  for (const size_t size : {size_t{0}, size_t{1}, kChunk - 1, kChunk, kChunk + 1, 3 * kChunk}) {
    const std::string plain = random_bytes(size);
    os::write_file(file, sealed(key, plain));
    EXPECT_TRUE(os::run_checked({{"age", "--decrypt", "-i", key_file, file}}, 1min) == plain) << size;
    os::write_file(file, plain);
    EXPECT_TRUE(opened(key, os::run_checked({{"age", "-r", age_recipient(key), file}}, 1min)) == plain) << size;
  }
}

TEST(Age, refuses_another_key_a_flipped_bit_a_cut_and_an_addition) {
  const Secret key = new_age_key();
  const std::string whole = sealed(key, random_bytes(2 * kChunk + 100));
  EXPECT_FALSE(is_refused(key, whole));
  EXPECT_TRUE(is_refused(new_age_key(), whole));
  EXPECT_TRUE(is_refused(key, whole + "x"));
  for (size_t at = 0; at < whole.size(); at += at < 200 ? 1 : 4099) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    EXPECT_TRUE(is_refused(key, damaged)) << at;
    EXPECT_TRUE(is_refused(key, whole.substr(0, at))) << at;
  }
  // At the end of a chunk.
  EXPECT_TRUE(is_refused(key, whole.substr(0, whole.size() - 116)));
}

TEST(Age, finds_the_key_in_a_file_as_people_save_it) {
  const std::string key = new_age_key().reveal();
  for (const std::string& text :
       {key, "# created: today\r\n" + key + "\r\n", "\xEF\xBB\xBF" + key + " \n\n", "{\"key\": \"" + key + "\"}"})
    EXPECT_EQ(find_age_keys(text).reveal(), key);
  EXPECT_THROW(find_age_keys(key.substr(0, key.size() - 1)), Error);
  EXPECT_THROW(find_age_keys(age_recipient(Secret(key))), Error);
}

}  // namespace
}  // namespace slipway::pki
