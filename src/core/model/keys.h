// A cluster's keys, and the phases by which they are replaced.
#pragma once

#include "base/secret.h"
#include "core/model/spec.h"

namespace slipway {

// The certificate authorities, by name.
namespace authority {
constexpr const char* kKubernetes = "kubernetes";
constexpr const char* kFrontProxy = "front-proxy";
constexpr const char* kEtcd = "etcd";
constexpr const char* kAgents = "agents";
constexpr const char* kOperators = "operators";  // only the store can use its key
}  // namespace authority

// PEM texts.
struct KeyPair {
  std::string certificate;
  Secret key;
  // Of an authority that is taking over: its key as certified by the old one. It goes after each certificate that this
  // issues, so that those who trust only the old authority still believe them.
  std::string bridge;
};

// One way of storing Secrets in etcd.
struct EncryptionKey {
  std::string name;
  Encryption cipher = Encryption::none;
  Secret secret;  // 32 bytes, in base64
};

// What can be rotated, as the command names it.
namespace subject {
inline const std::string kAuthorities = "ca";
inline const std::string kCertificates = "certs";
inline const std::string kEncryption = "encryption-key";
inline const std::string kServiceAccount = "service-account-key";
inline const std::string kBackupKey = "backup-key";
inline const Strings kAll = {kAuthorities, kCertificates, kEncryption, kServiceAccount, kBackupKey};
}  // namespace subject

// Nodes in one phase work with nodes in the next.
enum class Phase {
  distributing,  // both are accepted, and the old are used
  switched,      // both are accepted, and the new are used
  retiring,      // only the new are accepted
};

struct Rotation {
  Strings subjects;
  Phase phase = Phase::distributing;
  bool by_spec = false;  // security.encryption was edited, so any apply carries it on

  bool covers(const std::string& name) const { return is_one_of(name, subjects); }
  bool operator==(const Rotation&) const = default;
};

struct ClusterKeys {
  std::map<std::string, KeyPair> authorities;
  Secret service_account_key;
  Secret encryption_key;                  // until choose_cipher() has made it the first of `encryption`
  std::vector<EncryptionKey> encryption;  // the first writes, and all read
  Secret backup_key;
  std::string backup_recipient;  // its public half
  Secret older_backup_keys;      // a line each, newest first; only for reading

  // Accepted but not used: the new ones until the switch, and then the old.
  std::map<std::string, KeyPair> other_authorities;
  Secret other_service_account_key;

  std::optional<Rotation> rotation;
  int generation = 0;          // rises with every change
  int certificate_serial = 0;  // rises when every node is to get new certificates
};

// What anyone may know of the keys. A stamp changes with its keys, and tells nothing of them.
struct KeyFacts {
  int generation = 0;
  int certificate_serial = 0;
  std::optional<Rotation> rotation;
  std::optional<Encryption> cipher;
  std::string encryption_stamp;
  std::string service_account_stamp;
  std::string signer_stamp;  // of the one service-account key that signs
  std::string backup_recipient;

  bool operator==(const KeyFacts&) const = default;
};

KeyFacts facts_of(const ClusterKeys& keys);
// For each authority, the certificates to trust. The one that issues comes first.
StringMap bundles_of(const ClusterKeys& keys);
Strings certificates_in(const std::string& bundle);

// Every key that opens one of the cluster's backups, a line each. The first is the one in use.
Secret backup_keys_of(const ClusterKeys& keys);

void choose_cipher(ClusterKeys& keys, Encryption cipher);

// `fresh` is a whole new set, whose authorities have their bridges.
void begin_rotation(ClusterKeys& keys, const Rotation& rotation, const ClusterKeys& fresh);
// To the next phase, or from the last one to the end.
void advance_rotation(ClusterKeys& keys);

// Lets `keys` read the Secrets that were written under `earlier`.
void keep_reading(ClusterKeys& keys, const ClusterKeys& earlier);

// "the certificate authorities and the encryption key".
std::string describe_subjects(const Strings& subjects);

}  // namespace slipway
