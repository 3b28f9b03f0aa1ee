// Specs and the record must stay readable without the key, so an encrypted store moves their secret parts to files of
// their own, which the vault covers. Without the key, those parts read as placeholders.
#pragma once

#include <atomic>

#include "adapters/store/vault.h"
#include "core/model/cluster.h"

namespace slipway::store {

class SealedParts {
 public:
  explicit SealedParts(Vault& vault) : vault_(vault) {}

  // Each stores the secret parts, and returns what is left for the open file.
  std::string split(int revision, const Spec& spec);
  Cluster split(Cluster cluster);

  Spec join(int revision, const std::string& open);
  Cluster join(Cluster cluster);

  // Whether a revision's file is the open part of a spec.
  static bool is_split(const std::string& open);
  // Whether anything has been read with placeholders.
  bool has_withheld() const { return has_withheld_; }
  // Whether the keyring and the cluster's keys have both gone, so that the cluster can only be destroyed or recovered.
  bool are_lost();

  enum class Reading { if_possible, always, never };
  void set_reading(Reading reading) { reading_ = reading; }

 private:
  // Nothing stands for placeholders.
  std::optional<std::string> read(const std::string& file);
  bool holds(const std::string& file, const std::string& content);
  Spec noted(Spec spec);

  Vault& vault_;
  Reading reading_ = Reading::if_possible;
  std::atomic<bool> has_withheld_ = false;
  // Slipway's own Corefile holds no secret, and reading a sealed one costs a key derivation.
  std::atomic<bool> has_own_corefile_ = false;
};

}  // namespace slipway::store
