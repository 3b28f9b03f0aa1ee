// One cluster's part of the store.
#pragma once

#include <optional>

#include "core/model/backup.h"
#include "core/model/cluster.h"

namespace slipway::ports {

class Store {
 public:
  virtual ~Store() = default;

  virtual std::optional<Cluster> cluster() = 0;
  virtual void save(const Cluster& cluster) = 0;
  virtual Spec spec(int revision) = 0;
  virtual void save(int revision, const Spec& spec) = 0;

  // Kept apart from the rest, so that `plan` and `status` work for someone who has only the observer's access.
  virtual std::optional<ClusterKeys> keys() = 0;
  virtual void save(const ClusterKeys& keys) = 0;
  virtual std::optional<Access> observer() = 0;
  virtual void save(const Access& observer) = 0;

  // What `secret set` has stored, by name. A stamp changes with the value and tells nothing of it, so it needs no key.
  virtual StringMap secret_stamps() = 0;
  virtual Secret secret(const std::string& name) = 0;

  // The copy's secrets can be read as if they were stored, where the store lacks them. Only the second writes them.
  virtual void offer_secrets(const StoreCopy& copy) = 0;
  virtual void keep_offered_secrets() = 0;

  // The record outlasts the secrets, so that an interrupted deletion can be finished.
  virtual void erase() = 0;

  // That of the lock that this store holds, if any. Like every write, it throws once the lock has been lost.
  virtual Fence fence() = 0;
  // For a store that has fallen behind what the agents have seen.
  virtual void raise_fence_above(int64_t epoch) = 0;

  // Durable before it returns.
  virtual void journal(std::string_view event, std::string_view action, std::string_view target) = 0;
};

}  // namespace slipway::ports
