#include "adapters/pki/age.h"

#include <sodium.h>

#include <algorithm>

#include "adapters/pki/bech32.h"
#include "adapters/pki/cipher.h"
#include "adapters/pki/handles.h"
#include "adapters/pki/ssh_keys.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::pki {
namespace {

const std::string kIntro = "age-encryption.org/v1\n";
const std::string kStanza = "-> X25519 ";
const std::string kKeyPrefix = "age-secret-key-";
const std::string kSshPrefix = "ssh-identity:";
const std::string kEd25519Label = "age-encryption.org/v1/ssh-ed25519";
const std::string kRsaLabel = "age-encryption.org/v1/ssh-rsa";
constexpr size_t kLineLength = 64;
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

// How a stanza for that key begins.
std::string ssh_stanza_start(const SshPublicKey& key) {
  std::string digest(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(out(digest), bytes_of(key.wire), key.wire.size());
  return fmt::format("-> {} {}", key.point.empty() ? "ssh-rsa" : "ssh-ed25519", unpadded(digest.substr(0, 4)));
}

std::string ssh_wrapping_key(const std::string& shared, const std::string& share, const SshPublicKey& key) {
  return hkdf(x25519(hkdf("", key.wire, kEd25519Label), shared), share + key.point, kEd25519Label);
}

std::string ssh_stanza(const SshPublicKey& key, const std::string& file_key) {
  std::string stanza = ssh_stanza_start(key);
  std::string body;
  if (key.point.empty()) {
    body = unpadded(key.rsa_encrypt(file_key, kRsaLabel));
  } else {
    const std::string ephemeral = random_bytes(kKeySize);
    const std::string share = x25519(ephemeral);
    stanza += " " + unpadded(share);
    body = unpadded(lock(ssh_wrapping_key(x25519(ephemeral, key.point), share, key), nonce_of(0, false), file_key));
  }
  // A body ends with a short line, even if that is empty.
  for (size_t at = 0; at <= body.size(); at += kLineLength) stanza += "\n" + body.substr(at, kLineLength);
  return stanza + "\n";
}

// `lines` has a stanza's first line at `first`.
std::optional<std::string> unwrap_for_ssh(const Strings& lines, size_t first, const SshPrivateKey& key) {
  const std::string start = ssh_stanza_start(key.public_key);
  if (!lines[first].starts_with(start)) return std::nullopt;
  if (!key.public_key.point.empty()) {
    const std::string share = from_unpadded(words(lines[first]).back());
    return unlock(ssh_wrapping_key(x25519(key.secret.reveal(), share), share, key.public_key), nonce_of(0, false),
                  from_unpadded(lines[first + 1]));
  }
  std::string body;
  for (size_t i = first + 1; i < lines.size() && body.size() == (i - first - 1) * kLineLength; ++i) body += lines[i];
  return key.rsa_decrypt(from_base64(body + std::string((4 - body.size() % 4) % 4, '=')), kRsaLabel);
}

std::optional<std::string> unwrap(const Strings& lines, size_t first, const Secret& key) {
  if (is_ssh_identity(key))
    return unwrap_for_ssh(lines, first, SshPrivateKey::parse(from_base64(key.reveal().substr(kSshPrefix.size()))));
  const std::string scalar = scalar_of(key);
  if (!lines[first].starts_with(kStanza)) return std::nullopt;
  const std::string share = from_unpadded(lines[first].substr(kStanza.size()));
  return unlock(wrapping_key(x25519(scalar, share), share, x25519(scalar)), nonce_of(0, false),
                from_unpadded(lines[first + 1]));
}

// `header` ends with its MAC's line.
std::string file_key_in(const std::string& header, const Secret& keys) {
  const Strings lines = split(header, '\n');
  const size_t end = header.rfind("\n--- ") + 4;
  for (const std::string& key : words(keys.reveal())) {
    for (size_t i = 0; i + 1 < lines.size(); ++i) {
      const auto file_key = lines[i].starts_with("-> ") ? unwrap(lines, i, Secret(key)) : std::nullopt;
      if (!file_key) continue;
      const std::string mac = hmac_sha256(hkdf(*file_key, "", "header"), header.substr(0, end));
      if (header.substr(end) != " " + unpadded(mac) + "\n") refuse("its header is damaged");
      return *file_key;
    }
  }
  refuse(is_ssh_identity(keys) ? "this SSH key does not open it: it was not among authorizedKeys when this was written"
                               : "this key does not open it: it is another cluster's, or its header is damaged");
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

Secret ssh_identity(const Secret& text) {
  std::string base64;
  for (const std::string& line : split(text.reveal(), '\n')) {
    if (!line.starts_with("-----")) base64 += trim(line);
  }
  SshPrivateKey::parse(from_base64(base64));
  return Secret(kSshPrefix + base64);
}

bool is_ssh_identity(const Secret& key) { return key.reveal().starts_with(kSshPrefix); }

Strings ssh_recipients(const Strings& lines) {
  Strings usable = lines;
  std::erase_if(usable, [](const std::string& line) { return !SshPublicKey::parse(line); });
  return usable;
}

void age_encrypt(const std::string& recipient, const os::Pieces& plain, const Sink& sink, const Strings& ssh_keys) {
  const auto point = from_bech32("age", recipient);
  if (!point || point->size() != kKeySize) refuse("the public key for backups is missing or damaged");
  const std::string file_key = random_bytes(kSeedSize);
  const std::string ephemeral = random_bytes(kKeySize);
  const std::string share = x25519(ephemeral);
  const std::string wrapped =
      lock(wrapping_key(x25519(ephemeral, *point), share, *point), nonce_of(0, false), file_key);
  std::string header = kIntro + kStanza + unpadded(share) + "\n" + unpadded(wrapped) + "\n";
  for (const std::string& line : ssh_keys) {
    const auto key = SshPublicKey::parse(line);
    // A header past the limit could not be opened by anyone.
    if (key && header.size() < kLongestHeader - 4096) header += ssh_stanza(*key, file_key);
  }
  header += "---";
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
