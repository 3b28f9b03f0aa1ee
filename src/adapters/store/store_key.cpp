#include "adapters/store/store_key.h"

#include <cstdlib>

#include "adapters/os/files.h"
#include "adapters/pki/cipher.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::store {
namespace {

constexpr size_t kShortestKey = 8;
constexpr size_t kLargestKeyFile = size_t{64} << 10;

StoreKey read_key_file(const std::string& variable, const os::Path& file) {
  std::string text;
  try {
    text = os::read_file(file, kLargestKeyFile + 1);
  } catch (const Error& error) {
    // Without the path, in case the key itself was put there.
    throw Error(ErrorKind::invalid, "the file that {} names cannot be read: {}", variable,
                trim(split(error.what(), ':').back()))
        .next("set it to the path of the key file");
  }
  if (text.size() > kLargestKeyFile) {
    throw Error(ErrorKind::invalid, "the key file {} is over 64 KiB", file.native())
        .next("check that it is the right file");
  }
  // Editors and secret managers add and drop these.
  while (text.ends_with('\n') || text.ends_with('\r')) text.pop_back();
  return {Secret(std::move(text)), "the key file " + file.native()};
}

}  // namespace

std::optional<StoreKey> key_from_environment(const std::string& prefix) {
  const std::string passphrase_variable = prefix + "PASSPHRASE";
  const std::string file_variable = prefix + "KEY_FILE";
  const char* passphrase = std::getenv(passphrase_variable.c_str());
  const char* file = std::getenv(file_variable.c_str());
  const bool has_passphrase = passphrase != nullptr && *passphrase != '\0';
  const bool has_file = file != nullptr && *file != '\0';
  if (has_passphrase && has_file) {
    throw Error(ErrorKind::invalid, "both {} and {} are set", passphrase_variable, file_variable).next("unset one");
  }
  if (has_passphrase) return StoreKey{Secret(passphrase), "the passphrase in " + passphrase_variable};
  if (has_file) return read_key_file(file_variable, file);
  if (passphrase == nullptr && file == nullptr) return std::nullopt;
  // This is what a pipeline's missing secret looks like. To take it as no key would store the keys unencrypted.
  throw Error(ErrorKind::invalid, "{} is set, but empty", passphrase != nullptr ? passphrase_variable : file_variable)
      .next("give it its value, or unset it");
}

void check_strength(const StoreKey& key) {
  if (key.text.reveal().size() >= kShortestKey) return;
  throw Error(ErrorKind::invalid, "{} is shorter than {} bytes", key.origin, kShortestKey)
      .next("`openssl rand -base64 32` makes a good one");
}

// "COST SALT SEALED", the last two in base64.
std::string seal_with(const StoreKey& key, std::string_view context, std::string_view plain) {
  const std::string salt = random_bytes(16);
  return fmt::format("{} {} {}", key.cost, to_base64(salt),
                     to_base64(pki::seal(pki::derive_key(key.text, salt, key.cost), context, plain)));
}

std::optional<std::string> unseal_with(const StoreKey& key, std::string_view context, const std::string& sealed) {
  const Strings parts = words(sealed);
  const int64_t cost = parts.size() == 3 ? parse_integer(parts[0]).value_or(0) : 0;
  if (cost < 1 || cost > kHighestCost) return std::nullopt;
  return pki::unseal(pki::derive_key(key.text, from_base64(parts[1]), static_cast<int>(cost)), context,
                     from_base64(parts[2]));
}

}  // namespace slipway::store
