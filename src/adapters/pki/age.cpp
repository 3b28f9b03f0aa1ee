#include "adapters/pki/age.h"

#include <sodium.h>

#include <algorithm>

#include "adapters/pki/bech32.h"
#include "adapters/pki/cipher.h"
#include "adapters/pki/handles.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::pki {
namespace {

const std::string kIntro = "age-encryption.org/v1\n";
const std::string kStanza = "-> X25519 ";
const std::string kKeyPrefix = "age-secret-key-";
constexpr size_t kKeySize = 32;
constexpr size_t kKeyLength = 74;
constexpr size_t kSeedSize = 16;
constexpr size_t kPolyTagSize = 16;
constexpr size_t kChunk = 64 << 10;
constexpr size_t kLongestHeader = 64 << 10;

unsigned char* out(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

[[noreturn]] void refuse(std::string_view problem) { throw Error(ErrorKind::invalid, "{}", problem); }

std::string unpadded(std::string_view bytes) { return split(to_base64(bytes), '=').front(); }

// Of 32 bytes, which is all that a header holds.
std::string from_unpadded(const std::string& text) {
  try {
    if (std::string bytes = from_base64(text + "="); bytes.size() == kKeySize) return bytes;
  } catch (const Error&) {
    // The same message serves.
  }
  refuse("its header is damaged");
}

std::string hkdf(std::string_view secret, const std::string& salt, const std::string& purpose) {
  return hmac_sha256(hmac_sha256(salt.empty() ? std::string(kKeySize, '\0') : salt, secret), purpose + '\1');
}

std::string x25519(std::string_view scalar, std::string_view point = {}) {
  std::string product(kKeySize, '\0');
  const bool worked =
      sodium_init() >= 0 && (point.empty() ? crypto_scalarmult_base(out(product), bytes_of(scalar))
                                           : crypto_scalarmult(out(product), bytes_of(scalar), bytes_of(point))) == 0;
  if (!worked) refuse("its key exchange is not valid");
  return product;
}

std::string wrapping_key(const std::string& shared, const std::string& share, const std::string& recipient) {
  return hkdf(shared, share + recipient, "age-encryption.org/v1/X25519");
}

std::string nonce_of(uint64_t number, bool last) {
  std::string nonce(12, '\0');
  for (size_t i = 0; i < sizeof number; ++i) nonce[10 - i] = static_cast<char>(number >> (8 * i));
  nonce[11] = last ? '\1' : '\0';
  return nonce;
}

std::string lock(const std::string& key, const std::string& nonce, std::string_view plain) {
  std::string sealed(plain.size() + kPolyTagSize, '\0');
  crypto_aead_chacha20poly1305_ietf_encrypt(out(sealed), nullptr, bytes_of(plain), plain.size(), nullptr, 0, nullptr,
                                            bytes_of(nonce), bytes_of(key));
  return sealed;
}

std::optional<std::string> unlock(const std::string& key, const std::string& nonce, std::string_view sealed) {
  std::string plain(std::max(sealed.size(), kPolyTagSize) - kPolyTagSize, '\0');
  if (crypto_aead_chacha20poly1305_ietf_decrypt(out(plain), nullptr, nullptr, bytes_of(sealed), sealed.size(), nullptr,
                                                0, bytes_of(nonce), bytes_of(key)) != 0)
    return std::nullopt;
  return plain;
}

std::string scalar_of(const Secret& key) {
  const auto bytes = from_bech32(kKeyPrefix, lower(key.reveal()));
  if (!bytes || bytes->size() != kKeySize) refuse("the key is mistyped or cut short");
  return *bytes;
}

// Calls `take` with each chunk of that size, and with whether it is the last. Only the last may be shorter.
class Chunks {
 public:
  Chunks(size_t size, std::function<void(const std::string& nonce, std::string_view chunk)> take)
      : size_(size), take_(std::move(take)) {}

  void add(std::string_view bytes) {
    while (!bytes.empty()) {
      if (held_.size() == size_) flush(false);
      const size_t fits = std::min(bytes.size(), size_ - held_.size());
      held_ += bytes.substr(0, fits);
      bytes.remove_prefix(fits);
    }
  }

  void flush(bool last) {
    take_(nonce_of(count_++, last), held_);
    held_.clear();
  }

 private:
  size_t size_;
  std::function<void(const std::string&, std::string_view)> take_;
  std::string held_;
  uint64_t count_ = 0;
};

// `header` ends with its MAC's line.
std::optional<std::string> file_key_for(const std::string& header, const std::string& scalar) {
  const Strings lines = split(header, '\n');
  for (size_t i = 0; i + 1 < lines.size(); ++i) {
    if (!lines[i].starts_with(kStanza)) continue;
    const std::string share = from_unpadded(lines[i].substr(kStanza.size()));
    const auto file_key = unlock(wrapping_key(x25519(scalar, share), share, x25519(scalar)), nonce_of(0, false),
                                 from_unpadded(lines[i + 1]));
    if (!file_key) continue;
    const size_t end = header.rfind("\n--- ") + 4;
    if (header.substr(end) != " " + unpadded(hmac_sha256(hkdf(*file_key, "", "header"), header.substr(0, end))) + "\n")
      refuse("its header is damaged");
    return file_key;
  }
  return std::nullopt;
}

std::string file_key_in(const std::string& header, const Secret& keys) {
  for (const std::string& key : words(keys.reveal())) {
    if (auto file_key = file_key_for(header, scalar_of(Secret(key)))) return *file_key;
  }
  refuse("this key does not open it: it is another cluster's, or its header is damaged");
}

}  // namespace

Secret new_age_key() {
  std::string text = to_bech32(kKeyPrefix, random_bytes(kKeySize));
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return Secret(std::move(text));
}

std::string age_recipient(const Secret& key) { return to_bech32("age", x25519(scalar_of(key))); }

Secret find_age_keys(std::string text) {
  // What UTF-16 adds.
  std::erase(text, '\0');
  const std::string folded = lower(text);
  Strings keys;
  for (size_t at = 0; (at = folded.find(kKeyPrefix + "1", at)) != std::string::npos; ++at)
    scalar_of(Secret(keys.emplace_back(text.substr(at, kKeyLength))));
  if (keys.empty()) refuse("it holds no key that begins AGE-SECRET-KEY-1");
  return Secret(join(keys, "\n"));
}

void age_encrypt(const std::string& recipient, const os::Pieces& plain, const Sink& sink) {
  const auto point = from_bech32("age", recipient);
  if (!point || point->size() != kKeySize) refuse("the public key for backups is missing or damaged");
  const std::string file_key = random_bytes(kSeedSize);
  const std::string ephemeral = random_bytes(kKeySize);
  const std::string share = x25519(ephemeral);
  const std::string wrapped =
      lock(wrapping_key(x25519(ephemeral, *point), share, *point), nonce_of(0, false), file_key);
  const std::string header = kIntro + kStanza + unpadded(share) + "\n" + unpadded(wrapped) + "\n---";
  const std::string seed = random_bytes(kSeedSize);
  sink(header + " " + unpadded(hmac_sha256(hkdf(file_key, "", "header"), header)) + "\n" + seed);

  const std::string key = hkdf(file_key, seed, "payload");
  Chunks chunks(kChunk, [&](const std::string& nonce, std::string_view chunk) { sink(lock(key, nonce, chunk)); });
  plain([&](std::string_view bytes) { chunks.add(bytes); });
  chunks.flush(true);
}

void age_decrypt(const Secret& keys, const os::Pieces& sealed, const Sink& sink) {
  std::string head;
  std::string payload_key;
  Chunks chunks(kChunk + kPolyTagSize, [&](const std::string& nonce, std::string_view chunk) {
    const auto plain = unlock(payload_key, nonce, chunk);
    if (!plain) refuse("it is damaged or cut short");
    sink(*plain);
  });
  sealed([&](std::string_view bytes) {
    if (!payload_key.empty()) return chunks.add(bytes);
    head += bytes;
    if (!kIntro.starts_with(head.substr(0, kIntro.size()))) refuse("it is not a backup");
    const size_t end = head.find('\n', std::min(head.find("\n--- "), head.size()) + 1);
    if (end == std::string::npos && head.size() > kLongestHeader) refuse("its header is damaged");
    if (end == std::string::npos || head.size() <= end + kSeedSize) return;
    payload_key = hkdf(file_key_in(head.substr(0, end + 1), keys), head.substr(end + 1, kSeedSize), "payload");
    chunks.add(std::string_view(head).substr(end + 1 + kSeedSize));
  });
  if (payload_key.empty()) refuse(head.empty() ? "it is empty" : "it is damaged or cut short");
  chunks.flush(true);
}

}  // namespace slipway::pki
