// The store's clusters, kept in memory so that listing them reads nothing.
#pragma once

#include <memory>
#include <mutex>

#include "adapters/store/documents.h"
#include "base/guarded.h"
#include "core/model/cluster.h"
#include "frontends/server/health_record.h"
#include "frontends/server/records.h"

namespace slipway::server {

// What is being done to a cluster, or was last.
struct Phase {
  std::string verb;      // CREATE, UPDATE or DELETE
  std::string progress;  // IN_PROGRESS, FAILED or COMPLETE
  std::string reason;
};

// An item of a list as text, kept because writing it is most of what listing costs. Any thread may call it.
class Listed {
 public:
  // `varying` is all that the text depends on, other than its entry.
  void append_to(std::string& page, const std::string& varying, const std::function<std::string()>& write);

 private:
  std::mutex mutex_;
  std::string varying_;
  std::string text_;
};

struct Entry {
  std::string key;                 // its name in the store
  Tenancy tenancy;                 // made up, if the store has none
  std::optional<Cluster> cluster;  // less its keys' texts, its manifests and its assets
  Spec spec;                       // the one on order, or else the latest; with its headcount
  std::string damage;
  std::shared_ptr<HealthRecord> health = std::make_shared<HealthRecord>();
  std::shared_ptr<Listed> in_native_list = std::make_shared<Listed>();
  std::shared_ptr<Listed> in_magnum_list = std::make_shared<Listed>();

  Phase phase() const;
  std::string api() const { return cluster && cluster->site ? api_url(spec, *cluster) : ""; }
  std::string updated() const;
  int size_of(const NodeGroup& group) const;
  int size() const;
};
using EntryPtr = std::shared_ptr<const Entry>;

// For Operation::left.
std::string standing_of(const std::optional<Cluster>& cluster);

// Another project's cannot be told from the name, nor made to collide with it.
std::string key_for(const std::string& project, const std::string& name);

// Any thread may call it.
class Fleet {
 public:
  Fleet(store::Location root, store::Documents& documents) : root_(std::move(root)), documents_(documents) {}

  // Reads what has changed in the store.
  void refresh();
  // Reads that one. Null if there is no such cluster.
  EntryPtr reload(const std::string& key);
  // By name, and then by id.
  std::shared_ptr<const std::vector<EntryPtr>> all();
  EntryPtr known(const std::string& key);

 private:
  EntryPtr read(const std::string& key, const EntryPtr& before);

  const store::Location root_;
  store::Documents& documents_;
  std::mutex refreshing_;
  SteadyClock::time_point refresh_began_;
  StringMap versions_;
  std::array<std::mutex, 64> reloading_;  // by a hash of the key, so that an older reading never replaces a newer
  std::mutex mutex_;
  std::map<std::string, EntryPtr> entries_;
  std::shared_ptr<const std::vector<EntryPtr>> sorted_;
};

}  // namespace slipway::server
