// All that OpenTofu manages for a cluster. Its state lives in the store, and is in a folder only while it runs.
#pragma once

#include "adapters/store/cluster_store.h"
#include "engine/ports/world.h"
#include "providers/cloud/changes.h"
#include "providers/cloud/tofu.h"

namespace slipway::cloud {

// For one thread at a time. Without the store's lock it can only plan.
class Resources {
 public:
  Resources(const Spec& spec, const std::string& cluster_id, store::ClusterStore& store, ports::Progress& progress,
            const os::Path& program, const os::Path& home);
  Resources(const Resources&) = delete;
  // Keeps the folder if it has a state that the store lacks, for the next command to take in.
  ~Resources();

  // Throws if the cloud seems to be another account's.
  Changes plan(const Json& variables);
  // Carries out the last plan. The state reaches the store as it changes.
  void apply();
  // Whether the last run met a resource that an earlier one had made and not recorded. The next plan imports it.
  bool has_met_strays() const;
  Json outputs() const;
  // Unless `blindly`, it refuses when the cloud shows nothing of what the state has.
  void destroy(const Json& variables, bool blindly);

 private:
  bool is_locked() const { return store_.fence().epoch != 0; }
  Json state() const;
  std::vector<Json> run_plan(const Secret& variables, const Strings& more = {});
  Changes checked_plan(const Secret& variables);
  void keep(const std::vector<Json>& events);
  void take_in_leftovers();
  void recover();
  // In strays.cpp.
  void import_strays();
  Json find(const Json& resource);
  bool import_as(const std::string& address, const std::string& id);

  const Spec& spec_;
  store::ClusterStore& store_;
  ports::Progress& progress_;
  Tofu tofu_;
  std::optional<os::TempDir> scratch_;
  os::Path folder_;
  TofuState kept_;  // as in the store
  StringMap begun_;
  StringMap earlier_;  // the state's resources as the run began
  Secret variables_;
  bool is_behind_ = false;  // the store is
  bool has_recovered_ = false;
};

}  // namespace slipway::cloud
