// The store as a folder: clusters/NAME/ for each cluster. Under sudo it is read and written as the invoking user.
#pragma once

#include "os/files.h"
#include "ports/store.h"
#include "store/location.h"
#include "store/lock.h"

namespace slipway::store {

// `chosen`, else $SLIPWAY_STATE, else slipway under $XDG_STATE_HOME or ~/.local/state.
Location locate(const std::string& chosen);

Strings cluster_names(const Location& root);

class ClusterStore : public ports::Store {
 public:
  ClusterStore(const Location& root, const std::string& name);
  // Leaves no folder behind for a cluster that never came to be.
  ~ClusterStore() override;

  // Until this object ends. Throws an Error of kind `locked` that names the holder. Nothing is written without it.
  void lock(std::string_view purpose, Takeover takeover = Takeover::if_abandoned);
  std::optional<std::string> lock_holder() const { return Lock::holder_in(folder_ / "locks"); }
  // The record goes last, so that an interrupted deletion can be finished.
  void erase();

  std::optional<Cluster> cluster() override;
  void save(const Cluster& cluster) override;
  Spec spec(int revision) override;
  void save(int revision, const Spec& spec) override;
  std::optional<ClusterKeys> keys() override;
  void save(const ClusterKeys& keys) override;
  std::optional<Access> observer() override;
  void save(const Access& observer) override;
  StringMap secret_stamps() override;
  Secret secret(const std::string& name) override;
  // When each was set, by name.
  StringMap secret_times();
  void set_secret(const std::string& name, const Secret& value);
  void remove_secret(const std::string& name);
  Fence fence() override { return lock_ ? lock_->fence() : Fence{}; }
  void raise_fence_above(int64_t epoch) override { lock_.value().raise_above(epoch); }
  void journal(std::string_view event, std::string_view action, std::string_view target) override;

 private:
  template <typename T>
  std::optional<T> read(const std::string& file) const;
  void write(const std::string& file, const std::string& content);

  std::string name_;
  os::Path folder_;
  std::optional<Lock> lock_;
};

}  // namespace slipway::store
