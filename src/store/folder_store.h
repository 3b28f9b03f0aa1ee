// The store as a folder: clusters/NAME/ for each cluster. Under sudo it is read and written as the invoking user.
#pragma once

#include "os/files.h"
#include "ports/store.h"

namespace slipway::store {

// `chosen`, else $SLIPWAY_STATE, else slipway under $XDG_STATE_HOME or ~/.local/state.
os::Path locate(const std::string& chosen);

Strings cluster_names(const os::Path& root);

class FolderStore : public ports::Store {
 public:
  FolderStore(const os::Path& root, const std::string& name);
  // Leaves no folder behind for a cluster that never came to be.
  ~FolderStore() override;

  // Until this object ends, or its process does. Throws an Error of kind `locked` that names the holder.
  void lock(std::string_view purpose);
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
  void journal(std::string_view event, std::string_view action, std::string_view target) override;

 private:
  template <typename T>
  std::optional<T> read(const std::string& file) const;
  void write(const std::string& file, const std::string& content) const;

  std::string name_;
  os::Path folder_;
  os::Fd lock_;
};

}  // namespace slipway::store
