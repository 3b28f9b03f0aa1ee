// The names of a cluster's files, in any store.
#pragma once

#include <fmt/core.h>

#include <string>

namespace slipway::store {

constexpr const char* kRecord = "cluster.json";
constexpr const char* kObserver = "observer.json";
constexpr const char* kJournal = "journal.jsonl";
constexpr const char* kSecretIndex = "secret-stamps.json";
constexpr const char* kMoveNote = "move.json";
constexpr const char* kKeys = "secrets/keys.json";
constexpr const char* kCloudRecord = "cloud.json";
constexpr const char* kCloudKeys = "secrets/cloud-keys.json";
constexpr const char* kTofuState = "secrets/cloud-state.json";
constexpr const char* kKeyring = "secrets/encryption.json";
// It is there once no revision's own file has a secret part.
constexpr const char* kPartsSealed = "secrets/parts/complete.json";

inline std::string revision_file(int revision) { return fmt::format("revisions/{}.json", revision); }
inline std::string sealed_revision_file(int revision) { return fmt::format("secrets/parts/{}.json", revision); }
inline std::string corefile_file(const std::string& digest) { return "secrets/parts/corefile-" + digest + ".json"; }
inline std::string older_keys_file(const std::string& time) { return fmt::format("secrets/keys-{}.json", time); }
// How the names of a secret's values begin.
inline std::string value_files(const std::string& name) { return fmt::format("secrets/values/{}.", name); }
inline std::string value_file(const std::string& name, const std::string& stamp) {
  return value_files(name) + stamp + ".json";
}

inline bool is_keys_file(const std::string& file) { return file.starts_with("secrets/keys"); }
inline bool is_value_file(const std::string& file) { return file.starts_with("secrets/values/"); }
inline bool is_part_file(const std::string& file) { return file.starts_with("secrets/parts/"); }
// Whether encryption covers it.
inline bool is_secret_file(const std::string& file) {
  return is_keys_file(file) || is_value_file(file) || is_part_file(file) || file == kCloudKeys || file == kTofuState;
}
// With none of these, there is nothing to lose. Keys count without a record, which may have been lost rather than never
// written.
inline bool is_worth_keeping(const std::string& file) {
  return file == kRecord || file == kSecretIndex || file == kMoveNote || file == kTofuState || is_keys_file(file);
}

}  // namespace slipway::store
